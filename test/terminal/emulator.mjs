// A program in a pseudo-terminal, with a terminal emulator on the other side. Tests and the benchmark share it.
import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";

export const KEYS = {
  enter: "\r",
  tab: "\t",
  shiftTab: "\x1b[Z",
  // As the extended keyboard protocol sends it, so that no timer has to tell it from the start of a sequence.
  escape: "\x1b[27u",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  left: "\x1b[D",
  home: "\x1b[H",
};
export const ctrl = (letter) => String.fromCharCode(letter.charCodeAt(0) & 0x1f);
export const pasted = (text) => `\x1b[200~${text.replaceAll("\n", "\r")}\x1b[201~`;

const COLOURS = {
  dark: { 10: "d8d8/dada/dfdf", 11: "1616/1818/1d1d" },
  light: { 10: "2424/2929/2f2f", 11: "ffff/ffff/ffff" },
};

export function emulate([program, ...args], { cwd, env, cols = 80, rows = 24, light = false }) {
  const terminal = new xterm.Terminal({ cols, rows, scrollback: 20_000, allowProposedApi: true });
  const child = spawn(program, args, { cwd, env, cols, rows, name: env.TERM });
  const read = (from, to) =>
    Array.from({ length: to - from }, (_, row) =>
      terminal.buffer.active
        .getLine(from + row)
        ?.translateToString(true)
        .trimEnd(),
    )
      .join("\n")
      .trimEnd();
  const run = {
    child,
    terminal,
    light,
    /** Every byte that the program has written. */
    output: "",
    code: undefined,
    ended: new Promise((done) => child.onExit(({ exitCode }) => terminal.write("", () => done((run.code = exitCode))))),
    type: (...keys) => child.write(keys.join("")),
    /** What the window shows. */
    screen: () => read(terminal.buffer.active.baseY, terminal.buffer.active.length),
    /** The same, with the scrollback. */
    all: () => read(0, terminal.buffer.active.length),
    resize(columns, height = terminal.rows) {
      terminal.resize(columns, height);
      child.resize(columns, height);
    },
  };
  child.onData((data) => {
    run.output += data;
    terminal.write(data);
  });
  terminal.onData((answer) => run.code === undefined && child.write(answer));
  for (const [code, colour] of Object.entries(COLOURS[light ? "light" : "dark"])) {
    terminal.parser.registerOscHandler(Number(code), () => {
      child.write(`\x1b]${code};rgb:${colour}\x07`);
      return true;
    });
  }
  return run;
}
