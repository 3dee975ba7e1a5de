import { resolve } from "node:path";

export const example = (name) => resolve(import.meta.dirname, "../../examples", name);

/** Claude Code's settings with these hooks. Each is `[event, command or handler, matcher]`. */
export function hookSettings(...hooks) {
  const events = {};
  for (const [event, hook, matcher] of hooks)
    (events[event] ??= []).push({ matcher, hooks: [{ type: "command", ...(hook.trim ? { command: hook } : hook) }] });
  return JSON.stringify({ hooks: events });
}

/** A command that answers with this JSON. */
export const answering = (json) => `echo '${JSON.stringify(json)}'`;

export const doctor = async (project, options?) => {
  const run = await project.snaffle(["doctor", "--json"], options);
  const findings = JSON.parse(run.stdout);
  return { ...run, findings, about: (name) => findings.filter((each) => each.name.includes(name)) };
};
