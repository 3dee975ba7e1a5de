// `!command`: the user's own command, in a pseudo-terminal of its own, outside the sandbox and the gate.
import { randomId } from "../../base/ids.ts";
import { openPty } from "../../base/pty.ts";
import { createScreen } from "../../base/screen.ts";
import { head, inert, tail } from "../../base/text.ts";
import type { Desk } from "./desk.ts";

const KEPT_FROM_EACH_END = 12_000;
/** What an editor or a pager draws between these is gone when it ends. */
const ALTERNATE_SCREEN = /\x1b\[\?(?:1049|1047|47)([hl])/;

/**
 * Node drops what a pseudo-terminal still holds when its program exits. So a script outlives the command,
 * prints a character that no text holds, and exits only when a signal says that this has been read.
 */
const END_MARK = "\ufdd0";
const SCRIPT = `trap : INT QUIT; trap 'exit $code' USR1; "$0" -c "$1"; code=$?; printf ${END_MARK}; sleep 600 & wait`;

/** Keeps the two ends of what the terminal was left showing. */
function createRecorder() {
  const screen = createScreen();
  let [start, end, skipped, hidden] = ["", "", 0, false];
  function keep(text: string): void {
    const first = end ? "" : head(text, KEPT_FROM_EACH_END - start.length);
    const rest = end + text.slice(first.length);
    start += first;
    end = tail(rest, KEPT_FROM_EACH_END);
    skipped += rest.length - end.length;
  }
  return {
    add(output: string): void {
      for (const [index, part] of output.split(ALTERNATE_SCREEN).entries()) {
        if (index % 2 === 1) hidden = part === "h";
        else if (!hidden) keep(screen(Buffer.from(part)));
      }
    },
    finish(): string {
      keep(screen());
      // Whole lines only around the gap, so that no secret is cut in two and missed by the mask.
      if (skipped === 0) return start + end;
      return `${start.slice(0, start.lastIndexOf("\n") + 1)}[about ${skipped} characters left out]\n${end.slice(end.indexOf("\n") + 1 || end.length)}`;
    },
  };
}

async function runInTerminal(command: string, cwd: string): Promise<{ output: string; status?: string }> {
  const { stdin, stdout, env } = process;
  const size = () => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const recorder = createRecorder();
  let atLineStart = true;
  const args = ["-c", SCRIPT, env.SHELL || "/bin/sh", command];
  const child = openPty({ file: "/bin/sh", args, cwd, env, name: env.TERM }, size(), (data) => {
    const output = data.replaceAll(END_MARK, "");
    if (output !== data) child.send({ signal: "SIGUSR1" });
    stdout.write(output);
    recorder.add(output);
    if (inert(output)) atLineStart = inert(output).endsWith("\n");
  });
  const type = (keys: string | Buffer) => child.send({ text: keys.toString() });
  const resize = () => child.send({ size: size() });
  stdin.setRawMode(true).on("data", type).resume();
  stdout.on("resize", resize);
  const { exitCode, signal } = (await child.ended) ?? { exitCode: 1 };
  stdout.off("resize", resize);
  stdin.off("data", type).pause().setRawMode(false);
  const status = signal ? `Ended by signal ${signal}` : exitCode === 0 ? undefined : `Exit code ${exitCode}`;
  stdout.write(`${atLineStart ? "" : "\n"}${status ? `${status}\n` : ""}`);
  return { output: recorder.finish().trimEnd(), status };
}

export async function runShell(desk: Desk, command: string): Promise<void> {
  const { output, status } = await desk.face.lend(() => runInTerminal(command, desk.status!.workspace), `!${command}`);
  const text = ["I ran this in my own terminal:", `$ ${command}`, output, status].filter(Boolean).join("\n");
  await desk.session!.call("session.send", { inputId: randomId(), text, source: "shell", quiet: true });
  desk.survey();
  await desk.refresh();
}
