import { statSync } from "node:fs";
import { formatMs } from "../../base/duration.ts";
import { ifExists, UserError } from "../../base/errors.ts";
import { tail } from "../../base/text.ts";
import type { Services } from "../../plugin/plugin.ts";
import type { ToolContext, ToolResult } from "../../plugin/tool.ts";
import { createCapture } from "../../base/capture.ts";
import { sandboxHint } from "./hints.ts";
import { createScreen } from "../../base/screen.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const LONGEST_TIMEOUT_MS = 2 * 3_600_000;
const PROGRESS_EVERY_MS = 50;
const PROGRESS_LENGTH = 8000;

/** Models that learnt on other tools send seconds. Nobody means less than a second. */
const timeoutMs = (asked = 0) =>
  asked <= 0 ? DEFAULT_TIMEOUT_MS : Math.min(asked < 1000 ? asked * 1000 : asked, LONGEST_TIMEOUT_MS);

/** Shows the newest output a few times a second, so that a flood cannot swamp a front. */
function paced(show: (text: string) => void) {
  let waiting = "";
  let timer: NodeJS.Timeout | undefined;
  function flush(): void {
    show(waiting);
    waiting = "";
    timer = undefined;
  }
  return {
    add(text: string): void {
      waiting = tail(text.length > PROGRESS_LENGTH ? text : waiting + text, PROGRESS_LENGTH);
      if (waiting) timer ??= setTimeout(flush, PROGRESS_EVERY_MS);
    },
    stop: () => clearTimeout(timer),
  };
}

/** A timeout whose clock stops while the command waits for the user's answer. */
function deadline(ms: number, onExpiry: () => void) {
  let left = ms;
  let since = Date.now();
  let timer: NodeJS.Timeout | undefined = setTimeout(onExpiry, left);
  return function setPaused(paused: boolean): void {
    if (timer) left -= Date.now() - since;
    since = Date.now();
    clearTimeout(timer);
    timer = paused ? undefined : setTimeout(onExpiry, Math.max(left, 0));
  };
}

export async function runCommand(
  { exec, secrets, session }: Services,
  { command, cwd, timeout }: { command: string; cwd: string; timeout?: number },
  { signal, unsandboxed, progress }: ToolContext,
): Promise<ToolResult> {
  if (command.includes("\0")) throw new UserError("A command cannot hold a NUL character. Write it as $'\\0'.");
  if (!ifExists(() => statSync(cwd))?.isDirectory()) throw new UserError(`cwd ${cwd} is not a folder.`);

  const screen = createScreen();
  const mask = secrets.masker();
  const capture = createCapture(session.blobs.folder);
  const live = paced(progress);
  function onOutput(chunk: Buffer): void {
    const text = mask(screen(chunk));
    capture.add(text);
    live.add(text);
  }

  const limit = timeoutMs(timeout);
  const controller = new AbortController();
  const stop = () => controller.abort();
  const setPaused = deadline(limit, stop);
  signal.addEventListener("abort", stop);
  const { exitCode, notes, denial } = await exec
    .run({ command, cwd, unsandboxed, signal: controller.signal, onOutput, onWaiting: setPaused })
    .finally(() => {
      setPaused(true);
      signal.removeEventListener("abort", stop);
      live.stop();
    });

  capture.add(mask(screen()) + mask());
  const output = capture.finish().trimEnd();
  const confined = !unsandboxed && exec.kind !== "none";
  const hint = confined && !denial ? sandboxHint(output, exitCode !== 0) : undefined;
  const timedOut = `Timed out after ${formatMs(limit)}, and was stopped. Pass a longer timeout, or run it in the background with &.`;
  const stopped = signal.aborted ? "Interrupted by the user." : timedOut;
  const status = exitCode === null ? stopped : exitCode !== 0 && `Exit code ${exitCode}`;
  return {
    content: [output, ...[...notes, hint].map((note) => note && `[${note}]`), status].filter(Boolean).join("\n"),
    isError: exitCode !== 0,
    denial,
    view: { type: "terminal", command, exitCode },
  };
}
