import { didYouMean } from "../../base/nearest.ts";
import type { Handlers } from "../../host/resident.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import type { JobRun, JobStatus, SCHEDULE_METHODS } from "../../protocol/groups/schedules.ts";
import type { Agents, Schedule } from "../service.ts";
import { type Entry, type Job, openRuns, type Page } from "./ledger.ts";
import type { Scheduler } from "./scheduler.ts";
import { scheduleProblem, timesOf } from "./times.ts";
import { whenOf } from "./words.ts";

const agentOf = ({ to }: Job) => ("agent" in to ? to.agent : null);
const shown = ({ payload: _payload, post: _post, reason, ...run }: Entry): JobRun =>
  reason ? { ...run, reason } : run;
const isLive = (page: Page) => page.goneAt === null || openRuns(page).length > 0;

export function scheduleMethods(scheduler: Scheduler, agents: Agents): Handlers<keyof typeof SCHEDULE_METHODS> {
  function pagesOf(agent?: string): Page[] {
    scheduler.catchUp();
    return [...scheduler.pages.values()].filter(({ job }) => agent === undefined || agentOf(job) === agent);
  }

  /** By id, or by a name that only one job has. */
  function find(id: string, among = pagesOf().filter(isLive)): Page {
    const exact = among.find(({ job }) => job.id === id);
    const named = exact ? [exact] : among.filter(({ job }) => job.name === id);
    if (named.length === 1) return named[0]!;
    const idsOf = (pages: Page[]) => pages.map(({ job }) => job.id);
    throw new ProtocolError(
      "invalidParams",
      named.length > 1
        ? `Several jobs are called ${id}: ${idsOf(named).slice(0, 10).join(", ")}. Give one of these.`
        : `There is no job ${id}.${didYouMean(id, idsOf(among)) || " `snaffle schedules list` shows them."}`,
    );
  }

  function statusOf(page: Page): JobStatus {
    const { job, paused, next, runs } = page;
    const last = [...runs.values()].at(-1);
    return {
      id: job.id,
      kind: job.kind,
      agent: agentOf(job),
      name: job.name,
      when: whenOf(job),
      message: job.message,
      deliver: scheduler.addressOf(job) ?? null,
      next: paused ? null : next,
      paused,
      running: openRuns(page).some(({ state }) => state === "running"),
      last: last ? shown(last) : null,
    };
  }

  const changed = (page: Page, change: (page: Page) => void) => (change(page), statusOf(page));

  return {
    "schedules.list": ({ agent }) =>
      pagesOf(agent)
        .filter(isLive)
        .map(statusOf)
        .sort((a, b) => (a.next ?? Number.MAX_VALUE) - (b.next ?? Number.MAX_VALUE)),
    "schedules.log": ({ id, agent, limit = 50 }) =>
      (id === undefined ? pagesOf(agent) : [find(id, pagesOf(agent))])
        .flatMap(({ runs }) => [...runs.values()].reverse())
        .sort((a, b) => b.due - a.due)
        .slice(0, limit)
        .map(shown),
    async "schedules.run"({ id, wait }) {
      const page = find(id);
      if (page.job.kind === "webhook") throw new ProtocolError("invalidParams", "Only a delivery runs a webhook.");
      return shown(await scheduler.runNow(page, wait));
    },
    "schedules.pause": ({ id }) => changed(find(id), scheduler.pause),
    "schedules.resume": ({ id }) => changed(find(id), scheduler.resume),
    async "schedules.remove"({ id }) {
      const page = find(id);
      const { job } = page;
      if (job.kind === "schedule")
        await agents.setKeys(agentOf(job)!, ({ schedule = [] }) => {
          const kept = (schedule as Partial<Schedule>[]).filter(({ name, cron }) => (name ?? cron) !== job.name);
          return { schedule: kept.length > 0 ? kept : null };
        });
      scheduler.remove(page);
      return null;
    },
    "schedules.preview"(timing) {
      const problem = scheduleProblem(timing);
      if (problem) throw new ProtocolError("invalidParams", problem);
      const [after, times] = [timesOf(timing), [] as number[]];
      for (let at = after(Date.now()); at !== null && times.length < 5; at = after(at)) times.push(at);
      return times;
    },
  };
}
