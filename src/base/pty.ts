// A pseudo-terminal, held by a process of its own. node-pty leaves its descriptor open across `exec`. Were that ours,
// each command that the agent ran would inherit it, and could type into a shell that no sandbox confines.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import type * as Pty from "@lydell/node-pty";

export interface Size {
  columns: number;
  rows: number;
}
interface Program {
  file: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The value of TERM. */
  name?: string;
}
export interface Order {
  start?: Program;
  size?: Size;
  text?: string;
  signal?: NodeJS.Signals;
}
export interface Exit {
  exitCode: number;
  signal?: number;
}

/** The whole of the holding process. */
function hold(pty: typeof Pty): void {
  let child: Pty.IPty;
  process.on("disconnect", () => process.exit());
  process.on("message", ({ start, size, text, signal }: Order) => {
    if (start) {
      child = pty.spawn(start.file, start.args, { ...start, cols: size!.columns, rows: size!.rows });
      // A flood waits until it is taken.
      child.onData((output) => (child.pause(), process.send!(output, () => child.resume())));
      child.onExit((exit) => process.send!(exit, () => process.disconnect()));
    } else if (size) child.resize(size.columns, size.rows);
    else if (signal) child.kill(signal);
    else child.write(text!);
  });
}

/** The program ends with this process, at the latest. */
export function openPty(start: Program, size: Size, onOutput: (output: string) => void) {
  const library = createRequire(import.meta.filename).resolve("@lydell/node-pty");
  const holder = spawn(process.execPath, ["-e", `(${hold})(require(process.argv[1]))`, library], {
    cwd: "/",
    env: {},
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  let exit: Exit | undefined;
  holder.on("message", (message: string | Exit) =>
    typeof message === "string" ? onOutput(message) : (exit = message),
  );
  // An error is a write to a holder that has gone, which is heard of as its end.
  holder.on("error", () => {});
  const send = (order: Order) => (holder.send(order), null);
  send({ start, size });

  return {
    send,
    isLive: () => holder.connected,
    close: () => (holder.connected && holder.disconnect(), null),
    /** Gives nothing if the terminal went before its program did. */
    ended: new Promise<Exit | undefined>((done) =>
      holder.on("close", () => done(exit)).on("disconnect", () => done(exit)),
    ),
  };
}
