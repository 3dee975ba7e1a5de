// A batch, wherever its tasks run: what is left to do, which attempt to keep, and the branch that it becomes.
import { basename, extname, join, resolve } from "node:path";
import { messageOf, UserError } from "../base/errors.ts";
import { realPath } from "../base/files.ts";
import { tryLock } from "../base/lock.ts";
import { oneLine } from "../base/text.ts";
import { makePrivateFolder } from "../config/places.ts";
import type { Env, Places } from "../plugin/services.ts";
import type { SettingsLayer } from "../plugin/settings.ts";
import type { Outcome } from "../protocol/names.ts";
import { addCost } from "../protocol/parts.ts";
import { findGit } from "./git/git.ts";
import { findStarts, type Start } from "./git/repository.ts";
import { openLedger, type TaskRecord } from "./ledger.ts";
import { type Ended, isUnfinished, type Run } from "./run.ts";
import { keyOf, type Problem, readTasks, refuse, slug, type Task } from "./tasks.ts";

export type Job = Run & { key: string; task: Task; start: Start };

export interface Watcher {
  onEnded(job: Job, ended: Ended): Promise<void>;
  onProgress(running: number, spent: number): void;
  signal: AbortSignal;
}

/** Who does the work: this process, or workers. */
export interface Crew {
  /** Drops what there is of these runs, so that they start afresh. */
  forget(keys: string[]): Promise<void>;
  /** Settles when no job is left that can go on. Says so if the budget stopped some. */
  work(jobs: Job[], watcher: Watcher): Promise<"money" | undefined>;
}

export interface Order {
  settings: SettingsLayer;
  attempts: number;
  /** Tasks that did not end as done start afresh, and so do done ones whose line was edited. */
  retry?: boolean;
}

export const MOST_ATTEMPTS = 16;
/** Attempts with the same words tend to the same answer. */
const WAYS = [
  "Look for the smallest change that is right.",
  "Before you edit, weigh two approaches, and take the less obvious one if it is as sound.",
  "Start from the check or the tests: see how they fail, and work back to the cause.",
];
const BEST_FIRST: Outcome[] = ["done", "blocked", "check_failed", "limit", "error", "interrupted"];

export type Batch = Awaited<ReturnType<typeof openBatch>>;

/** Without `isOurs`, another process is running it, and its ledger is only to be read. */
export async function openBatch(file: string, places: Places, env: Env, given: { name?: string; dollars?: number }) {
  const tasks = readTasks(file, places, process.cwd());
  const label = slug(given.name ?? basename(file, extname(file)));
  // Two files called tasks.jsonl are two batches.
  const name = given.name ? label : `${label}-${keyOf(realPath(resolve(file))).slice(0, 8)}`;
  const folder = join(places.home, "batches", name);
  makePrivateFolder(folder);
  const isOurs = (await tryLock(folder)) !== undefined;
  return {
    isOurs,
    file,
    tasks,
    label,
    name,
    folder,
    places,
    dollars: given.dollars,
    git: findGit(places, env),
    ledger: openLedger(folder),
  };
}

export const runKeys = ({ key }: Task, attempts = MOST_ATTEMPTS): string[] =>
  Array.from({ length: attempts }, (_, index) => `${key}-${index + 1}`);
export const recordOf = ({ ledger }: Batch, { key }: Task): TaskRecord | undefined => ledger.reported.get(key)?.record;

export const isEdited = ({ ledger }: Batch, { key, wording }: Task): boolean =>
  (ledger.asked.get(key)?.wording ?? wording) !== wording;

/** An edit is how one mends a task that failed. It must not make a thousand that are done cost their price again. */
function startsAfresh(batch: Batch, task: Task, retry = false): boolean {
  const [record, edited] = [recordOf(batch, task), isEdited(batch, task)];
  return record?.outcome === "done" ? edited && retry : edited || (retry && record !== undefined);
}

