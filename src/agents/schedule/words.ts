// What the model and the owner are told.
import { formatMs } from "../../base/duration.ts";
import { formatCost } from "../../base/format.ts";
import { oneLine, shellQuote } from "../../base/text.ts";
import type { Entry, Job, Page } from "./ledger.ts";
import { showTime } from "./times.ts";

const QUIET = "NOTHING TO REPORT";
const LATE_MS = 60_000;

export const isQuiet = (reply: string): boolean => reply.replace(/^[\s*`]+|[\s*`.]+$/g, "").toUpperCase() === QUIET;

export function promptFor({ job, runs }: Page, run: Entry, fresh: boolean): string {
  const now = Date.now();
  const zone = job.timing?.timezone;
  const late = now - run.due > LATE_MS ? ` It was due at ${showTime(run.due, zone)}.` : "";
  const cause = {
    schedule: `Your schedule "${job.name}" has come due.`,
    reminder: `The reminder that you set (${job.id}) has come due.`,
    webhook: `The webhook "${job.name}" has had a delivery.`,
  }[job.kind];
  // What a stranger's payload made the model say is not handed on.
  const last = fresh && job.timing && [...runs.values()].findLast(({ result }) => result && !isQuiet(result));
  return [
    `${cause} It is ${showTime(now, zone)}.${late} Your final reply is sent as the report. If there is nothing to tell, reply only ${QUIET}.`,
    last && `Your last report, of ${showTime(last.due, zone)}, began: ${last.result}`,
    job.message,
    run.payload,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function whenOf({ timing, name }: Job): string {
  if (!timing) return `POST /hooks/${name}`;
  if ("cron" in timing) return `${timing.cron} ${timing.timezone ?? ""}`.trim();
  return timing.everyMs ? `every ${formatMs(timing.everyMs)}` : "once";
}

const command = (action: string, { id }: Job) => `\`snaffle schedules ${action} ${shellQuote(id)}\``;

export const failedNotice = (job: Job, reason: string): string =>
  `${job.id} failed: ${oneLine(reason, 500)}\n\n${command("log", job)} lists its runs.`;

export const waitsNotice = (job: Job, reason: string): string =>
  `${job.id} cannot start, and is tried again for a day: ${oneLine(reason, 500)}`;

export const pausedNotice = (job: Job, failures: number, reason: string): string =>
  `${job.id} is paused, having failed ${failures} times in a row: ${oneLine(reason, 500)}\n\n${command("resume", job)} lets it run again.`;

export const budgetReason = (dollars: number): string => `The daily budget of ${formatCost(dollars)} is spent.`;
