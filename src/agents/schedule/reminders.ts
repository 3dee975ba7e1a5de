// The work of the `remind` tool.
import { toMs } from "../../base/duration.ts";
import { UserError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { oneLine } from "../../base/text.ts";
import type { Outbox } from "../../protocol/groups/chat.ts";
import type { Agents } from "../service.ts";
import type { Page } from "./ledger.ts";
import type { Reminding } from "./remind-tool.ts";
import type { Scheduler } from "./scheduler.ts";
import { instantOf, scheduleProblem, showTime, type Timing, timesOf, zoneProblem } from "./times.ts";
import { whenOf } from "./words.ts";

const MOST_REMINDERS = 20;
const SHORTEST_PERIOD_MS = 60_000;
const LONGEST_DURATION_MS = 24 * 86_400_000;

function msOf(duration: string): number {
  const ms = toMs(duration);
  if (ms > 0 && ms <= LONGEST_DURATION_MS) return ms;
  throw new UserError(`"${duration}" must be from 1s to 24d. For longer, use \`at\` or \`cron\`.`);
}

function timingOf({ in: wait, at, every, cron, timezone }: Reminding): Timing {
  if ([wait, at, cron].filter(Boolean).length > 1 || (cron && every) || !(wait || at || every || cron))
    throw new UserError("Give one of `in`, `at`, `every` and `cron`. Only `every` may go with `in` or `at`.");
  const problem = cron ? scheduleProblem({ cron, timezone }) : zoneProblem(timezone);
  if (problem) throw new UserError(problem);
  const timing: Timing = cron
    ? { cron, timezone }
    : {
        at: at ? instantOf(at, timezone) : Date.now() + msOf(wait || every!),
        everyMs: every ? msOf(every) : undefined,
        timezone,
      };
  const after = timesOf(timing);
  const first = after(Date.now());
  if (first === null) throw new UserError(`${at} has passed. It is ${showTime(Date.now(), timezone)}.`);
  if ((after(first) ?? Infinity) - first < SHORTEST_PERIOD_MS)
    throw new UserError("A reminder repeats at most once a minute.");
  return timing;
}

const describe = ({ job, next, paused }: Page) =>
  `${job.id}, ${whenOf(job)}, ${paused ? "paused" : `next at ${showTime(next!, job.timing?.timezone)}`}: ${oneLine(job.message)}`;

export function remind(
  args: Reminding,
  session: string,
  { scheduler, agents, outbox }: { scheduler: Scheduler; agents: Agents; outbox: Outbox },
): string {
  const conversation = agents.runs.conversationOf(session);
  const agent = conversation && "agent" in conversation ? conversation : undefined;
  const own = () =>
    [...scheduler.pages.values()].filter(
      ({ job: { kind, to }, goneAt }) =>
        kind === "reminder" &&
        goneAt === null &&
        ("agent" in to ? to.agent === agent?.agent : "session" in to && to.session === session),
    );
  const listing = () => own().map(describe).join("\n") || "There are no reminders.";
  const { message, cancel, ...times } = args;

  if ((message || cancel) && agents.runs.servesOutsiders(session))
    throw new UserError("A run that a webhook set off cannot set or cancel reminders.");
  if (cancel) {
    const page = own().find(({ job }) => job.id === cancel || job.name === cancel);
    if (!page) throw new UserError(`You have no reminder ${cancel}.\n${listing()}`);
    if (message) throw new UserError("Cancel a reminder, or set one, but not both in one call.");
    scheduler.remove(page);
    return `Cancelled ${page.job.id}.`;
  }
  if (!message?.trim()) {
    if (times.in || times.at || times.every || times.cron) throw new UserError("Give the reminder a `message`.");
    return `It is ${showTime(Date.now())}.\n${listing()}`;
  }
  if (own().length >= MOST_REMINDERS)
    throw new UserError(`You have ${MOST_REMINDERS} reminders already. Cancel one first.\n${listing()}`);

  const name = randomId();
  const page = scheduler.put({
    id: `reminder:${name}`,
    kind: "reminder",
    name,
    message,
    timing: timingOf({ ...times, timezone: times.timezone || undefined }),
    // An agent's repeating reminder has a thread of its own, whose context can be kept small.
    to: agent ? (times.every || times.cron ? { agent: agent.agent, thread: `reminder: ${name}` } : agent) : { session },
    deliver: outbox.addressOf(session),
  });
  return `Set ${describe(page)}`;
}
