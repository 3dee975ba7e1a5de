// `snaffle` and `snaffle -p`: the flags of a run.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../base/errors.ts";
import type { Params } from "../../protocol/methods.ts";
import { MODE_MEANINGS, PERMISSION_MODES, THINKING_LEVELS } from "../../protocol/names.ts";
import { COUNT_FLAG, defineSubcommand, DURATION_FLAG, type FlagValues, WORKSPACE_FLAG } from "../cli.ts";

/** What each of Claude Code's permission modes is here. */
const CLAUDE_MODES = {
  default: { manual: true },
  acceptEdits: { ask: true },
  plan: { agent: "plan" },
  dontAsk: { strict: true },
  bypassPermissions: { yolo: true },
};
const CLAUDE_MODE_NAMES = Object.keys(CLAUDE_MODES) as (keyof typeof CLAUDE_MODES)[];

// Claude Code takes several values after one flag. Such a value must not pass for a part of the prompt.
const isRule = (word: string) =>
  /^(([A-Z]\w*\((?:[^()]|\([^()]*\))*\)|mcp__[^\s,]+|Bash|Read|(Multi|Notebook)?Edit|Write|Glob|Grep|Task|Agent|Skill|Web(Fetch|Search)|TodoWrite)([ ,]+|$))+$/.test(
    word,
  );
const isFolder = (word: string) => /^[./]\S*$/.test(word) && existsSync(`${word}/`);
const isJsonFile = (word: string) => /^\S+\.json$/.test(word);

export const GATE_FLAGS = {
  manual: { type: "boolean", help: MODE_MEANINGS.manual },
  ask: { type: "boolean", help: `${MODE_MEANINGS.ask} (the default)` },
  yolo: { type: "boolean", alias: "dangerously-skip-permissions", help: MODE_MEANINGS.yolo },
  strict: { type: "boolean", help: MODE_MEANINGS.strict },
  trust: { type: "boolean", help: "Trust this folder's settings for this run" },
  allowedTools: {
    type: "string",
    alias: "allowed-tools",
    mayBeBlank: true,
    isAnother: isRule,
    multiple: true,
    value: "RULES",
    help: "Calls that run unasked, such as 'Bash(git push:*)'",
  },
  disallowedTools: {
    type: "string",
    alias: "disallowed-tools",
    mayBeBlank: true,
    isAnother: isRule,
    multiple: true,
    value: "RULES",
    help: "Calls that are refused",
  },
} as const;

export const FLAGS = {
  print: { type: "boolean", short: "p", help: "Run once and print the answer" },
  model: { type: "string", short: "m", value: "PROVIDER/ID", help: "The model" },
  "fallback-model": {
    type: "string",
    multiple: true,
    value: "PROVIDER/ID",
    help: "Takes over after a rate limit or an outage",
  },
  thinking: {
    type: "string",
    alias: "effort",
    value: "LEVEL",
    choices: THINKING_LEVELS,
    help: THINKING_LEVELS.join(", "),
  },
  workspace: WORKSPACE_FLAG,
  "add-dir": { type: "string", multiple: true, isAnother: isFolder, value: "DIR", help: "Another folder to work in" },
  continue: { type: "boolean", short: "c", help: "Go on with this folder's last session" },
  resume: { type: "string", short: "r", value: "[ID]", bare: "", help: "Go on with a session, or pick one" },
  fork: { type: "boolean", alias: "fork-session", help: "Go on in a copy of that session" },
  worktree: { type: "boolean", help: "Work in a git worktree, which is merged back at the end" },
  ...GATE_FLAGS,
  bare: { type: "boolean", help: "Four tools, and no instructions from files" },
  "append-system-prompt": { type: "string", value: "TEXT", mayBeBlank: true, help: "Add to the system prompt" },
  agent: { type: "string", value: "PROFILE", help: "build, plan, review, explore, worker, or one of your own" },
  "mcp-config": { type: "string", multiple: true, isAnother: isJsonFile, value: "FILE", help: "More MCP servers" },
  image: { type: "string", multiple: true, value: "FILE", help: "Attach a picture or a PDF" },
  verify: { type: "string", value: "CMD", help: "A check that must pass before the run counts as done" },
  "max-turns": { ...COUNT_FLAG, help: "Stop after N model steps" },
  "max-budget-usd": {
    type: "string",
    value: "N",
    form: [/^(?=.*[1-9])\d*\.?\d+$/, "an amount such as 2.50"],
    help: "Stop after N US dollars",
  },
  timeout: { ...DURATION_FLAG, help: "Stop after a time, such as 90s or 20m" },
  plain: { type: "boolean", help: "Plain lines, for screen readers and simple terminals" },
  "output-format": {
    type: "string",
    value: "FORMAT",
    choices: ["text", "json", "stream-json"],
    help: "With -p: text, json or stream-json",
  },
  "json-schema": { type: "string", value: "FILE", help: "With -p: a JSON Schema that the answer must fit" },
  "permission-mode": {
    type: "string",
    value: "MODE",
    choices: CLAUDE_MODE_NAMES,
    help: "A mode by Claude Code's name",
  },
  verbose: { type: "boolean", help: "Does nothing. For scripts written for Claude Code" },
} as const;
export type RunFlags = FlagValues<typeof FLAGS>;

