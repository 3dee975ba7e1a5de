// A job is one bash, started ahead of time, that waits to be told its command.
import { closeSync, constants, openSync, readlinkSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { shellQuote } from "../base/text.ts";
import type { RunRequest } from "../plugin/services.ts";

/** Linux: names a file without opening it, so no device or FIFO notices. */
export const O_PATH = 0o10000000;
/** How long output may trail the shell's exit, as it does from `> >(tee log)`. */
const LINGER_MS = 50;

/**
 * The end of a job's script: it reads two pieces from descriptor 6, and runs them. A command that arrives cut short does not run.
 * It is one line, so that bash's messages count the command's lines from 1.
 */
export const RUN_WHEN_TOLD = `IFS= read -rd '' -u 6 _setup && read -rd '' -u 6 || exit; exec 6<&- 7>&-; eval "$_setup"; eval "$REPLY"`;

/** Such a job has one more socket, from which it reads its input and to which it writes its errors. */
export const isPiped = ({ input, onErrors }: RunRequest): boolean => Boolean(input ?? onErrors);
export const PIPED_FD = 8;

/** What to send to a job that is waiting. */
export function orderFor(request: RunRequest): string {
  const { command, cwd, env = {}, input, onErrors } = request;
  const setup = [
    "unset _setup",
    ...Object.entries(env).map(([name, value]) => `export ${shellQuote(`${name}=${value}`)}`),
    // Through `cat`, since /dev/stdin and /dev/stderr cannot be opened on a socket. Its own `&` keeps it from a `wait`.
    input && `exec < <(cat <&${PIPED_FD} 2>&- &)`,
    onErrors && `exec 2> >(cat <&0 >&${PIPED_FD} 2>&- &)`,
    isPiped(request) && `exec ${PIPED_FD}<&-`,
    `cd -- ${shellQuote(cwd)} || exit`,
  ];
  return [setup.filter(Boolean).join("; "), `${command}\n`].map((text) => `${text.replaceAll("\0", "")}\0`).join("");
}

/**
 * Linux: reads the pipe that a process has as its output. Node can only give a child sockets, on which `> /dev/stderr` fails.
 * The process may not be trusted, so anything but a nameless pipe is refused unopened.
 */
export function openOutput(procFolder: string): Socket {
  // Not descriptor 1, which bash points elsewhere while it reports that it is ready.
  const named = openSync(`${procFolder}/fd/2`, O_PATH);
  try {
    const path = `/proc/self/fd/${named}`;
    if (!readlinkSync(path).startsWith("pipe:")) throw new Error("The shell's output is not a pipe.");
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return new Socket({ fd, readable: true, writable: false }).on("error", () => {});
  } finally {
    closeSync(named);
  }
}

/** Passes output on until the shell has exited. What background processes write later is read and dropped, so they run on. */
async function relayOne(output: Readable, exited: Promise<unknown>, onOutput: RunRequest["onOutput"]) {
  output.on("data", onOutput);
  await exited;
  if (output.readable) {
    await new Promise<void>((resolve) => {
      // However late the timer fires, the event loop reads the pipe once more before an immediate.
      const timer = setTimeout(() => setImmediate(resolve), LINGER_MS);
      output.once("end", () => resolve(clearTimeout(timer)));
    });
  }
  output.off("data", onOutput).resume();
}

/** Joins a job's streams to the request's, until the shell has exited. */
export async function relay(request: RunRequest, exited: Promise<unknown>, output: Readable, piped?: Socket | null) {
  const { input, onOutput, onErrors } = request;
  if (piped) input?.pipe(piped.on("error", () => {}));
  await Promise.all([relayOne(output, exited, onOutput), piped && onErrors && relayOne(piped, exited, onErrors)]);
  piped?.destroy();
}

/** Calls `stop` if the signal fires before `exited` settles. Gives the exit code, or null once `stop` has finished. */
export async function unlessStopped(
  exited: Promise<number | null>,
  signal: AbortSignal | undefined,
  stop: () => Promise<void>,
): Promise<number | null> {
  let stopping: Promise<void> | undefined;
  const onAbort = () => void (stopping = stop());
  signal?.addEventListener("abort", onAbort);
  const exitCode = await exited;
  signal?.removeEventListener("abort", onAbort);
  return stopping ? stopping.then(() => null) : exitCode;
}
