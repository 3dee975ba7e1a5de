// A run's log, changes and pictures in PostgreSQL. Each write names the delivery of the job that it belongs to, and
// is refused once a later delivery has the run. So a worker that comes back cannot write.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "pg-boss";
import { ifExists, UserError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import type { SettingsLayer } from "../../plugin/settings.ts";
import type { LogStore } from "../../session/store.ts";
import { type Ended, ranOutOfMoney } from "../run.ts";
import { batchBudget, LONGEST_PAUSE_MS, pause, type Shares } from "../shares.ts";
import { type Database, isOutage } from "./database.ts";

export interface Spec {
  id: string;
  prompt: string;
  repo: string;
  prefix: string;
  settings: SettingsLayer;
}

export class Superseded extends UserError {}

const RECONNECT_MS = 500;
/** Those that the log refers to. The rest of the folder is long output, which a command can make again. */
const BLOB = /^[\da-f]{32}\.\w+$/;

const CLAIM = `
  update snaffle.runs set state = 'running', delivery = $2, worker = $3 from snaffle.batches
  where job = $1 and delivery <= $2 and state in ('waiting', 'running') and name = batch
  returning id, batch, spec, base, budget, batches.spent`;

/** One statement, so a step is there whole or not at all. Sent twice, it counts once. A pause that is too long is from a clock that was set back. */
const SAVE = `
  with held as (
    select id, batch from snaffle.runs where job = $1 and delivery = $2 and state = 'running' for no key update),
  added as (
    insert into snaffle.steps select id, $3, $4, $5, $6 from held on conflict do nothing returning run),
  noted as (
    update snaffle.runs set spent = spent + $7, state = $8, ended = $9 from added
    where id = run and ($7::float8 > 0 or $8::text <> 'running')),
  charged as (
    update snaffle.batches set spent = spent + $7 from held, added
    where name = batch and budget is not null and $7 > 0 returning spent)
  select coalesce((select spent from charged), spent) as spent,
    (select json_object_agg(model, extract(epoch from until - now()) * 1000) from snaffle.pauses
      where until between now() and now() + interval '${LONGEST_PAUSE_MS} ms') as pauses
  from held join snaffle.batches on name = batch`;

const PAUSE = `
  insert into snaffle.pauses values ($1, now() + $2::float8 * interval '1 ms')
  on conflict (model) do update set until = greatest(pauses.until, excluded.until)`;

/** All that was saved of a run. */
export async function readSteps({ query }: Database, run: string) {
  const steps = await query<{ log: string; patch: Buffer; blobs: Record<string, string> }>(
    "select log, patch, blobs from snaffle.steps where run = $1 order by number",
    run,
  );
  const blobs = steps.flatMap((step) => Object.entries(step.blobs));
  return {
    count: steps.length,
    lines: steps.flatMap(({ log }) => log.split("\n").filter(Boolean)),
    patches: steps.map(({ patch }) => patch.toString("latin1")).filter(Boolean),
    blobNames: new Set(blobs.map(([name]) => name)),
    writeBlobs(folder: string): void {
      for (const [name, base64] of blobs)
        writeAtomically(join(folder, basename(name)), Buffer.from(base64, "base64"), 0o600);
    },
  };
}

export type Held = NonNullable<Awaited<ReturnType<typeof holdRun>>>;

/** Makes this delivery the run's one writer. Gives nothing if the run has ended or was cancelled. */
export async function holdRun(database: Database, job: Job, worker: string, pauses: Shares["pauses"]) {
  const { query } = database;
  type Row = { id: string; batch: string; spec: Spec; base: string; budget: number | null; spent: number };
  const [run] = await query<Row>(CLAIM, job.id, job.retryCount, worker);
  if (!run) return undefined;
  const earlier = await readSteps(database, run.id);
  const { lines, blobNames } = earlier;
  let [number, savedLines, unsavedDollars, spentByAll] = [earlier.count, lines.length, 0, run.spent];
  let line = Promise.resolve();

  const store: LogStore = { read: () => lines, append: (text) => void lines.push(text), close: async () => {} };
  const shares: Shares = {
    budget: run.budget === null ? undefined : batchBudget(run.budget, run.spent),
    charge: (dollars) => void (unsavedDollars += dollars),
    pauses,
    // Should this fail, other workers meet the limit themselves.
    onPause: (model, ms) => void query(PAUSE, model, ms).catch(() => {}),
  };

  /** Sits out a restart of the database, which costs less than having the task taken over. */
  async function send(
    values: unknown[],
  ): Promise<{ spent: number; pauses: Record<string, number> | null } | undefined> {
    for (;;) {
      try {
        return (await query<never>(SAVE, job.id, job.retryCount, ...values))[0];
      } catch (error) {
        if (!isOutage(error)) throw error;
        await sleep(RECONNECT_MS, undefined, { signal: job.signal });
      }
    }
  }

  async function write(blobFolder: string, makePatch: () => Promise<string>, ended?: Ended): Promise<void> {
    // The log first: the files may then be ahead of what it says, and never behind.
    const [log, dollars] = [lines.slice(savedLines), unsavedDollars];
    const patch = Buffer.from(await makePatch(), "latin1");
    const names = (ifExists(() => readdirSync(blobFolder)) ?? []).filter(
      (name) => BLOB.test(name) && !blobNames.has(name),
    );
    const blobs = Object.fromEntries(names.map((name) => [name, readFileSync(join(blobFolder, name), "base64")]));
    const state = !ended
      ? "running"
      : ranOutOfMoney(ended)
        ? "unfunded"
        : ended.record.outcome === "error"
          ? "failed"
          : "finished";
    const news = await send([
      ++number,
      log.join("\n"),
      patch,
      JSON.stringify(blobs),
      dollars,
      state,
      ended ? JSON.stringify(ended) : null,
    ]);
    if (!news) throw new Superseded("It was cancelled, or another worker has it now.");
    for (const name of names) blobNames.add(name);
    savedLines += log.length;
    unsavedDollars -= dollars;
    if (shares.budget) shares.budget.used.dollars += news.spent - spentByAll - dollars;
    spentByAll = news.spent;
    for (const [model, ms] of Object.entries(news.pauses ?? {})) pause(pauses, model, ms);
  }

  return {
    ...run,
    earlier,
    store,
    shares,
    /** Saves go one at a time. After one has failed so do all, since a later patch would lack its base. */
    save: (...given: Parameters<typeof write>) => (line = line.then(() => write(...given))),
  };
}
