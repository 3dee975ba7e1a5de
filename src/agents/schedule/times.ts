// When a job is due.
import { Cron } from "croner";
import { attempt } from "../../base/attempt.ts";
import { messageOf, UserError } from "../../base/errors.ts";

/** A cron expression, or the time `at` and then every `everyMs` if that is given. The zone defaults to the machine's. */
export type Timing = ({ cron: string } | { at: number; everyMs?: number }) & { timezone?: string };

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

/** Such as "Mon 2027-03-01 09:00 Europe/Vienna". */
export function showTime(at: number, timezone = new Intl.DateTimeFormat().resolvedOptions().timeZone): string {
  const date = new Date(at);
  const weekday = date.toLocaleDateString("en", { timeZone: timezone, weekday: "short" });
  // Swedish writes dates the ISO way.
  return `${weekday} ${date.toLocaleString("sv", { timeZone: timezone }).slice(0, 16)} ${timezone}`;
}

/** An ISO date and time. One without an offset is read in the zone. */
export function instantOf(text: string, timezone?: string): number {
  const iso = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(text) && text.replace(" ", "T");
  const at = iso && attempt(() => new Cron(iso, { timezone }).getOnce()?.getTime());
  if (!at) throw new UserError(`"${text}" is not a date and time such as 2027-03-01T09:00.`);
  return at;
}

/** Checks are slow, and a definition is checked at each of its runs. */
const sound = { zones: new Set<string | undefined>([undefined]), crons: new Set<string>() };

export function zoneProblem(timeZone: string | undefined): string | undefined {
  if (!sound.zones.has(timeZone) && !attempt(() => new Intl.DateTimeFormat("en", { timeZone })))
    return `"${timeZone}" is not a time zone. Use a name such as Europe/Vienna or UTC.`;
  sound.zones.add(timeZone);
}

function cronProblem(cron: string): string | undefined {
  if (sound.crons.has(cron)) return undefined;
  const example = 'Give minute, hour, day, month and weekday, such as "0 9 * * 1-5".';
  // Croner would take a date too.
  if (cron.includes(":")) return `"${cron}" is not a cron expression. ${example}`;
  try {
    if (!new Cron(cron, { utcOffset: 0 }).nextRun()) return `"${cron}" is never due. ${example}`;
  } catch (error) {
    return `"${cron}" is not a cron expression (${messageOf(error).replace(/^CronPattern: |\.$/g, "")}). ${example}`;
  }
  sound.crons.add(cron);
}

/** What is wrong with a schedule, as a sentence. */
export const scheduleProblem = ({ cron, timezone }: { cron: string; timezone?: string }): string | undefined =>
  cronProblem(cron) ?? zoneProblem(timezone);
