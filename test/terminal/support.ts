import { expect, onTestFinished } from "vitest";
import { BIN, createProject } from "../support/project.ts";
import { emulate, KEYS } from "./emulator.mjs";

export * from "../support/project.ts";
export { ctrl, KEYS, pasted } from "./emulator.mjs";

const WAIT = { timeout: 20_000, interval: 10 };

/** Starts `snaffle` in a pseudo-terminal, on a scripted model. `within` gives the command line that runs it. */
export async function openTerminal(
  steps = [],
  {
    project = createProject(),
    args = [],
    env = {},
    within = (argv) => argv,
    ready = "? for keys",
    window = undefined,
    ...size
  } = {},
) {
  const model = await project.serve(steps, { window });
  const run = emulate(within([process.execPath, BIN, ...args]), {
    cwd: project.workspace,
    env: { ...project.env, ...model.env, TERM: "xterm-256color", COLORTERM: "truecolor", SHELL: "/bin/sh", ...env },
    ...size,
  });
  onTestFinished(async () => {
    if (run.code === undefined) run.child.kill("SIGKILL");
    await run.ended;
  });
  const ui = Object.assign(run, {
    project,
    model,
    sees: (wanted) => expect.poll(run.screen, WAIT).toMatch(wanted),
    loses: (unwanted) => expect.poll(run.screen, WAIT).not.toMatch(unwanted),
    enter: (text) => run.type(text, KEYS.enter),
    /** What the user said in the latest request. */
    said: () =>
      model.requests
        .at(-1)
        .blocks.filter(({ role, kind }) => role === "user" && kind === "text")
        .map(({ text }) => text),
    /** The first cell of `text` in the window. */
    cell(text) {
      const lines = run.screen().split("\n");
      const row = lines.findLastIndex((line) => line.includes(text));
      const buffer = run.terminal.buffer.active;
      return buffer.getLine(buffer.baseY + row).getCell(lines[row].indexOf(text));
    },
  });
  if (ready) await ui.sees(ready);
  return ui;
}

/** A step that the model takes only once the test lets it. */
export function held(step) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return Object.assign(() => released.then(() => step), { release: () => release() });
}
