// A running command and its output, whether a call waits for it or it is a managed process.
import { statSync } from "node:fs";
import type { Writable } from "node:stream";
import { createCapture } from "../../base/capture.ts";
import { ifExists, UserError } from "../../base/errors.ts";
import { createScreen } from "../../base/screen.ts";
import { tail } from "../../base/text.ts";
import type { Services } from "../../plugin/plugin.ts";
import type { RunRequest, RunResult } from "../../plugin/services.ts";
import { sandboxHint } from "./hints.ts";

const LONGEST_TIMEOUT_MS = 2 * 3_600_000;

/** Models that learnt on other tools send seconds. Nobody means less than a second. */
export const timeoutMs = (asked: number | undefined, usual: number): number =>
  !asked || asked < 0 ? usual : Math.min(asked < 1000 ? asked * 1000 : asked, LONGEST_TIMEOUT_MS);

export function checkCommand({ command, cwd }: { command: string; cwd: string }): void {
  if (command.includes("\0")) throw new UserError("A command cannot hold a NUL character. Write it as $'\\0'.");
  if (!ifExists(() => statSync(cwd))?.isDirectory()) throw new UserError(`cwd ${cwd} is not a folder.`);
}

interface JobRequest extends Pick<RunRequest, "command" | "cwd" | "onWaiting"> {
  unsandboxed: boolean;
  /** What really runs, if the command needs a wrapper. */
  script?: string;
  input?: RunRequest["input"] & Writable;
  onText?(text: string): void;
}

export type Job = ReturnType<typeof startJob>;

export function startJob({ exec, secrets, session, readOnly }: Services, request: JobRequest) {
  const { command, script = command, cwd, unsandboxed, input } = request;
  const screen = createScreen();
  const mask = secrets.masker();
  const capture = createCapture(session.blobs.folder);
  const controller = new AbortController();
  const listeners = { onText: request.onText, onWaiting: request.onWaiting };
  /** How much of the output the model has been given, and how much of that was an unfinished line. */
  let given = { length: 0, unfinished: "" };
  let ports = async (): Promise<number[]> => [];
  let release!: () => void;
  let result: RunResult | undefined;

  const ended = exec
    .run({
      command: script,
      cwd,
      unsandboxed,
      input,
      signal: controller.signal,
      background: new Promise((resolve) => (release = resolve)),
      onStart: (look) => (ports = look),
      onWaiting: (waiting) => listeners.onWaiting?.(waiting),
      onOutput(chunk) {
        const text = mask(screen(chunk));
        capture.add(text);
        listeners.onText?.(text);
      },
    })
    .then(({ exitCode, notes, denial }) => {
      capture.add(mask(screen()) + mask());
      const output = capture.finish();
      const confined = !unsandboxed && exec.kind !== "none";
      const hint = confined && !denial && sandboxHint(output, exitCode !== 0, readOnly);
      return (result = { exitCode, denial, notes: hint ? [...notes, hint] : notes });
    });

  /** A masker of its own holds back the start of a secret. */
  const unfinished = () => (result ? "" : secrets.masker()(screen.unfinished()));
  const markGiven = () => void (given = { length: capture.latest().length, unfinished: unfinished() });

  /** The newest part of what the model has not been given, and whether that is all of it. */
  function unread(): { text: string; whole: boolean } {
    const { length, end } = capture.latest();
    const text = tail(end, length - given.length) + unfinished();
    const repeated = text.startsWith(given.unfinished) ? given.unfinished.length : 0;
    return { text: text.slice(repeated), whole: length - given.length <= end.length };
  }

  return {
    request,
    readOnly,
    startedAt: Date.now(),
    ended,
    get result() {
      return result;
    },
    listeners,
    stop: () => controller.abort(),
    ports: async (): Promise<number[]> => (result ? [] : ports()),
    /** No call waits for it any more. */
    detach(): void {
      listeners.onText = listeners.onWaiting = undefined;
      release();
    },
    unread,
    markGiven,
    /** Both ends of the output, and where the rest is. */
    shown: () => (capture.soFar() + unfinished()).trimEnd(),
    removeLog: capture.removeFile,
  };
}
