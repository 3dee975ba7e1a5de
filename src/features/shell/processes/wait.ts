// Waiting for a process to listen, to print something, to fall quiet or to end.
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { steadyNow } from "../../../base/clock.ts";
import { formatMs } from "../../../base/duration.ts";
import { tail } from "../../../base/text.ts";
import type { Managed } from "./table.ts";

const POLL_MS = 100;
const QUIET_MS = 300;
/** A program may write one line in several pieces. */
const REST_OF_LINE_MS = 10;

export interface Goal {
  port?: number;
  text?: string;
  /** With neither of those, a pause in its output will do. Otherwise only its end does. */
  quiet: boolean;
  /** It has a network of its own, so a program outside that holds the port is not mistaken for it. */
  isolated: boolean;
  ms: number;
}

const accepts = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = connect({ port, host: "localhost", timeout: 1000 });
    for (const event of ["connect", "error", "timeout"])
      socket.on(event, () => (socket.destroy(), resolve(event === "connect")));
  });

/** Says how the wait went, and whether it was in vain. */
export async function waitFor(
  entry: Managed,
  goal: Goal,
  signal: AbortSignal,
): Promise<{ said?: string; failed: boolean }> {
  const { job } = entry;
  const { port, text = "", ms } = goal;
  const startedAt = steadyNow();
  const wanted = [port && `port ${port}`, text && JSON.stringify(text)].filter(Boolean).join(" and ");
  let [printed, overlap, last, changedAt] = [false, "", "", Infinity];
  // Every piece is looked at, since a flood soon pushes a line out of what is kept.
  const justPrinted = new Promise<void>((resolve) => {
    job.listeners.onText = (piece) => {
      if (!printed && (printed = (overlap + piece).includes(text))) setTimeout(resolve, REST_OF_LINE_MS);
      overlap = tail(overlap + piece, text.length);
    };
  });

  async function isMet(): Promise<boolean> {
    const unread = job.unread().text;
    if (unread !== last) [last, changedAt] = [unread, steadyNow()];
    printed ||= unread.includes(text);
    if (!port && !text) return goal.quiet && steadyNow() - changedAt >= QUIET_MS;
    if (!printed || !port) return printed;
    return goal.isolated ? (await job.ports()).includes(port) : !entry.result && accepts(port);
  }

  try {
    for (;;) {
      const hasEnded = entry.result !== undefined;
      if (await isMet()) return { said: wanted && `Saw ${wanted}.`, failed: false };
      if (hasEnded) return { said: wanted && `It ended without ${wanted}.`, failed: Boolean(wanted) };
      if (signal.aborted) return { said: "The wait was interrupted.", failed: true };
      if (steadyNow() - startedAt >= ms)
        return { said: wanted && `No ${wanted} after ${formatMs(ms)}.`, failed: Boolean(wanted) };
      await Promise.race([sleep(POLL_MS), entry.ended, ...(printed ? [] : [justPrinted])]);
    }
  } finally {
    job.listeners.onText = undefined;
  }
}