/** Rules are parted by commas or spaces, outside their brackets. */
const splitRules = (lists: string[] | undefined) =>
  lists?.flatMap((list) => list.match(/(?:[^\s,(]|\((?:[^()]|\([^()]*\))*\)?)+/g) ?? []);

const defined = (values: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));

export async function openParams(given: RunFlags): Promise<Params<"session.open">> {
  const mode = given["permission-mode"];
  const flags: RunFlags = { ...(mode && CLAUDE_MODES[mode]), ...given };
  const modes = PERMISSION_MODES.filter((mode) => flags[mode]);
  if (modes.length > 1) throw new UsageError(`Choose one of ${modes.map((mode) => `--${mode}`).join(" and ")}.`);
  const missing = flags["add-dir"]?.find((folder) => !existsSync(`${folder}/`));
  if (missing !== undefined) throw new UsageError(`--add-dir takes a folder, and ${resolve(missing)} is not one.`);
  const permissions = defined({
    allow: splitRules(flags.allowedTools),
    deny: splitRules(flags.disallowedTools),
    add_dirs: flags["add-dir"]?.map((folder) => resolve(folder)),
  });
  const settings = defined({
    model: flags.model,
    fallback: flags["fallback-model"],
    thinking: flags.thinking,
    permission: modes[0],
    permissions: Object.keys(permissions).length > 0 ? permissions : undefined,
    profile: flags.agent,
    bare: flags.bare,
    append_system_prompt: flags["append-system-prompt"],
    verify: flags.verify,
    max_turns: flags["max-turns"] && Number(flags["max-turns"]),
    max_budget_usd: flags["max-budget-usd"] && Number(flags["max-budget-usd"]),
    timeout: flags.timeout,
    mcp_config:
      flags["mcp-config"] && (await (await import("../../config/mcp.ts")).mcpConfigTexts(flags["mcp-config"])),
    json_schema: flags["json-schema"] && resolve(flags["json-schema"]),
  });
  const resume = flags.resume || (flags.continue || flags.fork || flags.resume === "" ? "latest" : undefined);
  return { workspace: flags.workspace ?? ".", resume, fork: flags.fork, trust: flags.trust, settings };
}

export default defineSubcommand({
  usage: {
    "[PROMPT]": "Work with the agent in this folder",
    "-p PROMPT": "Run once. Piped input joins the prompt",
    "COMMAND --help": "",
  },
  flags: FLAGS,
  examples: [
    'snaffle -p "Fix the failing test" --verify "npm test"',
    'git diff | snaffle -p "Review this" --output-format json',
    'snaffle -p "Now add a test for it" --continue',
  ],
  async run(args, flags) {
    const params = await openParams(flags);
    const front = flags.print
      ? (await import("../fronts/print.ts")).runPrint
      : (await import("../fronts/terminal.ts")).runTerminal;
    const work = (given: typeof params) => front(args.join(" "), given, flags);
    return flags.worktree ? (await import("../fronts/worktree.ts")).inWorktree(params, work) : work(params);
  },
});
