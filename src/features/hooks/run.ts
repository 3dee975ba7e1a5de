// Runs one hook, and reads its answer.
import { attempt } from "../../base/attempt.ts";
import { messageOf } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";
import { bothEnds, head, oneLine, shellQuote } from "../../base/text.ts";
import { isTable, type Table } from "../../config/layers.ts";
import { runFilter } from "../../plugin/filter.ts";
import type { Declaration } from "../../plugin/found.ts";
import type { PluginApi } from "../../plugin/plugin.ts";

const MOST_CHARACTERS = 10_000;
const CAN_BLOCK = /^(UserPromptSubmit|PreToolUse|PostToolUse(Failure)?|(Subagent)?Stop)$/;
/** Programs that run nothing from the folder that they start in. */
const INERT =
  /^\s*(jq|echo|printf|date|notify-send|terminal-notifier|osascript -e|afplay|paplay|aplay|say)(\s|$)|^\s*cat\s*$/;

/** What a hook had to say. Each text but `context` names the hook. */
export interface Answer {
  block?: string;
  ask?: string;
  /** The turn is to end. */
  halt?: string;
  context?: string;
  newInput?: Table;
  warning?: string;
}

export const titleOf = ({ name, value }: Declaration): string =>
  `${name} hook \`${oneLine([value.command ?? value.type, value.args ?? []].flat().join(" "), 100)}\``;

/** A line that only notifies, or logs to a file in the user's home folder. */
function isInert(command: string): boolean {
  const bare = command
    .replace(/'[^']*'|"[^"$`\\]*"/g, "''")
    .replace(/>>? ?(~\/\.[\w./-]+|~\/[\w.-]+|\/dev\/null)(?=\s|$)/g, "");
  return !/["$`\\<>()]/.test(bare) && bare.split(/[;&|\n]+/).every((part) => INERT.test(part));
}

/** Even `npx prettier` runs files that the agent can write, so a hook stays in the sandbox unless it plainly runs none. */
export const leavesSandbox = ({ settings, places }: PluginApi, { scope, value }: Declaration): boolean =>
  !value.args &&
  (settings.hooks?.unsandboxed?.includes(value.command as string) ||
    (scope === "user" && !isWithin(places.userHome, places.workspace) && isInert(value.command as string)));

const cut = (text: unknown) =>
  String(text).length > MOST_CHARACTERS ? `${head(String(text), MOST_CHARACTERS)}\n[The rest was cut.]` : String(text);

function readOutput(hook: Declaration, stdout: string): Answer {
  const json = parseJson(stdout);
  if (!isTable(json)) {
    if (/^(SessionStart|UserPromptSubmit)$/.test(hook.name)) return { context: cut(stdout) };
    return stdout.startsWith("{") ? { warning: `The ${titleOf(hook)} printed JSON that is not valid.` } : {};
  }
  const specific = isTable(json.hookSpecificOutput) ? json.hookSpecificOutput : {};
  const said = (text: unknown) => `The ${titleOf(hook)} says: ${cut(text ?? "no.")}`;
  const decision = specific.permissionDecision ?? json.decision;
  const reason = specific.permissionDecisionReason ?? json.reason;
  return {
    block: decision === "deny" || decision === "block" ? said(reason) : undefined,
    ask: decision === "ask" ? said(reason ?? "ask first.") : undefined,
    halt: json.continue === false ? said(json.stopReason ?? "stop.") : undefined,
    context: specific.additionalContext ? cut(specific.additionalContext) : undefined,
    newInput: isTable(specific.updatedInput) ? specific.updatedInput : undefined,
    warning: json.systemMessage ? said(json.systemMessage) : undefined,
  };
}

export async function runHook(api: PluginApi, hook: Declaration, input: Table, signal?: AbortSignal): Promise<Answer> {
  const { places, secrets, exec } = api;
  const { command, args, timeout = hook.name === "SessionEnd" ? 5 : 600 } = hook.value;
  const unsandboxed = leavesSandbox(api, hook);
  const variables: Record<string, string> = { CLAUDE_PROJECT_DIR: places.workspace };
  if (hook.plugin) variables.CLAUDE_PLUGIN_ROOT = hook.plugin.root;
  if (unsandboxed) {
    const isSafe = (folder: string) =>
      folder.startsWith("/") && attempt(() => exec.boundary.accessTo(realPath(folder))) === "read";
    variables.PATH = (api.env.PATH ?? "").split(":").filter(isSafe).join(":") || "/usr/bin";
  }
  const word = (text: unknown) =>
    shellQuote(String(text).replace(/\$\{(\w+)\}/g, (all, name) => variables[name] ?? all));
  const failed = (how: string): Answer => ({ warning: `The ${titleOf(hook)} ${how}` });
  try {
    const { exitCode, stdout, stderr, notes } = await runFilter(exec, {
      command: args ? [command, args].flat().map(word).join(" ") : (command as string),
      input: JSON.stringify(input, (_, value: unknown) => (typeof value === "string" ? secrets.mask(value) : value)),
      cwd: places.workspace,
      seconds: Number(timeout),
      env: variables,
      unsandboxed,
      signal,
    });
    if (exitCode === 0) return readOutput(hook, stdout);
    if (exitCode === 2 && CAN_BLOCK.test(hook.name) && !hook.value.async)
      return { block: `The ${titleOf(hook)} says: ${stderr || "no."}` };
    if (exitCode === null) return signal?.aborted ? {} : failed(`was stopped after ${timeout} s.`);
    const hint = unsandboxed || exec.kind === "none" ? "" : " (It ran in the sandbox. hooks.unsandboxed lets it out.)";
    return failed(`exited with ${exitCode}: ${bothEnds(secrets.mask([stderr, ...notes].join(" ")), 400)}${hint}`);
  } catch (error) {
    return failed(`could not run: ${messageOf(error)}`);
  }
}
