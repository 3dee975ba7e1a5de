// Finds turns, and reads their journals, a killed turn's too.
import { existsSync } from "node:fs";
import { attempt } from "../../../base/attempt.ts";
import { UserError } from "../../../base/errors.ts";
import type { Event } from "../../../protocol/events.ts";
import { HEARTBEAT_MS } from "../record/recorder.ts";
import { createSnapshots } from "../record/snapshots.ts";
import { restoreTree } from "../record/tree.ts";
import {
  appendLine,
  claimTurn,
  endTurn,
  fileOf,
  type Journal,
  lastWrittenAt,
  type Line,
  pinTurn,
  readJournal,
  readState,
  type Recorded,
  startOf,
  storedTurns,
} from "../store/journal.ts";
import { statOf } from "../store/paths.ts";
import { runnerFor, type Surroundings } from "../store/programs.ts";
import type { Store } from "../store/store.ts";
import { type Change } from "../store/version.ts";
import { emptyPast, foldPast } from "../turns.ts";

/** The turns of a log that changed files, from event `from` on. A rewound turn's changes may still be on disk. */
export function turnsIn(events: Iterable<Event>, from = 0): string[] {
  const past = emptyPast();
  for (const event of events) foldPast(past, event);
  return [...past.turns].filter(([, { seq }]) => seq >= from).map(([id]) => id);
}

export const isUndone = (store: Store, id: string): boolean => existsSync(fileOf(store, id, "undone"));

/** What has changed since the call began that was running when snaffle was killed, if that can still be known. */
async function changesSince(api: Surroundings, store: Store, { id, open }: Journal): Promise<Change[] | undefined> {
  if (!open) return [];
  if (open.writes) {
    const { capture } = createSnapshots(api, store, new Map());
    return open.writes.map(({ path, before }) => ({ path, before, after: capture(path) }));
  }
  const state = readState(store, id);
  const tree = state && attempt(() => restoreTree(store, state.census, state.changes));
  return tree && createSnapshots(api, store, tree).rescan();
}

/** Gives the journal as it then is. */
async function closeKilledTurn(api: Surroundings, store: Store, journal: Journal): Promise<Journal | undefined> {
  const diedBy = lastWrittenAt(store, journal.id) + 2 * HEARTBEAT_MS;
  const found = (await changesSince(api, store, journal))?.filter(({ before, after }) => !store.same(before, after));
  if (!found) return undefined;
  const afterKill = new Set(found.map(({ path }) => path).filter((path) => (statOf(path)?.ctimeMs ?? 0) > diedBy));
  const changes = found
    .filter(({ path }) => !afterKill.has(path))
    .map((change): Recorded => ({ ...change, by: "command" }));
  appendLine(fileOf(store, journal.id, "jsonl"), { type: "called", changes } satisfies Line);
  endTurn(store, journal.id, { afterKill: [...afterKill] });
  return readJournal(store, journal.id);
}

/** Drops what a file tool of another session wrote while one of this turn's commands ran. */
function withoutOthersWrites(store: Store, { id, changes }: Journal): Recorded[] {
  const key = ({ path, after }: Change) => `${path}\0${after?.stamp}`;
  const overlaps = (other: string) =>
    other !== id && startOf(other) <= lastWrittenAt(store, id) && lastWrittenAt(store, other) >= startOf(id);
  const theirs = storedTurns(store)
    .filter(overlaps)
    .flatMap((other) => readJournal(store, other)?.changes ?? []);
  const written = new Set(theirs.filter(({ by }) => by === "tool").map(key));
  return changes.filter((change) => change.by === "tool" || !written.has(key(change)));
}

/** A finished turn's journal, with every borrowed copy fetched, or `undefined` where it has none. */
export async function loadTurn(api: Surroundings, store: Store, id: string): Promise<Journal | undefined> {
  if (!existsSync(fileOf(store, id, "jsonl"))) return undefined;
  const release = await claimTurn(store, id);
  if (!release) throw new UserError("The agent is still working on this turn. Wait for it to end, or interrupt it.");
  try {
    const written = readJournal(store, id);
    const journal = written && !written.ending ? await closeKilledTurn(api, store, written) : written;
    if (!journal) return undefined;
    await pinTurn(store, runnerFor(api), id, journal.changes);
    return { ...journal, changes: withoutOthersWrites(store, journal) };
  } finally {
    release();
  }
}
