// Takes a job's run from waiting to its end, and its report to the chat.
import { steadyNow } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { formatDay } from "../../base/format.ts";
import { head, oneLine } from "../../base/text.ts";
import type { Residence } from "../../host/resident.ts";
import type { TurnReport } from "../../protocol/events.ts";
import type { Outbox } from "../../protocol/groups/chat.ts";
import { promptTokens } from "../../protocol/parts.ts";
import type { Agents } from "../service.ts";
import { fallDue, newRun } from "./due.ts";
import type { Change, Entry, Job, Ledger, Page } from "./ledger.ts";
import { budgetReason, failedNotice, isQuiet, pausedNotice, promptFor, waitsNotice } from "./words.ts";

/** A job's own thread starts afresh once its context is larger. */
const MOST_TOKENS = 16_000;
const MOST_FAILURES = 5;
const DAILY_USD = 10;
/** Where the price is unknown, so that a budget still holds. */
const USD_PER_TOKEN = 1e-6;
/** An agent has a timeout of its own. */
const TIMEOUT_MS = 3_600_000;
/** A run that will not come again and cannot start, as when its agent is broken, is tried this often for this long. */
const [RETRY_MS, PATIENCE_MS] = [30_000, 86_400_000];
const RESULT_CHARACTERS = 400;

type Ending = Pick<TurnReport, "outcome" | "reason"> & Partial<TurnReport>;

/** Who pays. A session cannot get round its budget by setting more reminders. */
const accountOf = ({ to, id, kind }: Job) =>
  "session" in to ? to.session : "agent" in to && kind !== "webhook" ? to.agent : id;
const repeats = ({ timing }: Job) => timing !== undefined && ("cron" in timing || timing.everyMs !== undefined);
const comesAgain = (job: Job, { trigger }: Entry) => repeats(job) || trigger === "user";
const costOf = ({ cost, usage }: Ending) => cost ?? (usage ? (promptTokens(usage) + usage.output) * USD_PER_TOKEN : 0);

