/** By our name for a tool: what Claude Code's hooks and agent files call it, the usual name first. */
const NAMES = new Map([
  ["read", ["Read"]],
  ["write", ["Write"]],
  ["edit", ["Edit", "MultiEdit"]],
  ["apply_patch", ["Edit", "MultiEdit", "Write"]],
  ["grep", ["Grep"]],
  ["find", ["Glob", "LS"]],
  ["web_fetch", ["WebFetch"]],
  ["web_search", ["WebSearch"]],
  ["delegate", ["Agent", "Task"]],
  ["todo", ["TodoWrite"]],
  ["ask", ["AskUserQuestion"]],
  ["skill", ["Skill"]],
]);

export const claudeNamesOf = (tool: string): string[] | undefined => NAMES.get(tool);
