// The end of a turn's recording.
import { rmSync } from "node:fs";
import { appendLine, byPath, fileOf, type Line, removeTurn, versionsIn } from "../store/journal.ts";
import { shown } from "../store/paths.ts";
import { isOverBudget, prune } from "../store/prune.ts";
import type { Store } from "../store/store.ts";
import { type Change, isFileOrLink } from "../store/version.ts";
import { REGENERATED } from "./coverage.ts";
import type { Snapshots } from "./snapshots.ts";

export const filesChanged = (store: Store, changes: Change[]): string[] =>
  [...byPath(store, changes)]
    .filter(([, runs]) => versionsIn(runs).some(isFileOrLink))
    .map(([path]) => shown(path, store.workspace))
    .sort();

/** Says whether the journal is worth keeping. `snapshots` is given if commands ran. */
export function closeJournal(
  store: Store,
  id: string,
  changes: Change[],
  headMoved: boolean,
  snapshots?: Snapshots,
): boolean {
  if (byPath(store, changes).size === 0 && !headMoved) {
    removeTurn(store, id);
    return false;
  }
  const uncovered = snapshots?.tree.find(({ why }) => why === REGENERATED).map(({ path }) => path);
  appendLine(fileOf(store, id, "jsonl"), { type: "ended", headMoved, uncovered } satisfies Line);
  rmSync(fileOf(store, id, "state"), { force: true });
  return true;
}

export async function keepToBudget(store: Store, budget: number, { survey, tree }: Snapshots): Promise<void> {
  if (!isOverBudget(store, budget)) return;
  await survey();
  // The next turn will want these, even if this one had no need to look for their copies.
  const present = tree.findAll(({ kind }) => kind === "file").map(({ after }) => after.copy ?? after.stamp);
  await prune(store, budget, present);
}
