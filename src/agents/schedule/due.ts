// What becomes of the due times that have passed. This is pure: the scheduler records what it says.
import { randomId } from "../../base/ids.ts";
import { type Entry, type Job, type Mark, openRuns, type Page } from "./ledger.ts";
import { timesOf } from "./times.ts";

/** A run this late is still the one that was asked for. */
const GRACE_MS = 5 * 60_000;
/** Each takes a moment to work out, and an outage can span thousands. */
const MOST_COUNTED = 100;

const ABSENT = "The daemon was not running, or the machine was asleep.";
const BUSY = "The run before it had not ended.";

export const newRun = (job: Job, due: number, trigger: Entry["trigger"]): Entry => ({
  id: `${job.kind}:${randomId()}${randomId()}`,
  job: job.id,
  due,
  trigger,
  state: "waiting",
});

/** Misses in a row for one reason are one line of the log. */
export function missOf({ job, runs }: Page, due: number, times: number, reason: string): Entry {
  const last = [...runs.values()].at(-1);
  if (last?.state === "missed" && last.reason === reason) return { ...last, times: (last.times ?? 1) + times };
  return { ...newRun(job, due, job.timing ? "clock" : "webhook"), state: "missed", times, reason };
}

/** For a page whose `next` has come. Only the latest of the times that have passed may run, unless there is an `obstacle`. */
export function fallDue(page: Page, now: number, obstacle?: string): { mark: Partial<Mark>; runs: Entry[] } {
  const { job } = page;
  const after = timesOf(job.timing!);
  const first = page.next!;
  let [latest, next, times] = [first, after(first), 1];
  for (; next !== null && next <= now && times < MOST_COUNTED; times++) [latest, next] = [next, after(next)];
  const uncounted = next !== null && next <= now;
  if (uncounted) next = after(now);

  const recent = after(Math.max(first - 1, now - GRACE_MS)) ?? Infinity;
  // A reminder that comes only once waits its turn.
  const hindrance = next !== null && (openRuns(page).length > 0 ? BUSY : obstacle);
  const runs = !hindrance && (recent <= now || !job.skipsLate);
  const missed = times - Number(runs && !uncounted);
  const reason = (hindrance || ABSENT) + (uncounted ? ` Counting stopped at ${MOST_COUNTED}.` : "");
  return {
    mark: { next, seenAt: now, goneAt: next === null ? now : null },
    runs: [
      ...(missed > 0 ? [missOf(page, first, missed, reason)] : []),
      ...(runs ? [newRun(job, uncounted ? now : latest, "clock")] : []),
    ],
  };
}
