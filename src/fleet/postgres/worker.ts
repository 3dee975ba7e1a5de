// A worker: it takes runs from the queue, and saves each step so that any other can go on from there.
import { setMaxListeners } from "node:events";
import { rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job, JobWithMetadata } from "pg-boss";
import { messageOf, UserError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import type { Claim } from "../../host/claim.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import type { Places } from "../../plugin/services.ts";
import type { SettingsLayer } from "../../plugin/settings.ts";
import { LOG_VERSION } from "../../protocol/names.ts";
import type { Header } from "../../session/session.ts";
import { blobFolder, newSessionId } from "../../session/shelf.ts";
import { type Checkout, openCheckouts } from "../git/checkouts.ts";
import { findGit } from "../git/git.ts";
import { findStarts } from "../git/repository.ts";
import { type Ended, endedBy, folderOf, ranOutOfMoney, runTask, type Setting } from "../run.ts";
import { type Database, GIVEN_UP, HEARTBEAT_SECONDS, QUEUE } from "./database.ts";
import { stopFunding } from "./queue.ts";
import { type Held, holdRun, Superseded } from "./store.ts";

export interface WorkerOptions {
  places: Places;
  host: Setting["host"];
  /** From the worker's own flags. */
  settings: SettingsLayer;
  slots: number;
  say(text: string): void;
}

const ERRORS_BEFORE_REST = 3;
const REST_MS = 30_000;

/** A task chooses its work. It cannot loosen a rule or name an endpoint, so it cannot get at the worker's keys. */
const OF_THE_TASK = ["model", "thinking", "profile", "bare", "append_system_prompt", "verify", "max_turns", "timeout"];

function settingsFor(own: SettingsLayer, task: SettingsLayer): SettingsLayer {
  const deny = [...(own.permissions?.deny ?? []), ...(task.permissions?.deny ?? [])];
  return {
    ...own,
    ...Object.fromEntries(Object.entries(task).filter(([key]) => OF_THE_TASK.includes(key))),
    ...(task.permission === "strict" && { permission: "strict" }),
    permissions: { ...own.permissions, deny },
  };
}

/** Saves before each request, and before each call that can act, so that a takeover never makes such a call twice. */
function saving(save: (hasActed: boolean) => Promise<void>): Plugin {
  let hasActed = false;
  function flush(): Promise<void> {
    const saved = save(hasActed);
    hasActed = false;
    return saved;
  }
  return {
    name: "worker",
    setup(api) {
      api.on("beforeStep", flush);
      api.on("aroundTool", async ({ effects }, next) => {
        if (effects.length > 0 && effects.every(({ kind }) => kind === "read")) return next();
        await flush();
        return next().finally(() => (hasActed = true));
      });
    },
  };
}

export async function startWorker(database: Database, { places, host, settings, slots, say }: WorkerOptions) {
  const { boss, query } = database;
  const name = `${hostname()}:${process.pid}`;
  const git = findGit(places, host.env);
  const startOf = findStarts(git, places);
  const checkouts = await openCheckouts(git, join(places.home, "checkouts"));
  const pauses = new Map<string, number>();
  const stops = new Set<AbortController>();
  const draining = new AbortController();
  setMaxListeners(0, draining.signal);
  let [isHandingOver, errorsInRow] = [false, 0];

  async function runIn(checkout: Checkout, run: Held, signal: AbortSignal): Promise<Ended> {
    const workspace = folderOf(checkout);
    const id = (parseJson(run.earlier.lines[0] ?? "") as Header | undefined)?.id ?? newSessionId(workspace);
    if (!/^[\w-]+$/.test(id)) throw new UserError("Its stored log is damaged.");
    const header: Header = { type: "session.created", version: LOG_VERSION, id, workspace };
    const claim: Claim = { header, store: run.store, warnings: [], release() {} };
    const blobs = blobFolder(places.home, id);
    run.earlier.writeBlobs(blobs);
    const save = (hasActed: boolean) =>
      run.save(blobs, async () => (hasActed ? checkout.look().then(checkout.patch) : ""));
    const task = { prompt: run.spec.prompt, settings: settingsFor(settings, run.spec.settings) };
    const ended = await runTask(task, { host, claim, checkout, shares: run.shares, plugins: [saving(save)], signal });
    const isCutOff = ended.record.outcome === "interrupted" && !ranOutOfMoney(ended);
    await run.save(blobs, checkout.patch, isCutOff ? undefined : ended);
    await rm(blobs, { recursive: true, force: true });
    // Failing the job is what hands it to another worker.
    if (isCutOff) throw new UserError("It was handed over.");
    return ended;
  }

  async function work(job: Job): Promise<void> {
    const run = await holdRun(database, job, name, pauses);
    if (!run) return;
    const { repo, prefix, id } = run.spec;
    const tell = (text: string) => say(`${run.batch} ${oneLine(id, 40)}: ${text}`);
    tell(run.earlier.count > 0 ? "taken over" : "started");
    const stop = new AbortController();
    job.signal.addEventListener("abort", () => stop.abort());
    stops.add(stop);
    if (isHandingOver) stop.abort();
    try {
      const checkout = await checkouts.take(
        `run-${run.id}`,
        { ...(await startOf({ repo, commit: run.base })), prefix },
        run.earlier.patches,
      );
      const ended = await runIn(checkout, run, stop.signal).finally(checkout.release);
      if (ranOutOfMoney(ended)) await stopFunding(database, run.batch);
      tell([ended.record.outcome, ended.record.reason].filter(Boolean).join(". "));
      // With a bad key, this worker would fail the whole queue before the others had finished a task.
      errorsInRow = ended.record.outcome === "error" ? errorsInRow + 1 : 0;
      if (errorsInRow >= ERRORS_BEFORE_REST) {
        say(`warning: ${errorsInRow} tasks in a row ended in an error, so this slot rests for ${REST_MS / 1000} s.`);
        await sleep(REST_MS, undefined, { signal: draining.signal }).catch(() => {});
      }
    } catch (error) {
      tell(`let go. ${messageOf(error)}`);
      if (!(error instanceof Superseded)) throw error;
    } finally {
      stops.delete(stop);
    }
  }

  async function giveUp({ data, sourceOutput }: JobWithMetadata<{ job: string }>): Promise<void> {
    const fault = sourceOutput as { message?: string; value?: { message?: string } } | null;
    const ended = endedBy(`No worker could finish it. The last fault: ${fault?.message ?? fault?.value?.message}`, "");
    await query(
      "update snaffle.runs set state = 'failed', ended = $2 where job = $1 and state in ('waiting', 'running')",
      data.job,
      JSON.stringify(ended),
    );
  }

  const pace = { localConcurrency: slots, pollingIntervalSeconds: 1, heartbeatRefreshSeconds: HEARTBEAT_SECONDS / 4 };
  await boss.work<object>(QUEUE, pace, ([job]) => work(job!));
  await boss.work(GIVEN_UP, { includeMetadata: true }, ([job]) => giveUp(job as JobWithMetadata<{ job: string }>));

  return {
    name,
    /** Takes no more tasks, and settles when those in hand have ended. */
    drain: () => (draining.abort(), boss.offWork(QUEUE, { wait: true }).finally(checkouts.close)),
    /** Stops the tasks in hand where they are, for other workers to go on with. */
    handOver(): void {
      isHandingOver = true;
      for (const stop of stops) stop.abort();
    },
  };
}
