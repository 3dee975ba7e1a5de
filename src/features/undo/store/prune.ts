// Keeps a store within its budget.
import { readdirSync, rmSync } from "node:fs";
import {
  isRunning,
  readJournal,
  readReviewed,
  readState,
  readUndoing,
  removeTurn,
  turnsWith,
  versionsIn,
} from "./journal.ts";
import { roomFor, type Store } from "./store.ts";
import type { Version } from "./version.ts";

const MOST_TURNS = 300;
/** Pruning goes this far below a limit, so that it is not due again at once. */
const SLACK = 0.8;

const copiesOf = (versions: (Version | undefined)[]) => versions.flatMap((version) => version?.copy ?? []);

function copiesUsedBy(store: Store, id: string): string[] {
  const journal = readJournal(store, id);
  const changes = [
    journal?.changes,
    journal?.open?.writes,
    readUndoing(store, id)?.changes,
    readUndoing(store, id, "stuck")?.changes,
    readReviewed(store, id),
  ].flatMap((each) => each ?? []);
  const state = [...(readState(store, id)?.values() ?? [])].flatMap((entries) => [...entries.values()]);
  return copiesOf([...versionsIn(changes), ...state]);
}

export const isOverBudget = (store: Store, budget: number): boolean =>
  turnsWith(store, "jsonl").length > MOST_TURNS ||
  readdirSync(store.copies).reduce((sum, copy) => sum + roomFor(copy), 0) > budget;

/** Running turns stay. Then, as far as there is room, the files as they are now, and turns from the newest back. */
export async function prune(store: Store, budget: number, present: string[]): Promise<void> {
  const running: string[] = [];
  for (const id of turnsWith(store, "jsonl")) if (await isRunning(store, id)) running.push(id);
  const stored = new Set(readdirSync(store.copies));
  const kept = new Set<string>();
  let room = budget * SLACK;

  function keep(copies: string[], always: boolean): boolean {
    const more = [...new Set(copies)].filter((copy) => stored.has(copy) && !kept.has(copy));
    const needed = more.reduce((sum, copy) => sum + roomFor(copy), 0);
    if (needed > room && !always) return false;
    room -= needed;
    for (const copy of more) kept.add(copy);
    return true;
  }

  for (const id of running) keep(copiesUsedBy(store, id), true);
  for (const copy of present) keep([copy], false);
  let full = false;
  for (const [age, id] of turnsWith(store, "jsonl").reverse().entries()) {
    if (running.includes(id)) continue;
    full ||= age >= MOST_TURNS * SLACK || !keep(copiesUsedBy(store, id), false);
    if (full) removeTurn(store, id);
  }
  for (const copy of stored) if (!kept.has(copy)) rmSync(store.pathOf(copy), { force: true });
}
