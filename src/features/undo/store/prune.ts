// Keeps a store within its budget.
import { readText } from "../../../base/files.ts";
import { censusPath } from "./census.ts";
import { filesOf, isRunning, removeTurn, storedTurns } from "./journal.ts";
import { packsIn } from "./packs.ts";
import type { Store } from "./store.ts";

const MOST_TURNS = 300;
/** Pruning goes this far below a limit, so that it is not due again at once. */
const SLACK = 0.8;
/** The census has half of the budget, and its packs hold outdated copies too. What it loses is copied afresh. */
const CENSUS_SHARE = 0.6;

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const packsNamedIn = (paths: string[]) => paths.flatMap((path) => [...packsIn(readText(path) ?? "")]);

/** Running turns stay. Then, as far as there is room, the files as they are now, and turns from the newest back. */
export async function keepToBudget(store: Store, budget: number): Promise<void> {
  const [turns, unwanted] = [storedTurns(store), store.packs.lengths()];
  if (turns.length <= MOST_TURNS && sum([...unwanted.values()]) <= budget) return;
  const running: string[] = [];
  for (const id of turns) if (await isRunning(store, id)) running.push(id);
  let used = 0;

  function keep(packs: string[], share: number): boolean {
    const needed = sum([...new Set(packs)].map((pack) => unwanted.get(pack) ?? 0));
    if (needed > 0 && used + needed > budget * share) return false;
    used += needed;
    for (const pack of packs) unwanted.delete(pack);
    return true;
  }

  for (const id of running) keep(packsNamedIn(filesOf(store, id)), Infinity);
  const censusShare = Math.min(SLACK, CENSUS_SHARE + used / budget);
  for (const pack of packsNamedIn([censusPath(store)])) keep([pack], censusShare);
  let full = false;
  for (const [age, id] of turns.toReversed().entries()) {
    if (running.includes(id)) continue;
    full ||= age >= MOST_TURNS * SLACK || !keep(packsNamedIn(filesOf(store, id)), SLACK);
    if (full) removeTurn(store, id);
  }
  for (const pack of unwanted.keys()) store.packs.remove(pack);
}