/** The runs that are still to do. `check` throws for a job that cannot run. Every such fault is named by its line. */
export async function planJobs(
  batch: Batch,
  { settings, attempts, retry }: Order,
  check: (job: Job) => Promise<unknown>,
): Promise<Job[]> {
  const startOf = findStarts(batch.git, batch.places);
  const jobs: Job[] = [];
  const problems: Problem[] = [];
  const faults = new Set<string>();
  for (const task of batch.tasks) {
    const record = recordOf(batch, task);
    if (record && !isUnfinished(record) && !startsAfresh(batch, task, retry)) continue;
    const { line, workspace, repo, commit, verify, model } = task;
    const place = [workspace, repo, commit, model].join("\0");
    if (faults.has(place)) continue;
    try {
      const common = {
        task,
        start: await startOf(task),
        settings: { ...settings, ...(verify && { verify }), ...(model && { model }) },
      };
      for (const [index, key] of runKeys(task, attempts).entries())
        jobs.push({
          ...common,
          key,
          prompt: index > 0 ? `${task.prompt}\n\n${WAYS[(index - 1) % WAYS.length]}` : task.prompt,
        });
      await check(jobs.at(-1)!);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.add(place);
      problems.push([line, messageOf(error)]);
    }
  }
  refuse(batch.file, problems);
  return jobs;
}

/** A check that was green to begin with must not make doing nothing the winner, nor should bending the tests pay. */
function best(all: Ended[]): Ended {
  const rank = ({ record, tree, lines }: Ended) => [
    BEST_FIRST.indexOf(record.outcome),
    Number(!tree),
    Number(Boolean(record.check?.tests_changed.length)),
    lines,
  ];
  return all.toSorted(
    (a, b) =>
      rank(a)
        .map((each, index) => each - rank(b)[index]!)
        .find(Boolean) ?? 0,
  )[0]!;
}

async function conclude({ label }: Batch, { task, start: { repository } }: Job, all: Ended[]): Promise<TaskRecord> {
  const { record, commit, tree } = best(all);
  const result: TaskRecord = { id: task.id, branch: null, ...record, repository: repository.folder, base: commit };
  if (all.length > 1) {
    result.attempts = all.map(({ record: { outcome, total_cost_usd, session_id }, lines }) => ({
      outcome,
      lines,
      total_cost_usd,
      session_id,
    }));
    result.total_cost_usd = all.map((each) => each.record.total_cost_usd).reduce(addCost);
  }
  if (!tree || isUnfinished(record)) return result;
  const message = `${oneLine(`${task.id}: ${task.prompt}`, 72)}\n\n${record.result}\n\nOutcome: ${record.outcome}\n`;
  return repository.addBranch(`snaffle/${label}/${slug(task.id)}`, commit, tree, message).then(
    (branch) => ({ ...result, branch }),
    (error: unknown) => ({
      ...result,
      outcome: "error",
      is_error: true,
      reason: `Its branch could not be made. ${messageOf(error)}`,
    }),
  );
}

export async function runBatch(
  batch: Batch,
  jobs: Job[],
  { attempts, retry }: Order,
  crew: Crew,
  watcher: Omit<Watcher, "onEnded"> & { onRecord(record: TaskRecord): void },
) {
  const { ledger } = batch;
  const tasks = [...new Set(jobs.map(({ task }) => task))];
  const again = tasks.filter((task) => startsAfresh(batch, task, retry));
  await crew.forget(again.flatMap((task) => runKeys(task)));
  for (const task of again) ledger.record({ type: "dropped", task: task.key, runs: runKeys(task) });
  for (const { key, wording } of tasks)
    if (ledger.asked.get(key)?.wording !== wording) ledger.record({ type: "asked", task: key, wording });

  const gathered = new Map<Task, Map<string, Ended>>();
  async function onEnded(job: Job, ended: Ended): Promise<void> {
    const { task } = job;
    if (ended.record.outcome === "interrupted") return;
    const mine = gathered.get(task) ?? new Map<string, Ended>();
    gathered.set(task, mine.set(job.key, ended));
    if (mine.size < attempts) return;
    gathered.delete(task);
    const record = await conclude(
      batch,
      job,
      runKeys(task, attempts).map((key) => mine.get(key)!),
    );
    ledger.record({ type: "reported", task: task.key, record });
    watcher.onRecord(record);
  }
  return crew.work(jobs, { ...watcher, onEnded }).finally(ledger.sync);
}
