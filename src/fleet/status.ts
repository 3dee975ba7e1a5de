// How each task stands, by this machine's ledger and, with workers, by the database.
import { type Batch, recordOf, runKeys } from "./batch.ts";
import type { RunRow } from "./postgres/queue.ts";
import type { Standing } from "./progress.ts";
import { isUnfinished } from "./run.ts";

/** Of a task's attempts, the one that comes first here speaks for it. `finished` is one whose result nobody has collected. */
const STATES: RunRow["state"][] = ["running", "waiting", "unfunded", "cancelled", "finished", "failed"];

export function standingsOf(batch: Batch, runs: RunRow[] = []): Standing[] {
  const byKey = new Map(runs.map((run) => [run.key, run]));
  return batch.tasks.map((task) => {
    const [{ id }, record, keys] = [task, recordOf(batch, task), runKeys(task)];
    const [run] = keys
      .flatMap((key) => byKey.get(key) ?? [])
      .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
    const isRequeued = record && isUnfinished(record) && run && run.state !== "failed" && run.state !== "finished";
    if (record && !isRequeued) return { id, state: record.outcome, record };
    if (run) return { id, state: run.state, worker: run.worker ?? undefined };
    const hasStarted = keys.some((key) => batch.ledger.started.has(key));
    return { id, state: !hasStarted ? "waiting" : batch.isOurs ? "interrupted" : "running" };
  });
}
