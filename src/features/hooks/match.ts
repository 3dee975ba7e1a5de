// Which hooks can run here, and which of them an event is for.
import { relative } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../../base/attempt.ts";
import { didYouMean } from "../../base/nearest.ts";
import { escapeRegExp } from "../../base/text.ts";
import type { Table } from "../../config/layers.ts";
import { claudeNamesOf } from "../../plugin/claude-names.ts";
import type { Declaration } from "../../plugin/found.ts";
import type { Finding } from "../../plugin/plugin.ts";
import type { Call } from "../../plugin/tool.ts";

const EVENTS = [
  "SessionStart",
  "SubagentStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Notification",
  "PostCompact",
  "Stop",
  "SubagentStop",
  "StopFailure",
  "SessionEnd",
] as const;
export type HookEvent = (typeof EVENTS)[number];

/** A list of plain names matches them exactly. Anything else is a regular expression. */
function patternOf(matcher: unknown): RegExp {
  const text = String(matcher ?? "").trim();
  return new RegExp(/^[\w\s|,-]+$/.test(text) ? `^(${text.split(/\s*[|,]\s*/).join("|")})$` : text.replace(/^\*$/, ""));
}

/** Why a hook can never run, if so. */
export function flawOf({ name, value }: Declaration): Pick<Finding, "state" | "detail"> | undefined {
  const { type = "command", command, matcher, timeout = 1, args = [] } = value;
  const broken = (detail: string) => ({ state: "broken" as const, detail });
  if (!EVENTS.includes(name as HookEvent))
    return {
      state: "skipped",
      detail: `snaffle has no such event.${/^(Pre|Perm)[^T]/.test(name) ? "" : didYouMean(name, EVENTS)}`,
    };
  if (type !== "command") return { state: "skipped", detail: `Only hooks of type "command" run, not "${type}".` };
  if (typeof command !== "string" || !command.trim()) return broken("It needs a command, as text.");
  if (!Array.isArray(args)) return broken("Its args must be a list.");
  if (!(Number(timeout) > 0)) return broken("Its timeout must be a number of seconds.");
  if (!attempt(() => patternOf(matcher))) return broken(`Its matcher ${matcher} is not a regular expression.`);
}

/** A call as Claude Code would name it. The first name goes to the hook, and a matcher may use any. */
export interface ToolUse {
  names: string[];
  input: Table;
}

/** Effects decide, so that a guard on Bash or Edit also sees background commands and each file of a patch. */
export function usesOf({ tool: { name }, args, effects }: Call): ToolUse[] {
  const input = args as Table;
  const known = claudeNamesOf(name);
  const uses = effects.flatMap((effect): ToolUse[] => {
    if (effect.kind === "run") return [{ names: ["Bash", name], input: { ...input, command: effect.command } }];
    if (effect.kind !== (name === "read" ? "read" : "write") || !("path" in effect)) return [];
    return [{ names: [...(known ?? ["Edit", "Write"]), name], input: { ...input, file_path: effect.path } }];
  });
  return uses.length > 0 ? uses : [{ names: [...(known ?? []), name], input }];
}

/** An `if` is a rule, such as `Bash(git push:*)` or `Edit(*.ts)`. */
function meetsCondition(rule: string, { names, input }: ToolUse, workspace: string): boolean {
  const [, tool = "", pattern] = /^([^(]*)(?:\((.*)\))?$/s.exec(rule.trim()) ?? [];
  if (!names.includes(tool) && !(tool === "Edit" && names.includes("Write"))) return false;
  if (!pattern) return true;
  if (typeof input.file_path === "string") {
    const fits = picomatch(pattern.replace(/^\.?\//, ""), { dot: true, basename: !pattern.includes("/") });
    return fits(relative(workspace, input.file_path)) || fits(input.file_path);
  }
  if (typeof input.command !== "string") return true;
  // Anywhere in the line, so that a guard is not passed by `cd x && ...`.
  const pieces = pattern.replace(/[: ]\*$/, "").split("*");
  const words = pieces.map(escapeRegExp).join(".*").replaceAll(" ", "\\s+");
  return new RegExp(`(^|[\\s;&|(\`/])${words}(?![\\w-])`).test(input.command);
}

/** `about` is what the event's matchers look at. Without it, they are ignored. */
export function isFor({ value }: Declaration, about: string | ToolUse | undefined, workspace: string): boolean {
  if (about === undefined) return true;
  const pattern = patternOf(value.matcher);
  if (typeof about === "string") return pattern.test(about);
  return (
    about.names.some((name) => pattern.test(name)) && (!value.if || meetsCondition(String(value.if), about, workspace))
  );
}
