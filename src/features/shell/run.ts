import { steadyNow } from "../../base/clock.ts";
import { formatMs } from "../../base/duration.ts";
import { tail } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ToolContext, ToolResult } from "../../plugin/tool.ts";
import type { Denial } from "../../protocol/events.ts";
import { checkCommand, startJob, timeoutMs } from "./job.ts";
import type { Table } from "./processes/table.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const PROGRESS_EVERY_MS = 50;
const PROGRESS_LENGTH = 8000;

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
  let since = steadyNow();
  let timer: NodeJS.Timeout | undefined = setTimeout(onExpiry, left);
  return function setPaused(paused: boolean): void {
    if (timer) left -= steadyNow() - since;
    since = steadyNow();
    clearTimeout(timer);
    timer = paused ? undefined : setTimeout(onExpiry, Math.max(left, 0));
  };
}

export async function runCommand(
  api: PluginApi,
  args: { command: string; cwd: string; timeout?: number },
  { signal, unsandboxed, progress }: ToolContext,
  table: () => Promise<Table>,
): Promise<ToolResult> {
  checkCommand(args);
  const live = paced(progress);
  const limit = timeoutMs(args.timeout, DEFAULT_TIMEOUT_MS);
  let setPaused!: (paused: boolean) => void;
  const expired = new Promise<void>((resolve) => (setPaused = deadline(limit, resolve)));
  const job = startJob(api, { ...args, unsandboxed, onText: live.add, onWaiting: setPaused });
  const answer = (lines: unknown[], exitCode: number | null, denial?: Denial): ToolResult => ({
    content: lines.filter(Boolean).join("\n"),
    isError: exitCode !== 0,
    denial,
    view: { type: "terminal", command: args.command, exitCode },
  });

  signal.addEventListener("abort", job.stop);
  try {
    const timedOut = `Timed out after ${formatMs(limit)}`;
    if (!(await Promise.race([job.ended, expired]))) {
      const canManage = api.session.prompt.tools.some(({ name }) => name === "process") && (await table()).hasRoom();
      if (canManage && !job.result && !signal.aborted) {
        const { id } = (await table()).adopt(job);
        const goesOn = `${timedOut}, and goes on as process ${id}. Wait for it, or stop it, with the process tool.`;
        job.markGiven();
        return answer([job.shown(), goesOn], null);
      }
      job.stop();
    }
    const { exitCode, notes, denial } = await job.ended;
    const stopped = signal.aborted
      ? "Interrupted."
      : `${timedOut}, and was stopped. Pass a longer timeout, or run it in the background with &.`;
    const status = exitCode === null ? stopped : exitCode !== 0 && `Exit code ${exitCode}`;
    return answer([job.shown(), ...notes.map((note) => `[${note}]`), status], exitCode, denial);
  } finally {
    setPaused(true);
    signal.removeEventListener("abort", job.stop);
    live.stop();
  }
}
