// Finds turns, and reads their journals, a killed turn's too.
import { existsSync, rmSync } from "node:fs";
import { UserError } from "../../../base/errors.ts";
import type { Event } from "../../../protocol/events.ts";
import { HEARTBEAT_MS } from "../record/recorder.ts";
import { createSnapshots } from "../record/snapshots.ts";
import { pin } from "../store/git.ts";
import {
  appendLine,
  claimTurn,
  fileOf,
  type Journal,
  lastWrittenAt,
  type Line,
  readJournal,
  readState,
  type Recorded,
  startOf,
  turnsWith,
  versionsIn,
} from "../store/journal.ts";
import { statOf } from "../store/paths.ts";
import { runnerFor, type Surroundings } from "../store/programs.ts";
import type { Store } from "../store/store.ts";
import { type Change, look } from "../store/version.ts";
import { emptyPast, foldPast } from "../turns.ts";

/** The turns of a log that changed files, from event `from` on. A rewound turn's changes may still be on disk. */
export function turnsIn(events: Iterable<Event>, from = 0): string[] {
  const past = emptyPast();
  for (const event of events) foldPast(past, event);
  return [...past.turns].filter(([, { seq }]) => seq >= from).map(([id]) => id);
}

export const isUndone = (store: Store, id: string): boolean => existsSync(fileOf(store, id, "undone"));

/** What has changed since the call began that was running when snaffle was killed. */
async function changesSince(api: Surroundings, store: Store, { id, open }: Journal): Promise<Change[]> {
  const known = open && !open.writes ? readState(store, id) : undefined;
  const snapshots = createSnapshots(api, store, fileOf(store, id, "state"), known ?? new Map());
  if (known) return snapshots.rescan();
  return (open?.writes ?? []).map(({ path, before }) => {
    const after = look(path);
    if (after?.kind === "file") snapshots.keep({ path, before, after });
    return { path, before, after };
  });
}

async function closeKilledTurn(api: Surroundings, store: Store, journal: Journal): Promise<void> {
  const diedBy = lastWrittenAt(store, journal.id) + 2 * HEARTBEAT_MS;
  const found = (await changesSince(api, store, journal)).filter(({ before, after }) => !store.same(before, after));
  const afterKill = new Set(found.map(({ path }) => path).filter((path) => (statOf(path)?.ctimeMs ?? 0) > diedBy));
  const changes = found
    .filter(({ path }) => !afterKill.has(path))
    .map((change): Recorded => ({ ...change, by: "command" }));
  const lines: Line[] = [
    { type: "called", changes },
    { type: "ended", afterKill: [...afterKill] },
  ];
  for (const line of lines) appendLine(fileOf(store, journal.id, "jsonl"), line);
  rmSync(fileOf(store, journal.id, "state"), { force: true });
}

/** Drops what a file tool of another session wrote while one of this turn's commands ran. */
function withoutOthersWrites(store: Store, { id, changes }: Journal): Recorded[] {
  const key = ({ path, after }: Change) => `${path}\0${after?.stamp}`;
  const overlaps = (other: string) =>
    other !== id && startOf(other) <= lastWrittenAt(store, id) && lastWrittenAt(store, other) >= startOf(id);
  const theirs = turnsWith(store, "jsonl")
    .filter(overlaps)
    .flatMap((other) => readJournal(store, other)?.changes ?? []);
  const written = new Set(theirs.filter(({ by }) => by === "tool").map(key));
  return changes.filter((change) => change.by === "tool" || !written.has(key(change)));
}

/** A finished turn's journal, with every borrowed copy fetched, or `undefined` where it has none. */
export async function loadTurn(api: Surroundings, store: Store, id: string): Promise<Journal | undefined> {
  if (!readJournal(store, id)) return undefined;
  const release = await claimTurn(store, id);
  if (!release) throw new UserError("The agent is still working on this turn. Wait for it to end, or interrupt it.");
  try {
    let journal = readJournal(store, id);
    if (journal && !journal.ending) {
      await closeKilledTurn(api, store, journal);
      journal = readJournal(store, id);
    }
    if (!journal) return undefined;
    await pin(store, runnerFor(api), versionsIn(journal.changes));
    return { ...journal, changes: withoutOthersWrites(store, journal) };
  } finally {
    release();
  }
}
