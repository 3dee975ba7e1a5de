// A batch on many machines, as the command that starts it sees it: queue the runs, then collect what workers make of them.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { steadyNow } from "../../base/clock.ts";
import { UserError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { once } from "../../base/once.ts";
import { inParallel } from "../../base/queue.ts";
import { blobFolder, logPath } from "../../session/shelf.ts";
import type { Batch, Crew, Job } from "../batch.ts";
import type { Start } from "../git/repository.ts";
import { type Ended, endedBy } from "../run.ts";
import { type Database, isOutage, QUEUE } from "./database.ts";
import { readSteps, type Spec } from "./store.ts";

export interface RunRow {
  id: string;
  key: string;
  state: "waiting" | "running" | "finished" | "failed" | "cancelled" | "unfunded";
  worker: string | null;
  spent: number;
}

const POLL_MS = 500;
const RUNS_AT_ONCE = 1000;
const COLLECTED_AT_ONCE = 4;

const OPEN_BATCH = `
  insert into snaffle.batches values ($1, $2) on conflict (name) do update
  set budget = $2, spent = (select coalesce(sum(spent), 0) from snaffle.runs where batch = $1)`;

/** A run that stopped keeps its steps and its commit, and gets a new job. One that is under way or finished is left alone. */
const ADD_RUNS = `
  insert into snaffle.runs (batch, key, spec, base, job, state)
  select $1, key, spec::json, base, job, 'waiting' from unnest($2::text[], $3::text[], $4::text[], $5::uuid[]) as given (key, spec, base, job)
  on conflict (batch, key) do update
  set spec = excluded.spec, job = excluded.job, state = 'waiting', delivery = -1, ended = null,
    base = case when exists (select from snaffle.steps where run = runs.id) then runs.base else excluded.base end
  where runs.state in ('failed', 'cancelled', 'unfunded')
  returning job`;

const FORGET = `
  with reset as (update snaffle.runs set state = 'cancelled', ended = null where batch = $1 and key = any($2) returning id)
  delete from snaffle.steps using reset where run = id`;

export const listRuns = ({ query }: Database, batch: string): Promise<RunRow[]> =>
  query("select id, key, state, worker, spent from snaffle.runs where batch = $1", batch);

/** Stops the runs that `where` picks, if they have not ended. A worker that has one can no longer write, and soon hears of it. */
async function stopRuns(
  { boss, query }: Database,
  state: RunRow["state"],
  where: string,
  ...values: unknown[]
): Promise<string[]> {
  const stopped = await query<{ job: string; key: string }>(
    `update snaffle.runs set state = '${state}' where state in ('waiting', 'running') and ${where} returning job, key`,
    ...values,
  );
  if (stopped.length > 0)
    await boss.cancel(
      QUEUE,
      stopped.map(({ job }) => job),
    );
  return stopped.map(({ key }) => key);
}

/** Without `tasks`, all of the batch. Gives the keys of the runs. */
export const cancelRuns = (database: Database, batch: string, tasks?: string[]): Promise<string[]> =>
  stopRuns(
    database,
    "cancelled",
    "batch = $1 and ($2::text[] is null or split_part(key, '-', 1) = any($2))",
    batch,
    tasks,
  );

export const stopFunding = (database: Database, batch: string): Promise<string[]> =>
  stopRuns(database, "unfunded", "batch = $1 and state = 'waiting'", batch);

export async function removeBatch(database: Database, batch: string): Promise<void> {
  await cancelRuns(database, batch);
  await database.query("delete from snaffle.batches where name = $1", batch);
}

const urls = new WeakMap<Start, Promise<string>>();

/** Where workers fetch a task's commit: its `repo`, its workspace's origin or, with none, the workspace by its path. */
export function urlOf({ task, start }: Job): Promise<string> {
  const { repository, commit } = start;
  async function find(): Promise<string> {
    if (task.repo || !repository.origin) return task.repo ?? repository.folder;
    if (await repository.ask(["for-each-ref", "--count=1", "--contains", commit, "refs/remotes/origin"]))
      return repository.origin.replace(/^(https?:\/\/)[^/]*@/, "$1");
    throw new UserError(
      `Workers fetch from origin, which lacks commit ${commit.slice(0, 10)}. Push it, or name another as commit.`,
    );
  }
  if (!urls.has(start)) urls.set(start, find());
  return urls.get(start)!;
}

async function submit({ boss, query }: Database, { name, dollars }: Batch, jobs: Job[]): Promise<void> {
  await query(OPEN_BATCH, name, dollars);
  for (let from = 0; from < jobs.length; from += RUNS_AT_ONCE) {
    const some = jobs.slice(from, from + RUNS_AT_ONCE);
    const specOf = async (job: Job): Promise<Spec> => ({
      id: job.task.id,
      prompt: job.prompt,
      settings: job.settings,
      prefix: job.start.prefix,
      repo: await urlOf(job),
    });
    const specs = (await Promise.all(some.map(specOf))).map((spec) => JSON.stringify(spec));
    // Each batch counts down from the same priority, so a small one does not wait behind a large one.
    const priorities = new Map(some.map((_, index) => [randomUUID() as string, -from - index]));
    const { db, commit, rollback } = await boss.getDb().beginTransaction!();
    try {
      const { rows } = await db.executeSql(ADD_RUNS, [
        name,
        some.map(({ key }) => key),
        specs,
        some.map(({ start }) => start.commit),
        [...priorities.keys()],
      ]);
      const added = rows.map(({ job }: { job: string }) => ({ id: job, data: { job }, priority: priorities.get(job) }));
      if (added.length > 0) await boss.insert(QUEUE, added, { db });
      await commit();
    } finally {
      await rollback();
    }
  }
}

/** Brings a run's changes into the task's repository, and its log among this machine's sessions. */
async function collect(database: Database, { places }: Batch, { start }: Job, id: string): Promise<Ended> {
  const [row] = await database.query<{ ended: Ended | null }>("select ended from snaffle.runs where id = $1", id);
  const { ended } = row ?? {};
  if (!ended) return endedBy("It was started afresh or removed from another machine.", start.commit);
  const { lines, patches, writeBlobs } = await readSteps(database, id);
  const { session_id: session } = ended.record;
  if (/^[\w-]+$/.test(session) && lines.length > 0) {
    writeAtomically((ended.record.session_path = logPath(places.home, session)), `${lines.join("\n")}\n`, 0o600);
    writeBlobs(blobFolder(places.home, session));
  }
  if (!ended.tree) return ended;
  try {
    if ((await start.repository.treeAfter(ended.commit, patches)) === ended.tree) return ended;
    throw new UserError("Its stored changes do not give the files that the worker had.");
  } catch (error) {
    return endedBy(error, ended.commit);
  }
}

export function remoteCrew(
  database: Database,
  batch: Batch,
  { detach, say }: { detach?: boolean; say(text: string): void },
): Crew {
  return {
    forget: async (keys) => void (await database.query(FORGET, batch.name, keys)),
    async work(jobs, { onEnded, onProgress, signal }) {
      await submit(database, batch, jobs);
      const pending = new Map(jobs.map((job) => [job.key, job]));
      const sayWaiting = once(() => say("No worker has taken a task yet. Start some: snaffle worker"));
      const startedAt = steadyNow();
      let stoppedBy: "money" | undefined;

      async function poll(): Promise<void> {
        const runs = await listRuns(database, batch.name);
        onProgress(
          runs.filter(({ state }) => state === "running").length,
          runs.reduce((sum, { spent }) => sum + spent, 0),
        );
        if (steadyNow() - startedAt > 10_000 && runs.every(({ worker }) => !worker)) sayWaiting();
        const known = new Set(runs.map(({ key }) => key));
        for (const key of pending.keys()) if (!known.has(key)) pending.delete(key);
        const over = runs.filter(({ key, state }) => pending.has(key) && state !== "waiting" && state !== "running");
        await inParallel(over, COLLECTED_AT_ONCE, async ({ id, key, state }) => {
          if (signal.aborted) return;
          const job = pending.get(key)!;
          if (state === "unfunded") stoppedBy = "money";
          if (state === "finished" || state === "failed") await onEnded(job, await collect(database, batch, job, id));
          pending.delete(key);
        });
      }

      while (!detach && pending.size > 0 && !signal.aborted) {
        await poll().catch((error: unknown) => (isOutage(error) ? undefined : Promise.reject(error)));
        // A large batch's list costs the database more, so it is read less often.
        if (pending.size > 0) await sleep(Math.max(POLL_MS, jobs.length / 5), undefined, { signal }).catch(() => {});
      }
      return stoppedBy;
    },
  };
}