export function createRunner(ledger: Ledger, agents: Agents, outbox: Outbox, log: Residence["log"]) {
  const { runs } = agents;
  const retryAt = new WeakMap<Page, number>();
  const today = () => formatDay(Date.now());
  const addressOf = ({ deliver }: Job) =>
    deliver === "none" ? undefined : (deliver ?? (outbox.hasOwner() ? "owner" : undefined));
  /** The outbox sends an id once, so a notice whose id holds the date goes once a day. */
  const notice = (id: string, text: string) => (outbox.hasOwner() ? { id, address: "owner", text } : null);
  const budgetNotice = (job: Job, reason: string) =>
    notice(`budget:${accountOf(job)}:${today()}`, `${job.id} did not run. ${reason}`);

  /** Records how runs have ended, and sends what goes with them. */
  function conclude({ job, runs: entries }: Page, change: Change, how?: "note"): void {
    ledger.change(job.id, change, how);
    for (const { id, state, reason } of change.runs ?? []) {
      if (reason) log("warn", `${job.id} ${state}: ${reason}`);
      send(entries.get(id));
    }
  }

  function send(run: Entry | undefined): void {
    if (!run?.post) return;
    const { id, job, post, state, delivery } = run;
    outbox
      .deliver(post.id, post.address, post.text)
      .then((outcome) => {
        const settled: Partial<Entry> = outcome.sent
          ? { delivery: "sent" }
          : { delivery: "failed", state: state === "done" ? "undelivered" : state, reason: outcome.reason };
        if (ledger.pages.get(job)?.runs.has(id))
          ledger.change(job, { runs: [{ id, post: null, ...(delivery && settled) }] }, "note");
      })
      .catch((error: unknown) => log("error", `${job}: ${messageOf(error)}`));
  }

  function end(page: Page, run: Entry, ending: Ending, session?: string, tokens = page.tokens): void {
    const { job } = page;
    const { outcome, result = "", cost, denials = [] } = ending;
    const refused = denials.map(({ tool, target }) => `${tool} ${head(target, 100)}`).join(", ");
    const reason = outcome === "blocked" ? `Not allowed: ${refused}` : (ending.reason ?? `It ended as ${outcome}.`);
    const account = accountOf(job);
    const spent = { account, day: today(), dollars: ledger.spentOn(account, today()) + costOf(ending) };
    const ended = { id: run.id, endedAt: Date.now(), session, cost, result: head(result, RESULT_CHARACTERS) };
    const record = (entry: Partial<Entry>, mark: Change["mark"] = {}, again: Entry[] = []) =>
      conclude(
        page,
        { spent, mark: { tokens, ...mark }, runs: [{ ...ended, payload: null, ...entry }, ...again] },
        "note",
      );

    if (outcome === "interrupted") return record({ state: "interrupted", reason });
    if (outcome === "done" || outcome === "blocked") {
      const text = outcome === "blocked" ? `${result}\n\n${reason}`.trim() : result;
      const address = text.trim() && !isQuiet(text) && addressOf(job);
      const report: Partial<Entry> = address ? { delivery: "pending", post: { id: run.id, address, text } } : {};
      return record({ state: outcome, ...(outcome === "blocked" && { reason }), ...report }, { failures: 0 });
    }
    // The agent's other work used up its budget meanwhile. That passes with the day, so it is no cause for a pause.
    if (outcome === "limit" && ending.steps === 0 && overBudget(job)) {
      const again = comesAgain(job, run) ? [] : [{ ...newRun(job, run.due, run.trigger), payload: run.payload }];
      return record({ state: "missed", reason, post: budgetNotice(job, reason) }, {}, again);
    }
    const failures = page.failures + 1;
    const pauses = failures >= MOST_FAILURES && !page.paused;
    const post = pauses
      ? notice(`paused:${run.id}`, pausedNotice(job, failures, reason))
      : notice(`failed:${job.id}:${today()}`, failedNotice(job, reason));
    const paused = pauses ? `It failed ${failures} times in a row.` : page.paused;
    record({ state: "failed", reason, post }, { failures, paused });
  }

  /** Why the job must not run today, if its budget is spent. */
  function overBudget(job: Job): string | undefined {
    const { to, dailyUsd } = job;
    const limit = dailyUsd ?? ("agent" in to ? Infinity : DAILY_USD);
    if (ledger.spentOn(accountOf(job), today()) >= limit) return budgetReason(limit);
    return "agent" in to ? agents.overBudget(to.agent) : undefined;
  }

  /** Deals with the job's due times up to now. */
  function queueDue(page: Page, now: number): void {
    const spent = overBudget(page.job);
    const { mark, runs: due } = fallDue(page, now, spent);
    const told = (run: Entry) =>
      spent && run.reason === spent ? { ...run, post: budgetNotice(page.job, spent) } : run;
    conclude(page, { mark, runs: due.map(told) });
  }

  /** Whether a run that waits may begin. One that will not come again waits for the next day's budget. */
  function admits(page: Page, { id, trigger, reason }: Entry): boolean {
    if (trigger === "user") return true;
    if (page.paused || steadyNow() < (retryAt.get(page) ?? 0)) return false;
    const spent = !repeats(page.job) && overBudget(page.job);
    if (spent && spent !== reason)
      conclude(page, { runs: [{ id, state: "waiting", reason: spent, post: budgetNotice(page.job, spent) }] });
    return !spent;
  }

  /** Starting an id again starts nothing, so this also takes up a run that an earlier daemon began. */
  async function follow(page: Page, run: Entry): Promise<void> {
    const { job } = page;
    if (run.state === "waiting")
      ledger.change(job.id, { runs: [{ id: run.id, state: "running", startedAt: Date.now(), reason: "" }] });
    await ledger.sync();
    const ownsThread = "agent" in job.to && repeats(job);
    const fresh = job.kind === "webhook" || (ownsThread && page.tokens > MOST_TOKENS);
    try {
      if (!runs.get(run.id))
        await runs.start({
          id: run.id,
          to: job.to,
          text: promptFor(page, run, fresh),
          title: oneLine(`${job.id}: ${job.message}`),
          source: job.kind,
          fresh,
          timeout: "agent" in job.to ? undefined : TIMEOUT_MS,
          deliver: addressOf(job),
        });
    } catch (error) {
      const reason = messageOf(error);
      if (comesAgain(job, run) || Date.now() - run.due > PATIENCE_MS)
        return end(page, run, { outcome: "error", reason });
      const post = notice(`waits:${job.id}:${today()}`, waitsNotice(job, reason));
      retryAt.set(page, steadyNow() + RETRY_MS);
      return conclude(page, { runs: [{ id: run.id, state: "waiting", reason, post }] }, "note");
    }
    const { report, session, tokens } = await runs.ended(run.id);
    end(page, run, report, session, tokens);
  }

  return { queueDue, admits, follow, send, conclude, addressOf };
}
