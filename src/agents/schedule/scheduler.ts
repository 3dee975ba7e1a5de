// Keeps the time for every job, and starts what is due.
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../base/errors.ts";
import { formatDay } from "../../base/format.ts";
import type { Residence } from "../../host/resident.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import type { Outbox } from "../../protocol/groups/chat.ts";
import type { Agents } from "../service.ts";
import { missOf, newRun } from "./due.ts";
import { type Entry, type Job, openLedger, openRuns, type Page } from "./ledger.ts";
import { createRunner } from "./runner.ts";
import { timesOf } from "./times.ts";

/** Timers stand still while the machine sleeps and know nothing of a clock that is set, so none is longer than this. */
const LOOK_MS = 30_000;
/** A longer look goes on after clients have had their turn. */
const SLICE_MS = 20;
/** Runs that are due together start in waves. One holds its place for LOOK_MS at most, so a hang holds up no other. */
const MOST_STARTING = 8;
const MOST_WAITING = 100;
/** A clock that goes back by less repeats nothing. One that goes back by more was wrong. */
const WRONG_CLOCK_MS = 86_400_000;
const NEWS_DELAY_MS = 100;

export type Scheduler = ReturnType<typeof openScheduler>;

export function openScheduler(path: string, { host, log }: Residence, agents: Agents, outbox: Outbox) {
  let [timer, newsTimer]: (NodeJS.Timeout | undefined)[] = [];
  let started = false;
  /** By job: when this process took up its run. */
  const following = new Map<string, { since: number; ended: Promise<void> }>();

  const ledger = openLedger(path, () => {
    newsTimer ??= setTimeout(() => ((newsTimer = undefined), host.announce({ topic: "schedules" })), NEWS_DELAY_MS);
  });
  const runner = createRunner(ledger, agents, outbox, log);

  /** On a full disk the log cannot say it either. What is due stays so, and is tried at the next look. */
  function complain(error: unknown): void {
    const text = `Schedules are held up. ${messageOf(error)}`;
    log("error", text);
    if (outbox.hasOwner()) void outbox.deliver(`held up:${formatDay(Date.now())}`, "owner", text);
  }

  function lookIn(ms: number): void {
    clearTimeout(timer);
    if (started) timer = setTimeout(look, ms).unref();
  }

  function follow(page: Page, run: Entry): Promise<void> {
    const ended = runner
      .follow(page, run)
      .then(() => lookIn(0), complain)
      .finally(() => following.delete(page.job.id));
    following.set(page.job.id, { since: performance.now(), ended });
    return ended;
  }

  function advance(page: Page, now: number): void {
    const { job, seenAt } = page;
    if (seenAt - now > WRONG_CLOCK_MS && job.timing && page.next !== null)
      ledger.change(job.id, { mark: { next: timesOf(job.timing)(now), seenAt: now } });
    if (!page.paused && page.next !== null && page.next <= now) runner.queueDue(page, now);
  }

  function startWaiting(): void {
    let room =
      MOST_STARTING - [...following.values()].filter(({ since }) => performance.now() - since < LOOK_MS).length;
    const heads = [...ledger.pages.values()].flatMap((page) => {
      const open = following.has(page.job.id) ? [] : openRuns(page);
      const run = open.find(({ state }) => state === "running") ?? open.sort((a, b) => a.due - b.due)[0];
      return run ? [{ page, run }] : [];
    });
    for (const { page, run } of heads.sort((a, b) => a.run.due - b.run.due))
      if (run.state === "running" || (room > 0 && runner.admits(page, run) && room--)) void follow(page, run);
  }

  function look(sliceMs = SLICE_MS): void {
    if (!started) return;
    const [now, deadline] = [Date.now(), performance.now() + sliceMs];
    let soonest = Infinity;
    try {
      for (const page of ledger.pages.values()) {
        if (performance.now() > deadline) return lookIn(0);
        advance(page, now);
        if (!page.paused) soonest = Math.min(soonest, page.next ?? Infinity);
      }
      startWaiting();
    } catch (error) {
      complain(error);
      return lookIn(LOOK_MS);
    }
    if (ledger.pages.size > 0) lookIn(Math.max(0, Math.min(LOOK_MS, soonest - Date.now())));
  }

  /** Adds a job, or brings it up to date. A new timing counts from now. */
  function put(job: Job): Page {
    const page = ledger.pages.get(job.id);
    const live = page?.goneAt === null;
    // As it would come back from the ledger, without what is undefined.
    const stored = JSON.parse(JSON.stringify(job)) as Job;
    if (live && isDeepStrictEqual(page.job, stored)) return page;
    const seenAt = Date.now();
    const retimed = !live || !isDeepStrictEqual(page.job.timing, stored.timing);
    const times = retimed && { next: job.timing ? timesOf(job.timing)(seenAt) : null, seenAt };
    ledger.change(job.id, { mark: { job: stored, goneAt: null, ...times } });
    lookIn(0);
    return ledger.pages.get(job.id)!;
  }

  return {
    pages: ledger.pages,
    addressOf: runner.addressOf,
    put,
    /** Deals with all that is due by now. */
    catchUp: () => look(Infinity),
    start() {
      started = true;
      for (const page of ledger.pages.values()) page.runs.forEach((run) => runner.send(run));
      lookIn(0);
    },
    stop() {
      started = false;
      clearTimeout(timer);
    },
    /** A run that has begun goes on. */
    remove(page: Page) {
      const dropped = openRuns(page).filter(({ state }) => state === "waiting");
      ledger.change(page.job.id, {
        mark: { next: null, goneAt: Date.now() },
        runs: dropped.map(({ id }) => ({ id, state: "missed", reason: "The job was removed.", payload: null })),
      });
    },
    pause: ({ job }: Page) => ledger.change(job.id, { mark: { paused: "You paused it." } }),
    resume({ job, paused, next }: Page) {
      if (!paused) return;
      const seenAt = Date.now();
      // A reminder whose only time has passed is due at once.
      const times = next !== null && next <= seenAt && { next: timesOf(job.timing!)(seenAt) ?? next, seenAt };
      ledger.change(job.id, { mark: { paused: null, failures: 0, ...times } });
      lookIn(0);
    },
    async runNow(page: Page, wait?: boolean): Promise<Entry> {
      const { job } = page;
      if (openRuns(page).length > 0) throw new ProtocolError("busy", `${job.id} has a run that has not ended.`);
      const run = newRun(job, Date.now(), "user");
      ledger.change(job.id, { runs: [run] });
      const ended = follow(page, run);
      if (wait) await ended;
      const entry = page.runs.get(run.id)!;
      return { ...entry, result: agents.runs.get(run.id)?.report?.result ?? entry.result };
    },
    /** Queues a webhook's delivery, unless one of its `marks` has come before. Once this settles, it is on disk. */
    async receive(job: Job, marks: string[], payload: string): Promise<"queued" | "duplicate" | "full"> {
      const page = put(job);
      const known = marks.some((mark) => page.deliveries.has(mark));
      if (!known && openRuns(page).length >= MOST_WAITING) {
        runner.conclude(page, { runs: [missOf(page, Date.now(), 1, `${MOST_WAITING} deliveries were waiting.`)] });
        return "full";
      }
      if (!known)
        ledger.change(job.id, { deliveries: marks, runs: [{ ...newRun(job, Date.now(), "webhook"), payload }] });
      lookIn(0);
      await ledger.sync();
      return known ? "duplicate" : "queued";
    },
  };
}
