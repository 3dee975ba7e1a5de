// When a job is due.
import { Cron } from "croner";
import { attempt } from "../../base/attempt.ts";
import { messageOf } from "../../base/errors.ts";

/** A cron expression in a zone, by default the machine's; or the time `at`, and then every `everyMs` if that is given. */
export type Timing = { cron: string; timezone?: string } | { at: number; everyMs?: number };

/** The first due time after `after`, or null if there is none. */
export type Times = (after: number) => number | null;

/**
 * A time of day that the clocks skip is due as they change, and one that they repeat is due the first time.
 * A job for every hour keeps its pace through both.
 */
export function timesOf(timing: Timing): Times {
  if ("cron" in timing) {
    const cron = new Cron(timing.cron, { timezone: timing.timezone });
    return (after) => cron.nextRun(new Date(after))?.getTime() ?? null;
  }
  const { at, everyMs } = timing;
  return (after) => (after < at ? at : everyMs ? after + everyMs - ((after - at) % everyMs) : null);
}

const isZone = (timeZone: string) => attempt(() => new Intl.DateTimeFormat("en", { timeZone })) !== undefined;

/** What is wrong with a schedule, as a sentence. */
export function scheduleProblem({ cron, timezone }: { cron: string; timezone?: string }): string | undefined {
  if (timezone !== undefined && !isZone(timezone))
    return `"${timezone}" is not a time zone. Use a name such as Europe/Vienna or UTC.`;
  const example = 'Give minute, hour, day, month and weekday, such as "0 9 * * 1-5".';
  // Croner would take a date too.
  if (cron.includes(":")) return `"${cron}" is not a cron expression. ${example}`;
  try {
    if (timesOf({ cron, timezone: "UTC" })(Date.now()) === null) return `"${cron}" is never due. ${example}`;
  } catch (error) {
    return `"${cron}" is not a cron expression (${messageOf(error).replace(/^CronPattern: |\.$/g, "")}). ${example}`;
  }
}
