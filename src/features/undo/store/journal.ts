// What each turn changed: a file of JSON lines beside the copies. The session's log holds only the turn's id,
// so another process can undo a turn without writing to that log.
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ifExists, UserError } from "../../../base/errors.ts";
import { writeAtomically } from "../../../base/files.ts";
import { parseJson } from "../../../base/json.ts";
import { type Release, tryLock } from "../../../base/lock.ts";
import type { Store } from "./store.ts";
import type { Change, Folders, Version } from "./version.ts";

export const JOURNAL_FORMAT = 1;

export interface Recorded extends Change {
  /** A file tool's change is certainly the agent's, and one made while a command ran is probably so. */
  by: "tool" | "command";
}

export type Line =
  | { type: "began"; format: number; prompt: string }
  /** Written ahead of a call, so that what it did can be found after a kill. */
  | { type: "calling"; writes?: Change[] }
  | { type: "called"; changes: Recorded[] }
  | { type: "ended"; headMoved?: boolean; uncovered?: string[]; afterKill?: string[] };

export interface Journal {
  id: string;
  prompt: string;
  changes: Recorded[];
  /** The call that was running when the journal stops. */
  open?: Extract<Line, { type: "calling" }>;
  ending?: Extract<Line, { type: "ended" }>;
}

/** An undo's own changes, which a redo takes back. */
export interface Undoing {
  at: number;
  changes: Change[];
}

/** An id begins with the time. */
export const startOf = (id: string): number => parseInt(id);

/**
 * `state` lists every file while commands may run, and `undone` exists while the turn is taken back.
 * That is `stuck` after an undo that the disk did not let finish.
 * `reviewed` has the hunks that the user reverted or brought back between this turn and the next.
 */
const FILES = ["jsonl", "state", "undone", "stuck", "reviewed"] as const;
export const fileOf = (store: Store, id: string, kind: (typeof FILES)[number]): string =>
  join(store.turns, `${id}.${kind}`);

/** The oldest first. */
export function turnsWith(store: Store, kind: (typeof FILES)[number]): string[] {
  const names = ifExists(() => readdirSync(store.turns)) ?? [];
  return names.flatMap((name) => (name.endsWith(`.${kind}`) ? name.slice(0, -kind.length - 1) : [])).sort();
}

export function removeTurn(store: Store, id: string): void {
  for (const kind of [...FILES, "jsonl.lock"]) rmSync(join(store.turns, `${id}.${kind}`), { force: true });
}

/** A running turn holds this lock. */
export const claimTurn = (store: Store, id: string): Promise<Release | undefined> =>
  tryLock(fileOf(store, id, "jsonl"));

export async function isRunning(store: Store, id: string): Promise<boolean> {
  const release = await claimTurn(store, id);
  release?.();
  return !release;
}

export const lastWrittenAt = (store: Store, id: string): number =>
  statSync(fileOf(store, id, "jsonl"), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Each line starts afresh, so a torn one spoils no other. */
export const appendLine = (path: string, line: unknown): void =>
  appendFileSync(path, `\n${JSON.stringify(line)}`, { mode: 0o600 });

function readLines<Value>(path: string): Value[] | undefined {
  return ifExists(() => readFileSync(path, "utf8"))
    ?.split("\n")
    .map((line) => parseJson(line) as Value | undefined)
    .filter((value) => value !== undefined);
}

export function readJournal(store: Store, id: string): Journal | undefined {
  const [first, ...lines] = readLines<Line>(fileOf(store, id, "jsonl")) ?? [];
  if (first?.type !== "began") return undefined;
  if (first.format > JOURNAL_FORMAT)
    throw new UserError("A newer snaffle took these snapshots. Update snaffle to use them.");
  const last = lines.at(-1);
  return {
    id,
    prompt: first.prompt,
    changes: lines.flatMap((line) => (line.type === "called" ? line.changes : [])),
    open: last?.type === "calling" ? last : undefined,
    ending: last?.type === "ended" ? last : undefined,
  };
}

/** A line of a `state` file: the entries of a folder that were set or, without a version, removed. */
export function stateLine(folder: string, entries: Iterable<[name: string, version: Version | undefined]>): string {
  // Rows, because there may be hundreds of thousands.
  const rows = [];
  for (const [name, each] of entries)
    rows.push(each ? [name, each.kind, each.mode, each.stamp, each.copy, each.why, each.racy] : [name]);
  return `\n${JSON.stringify([folder, rows])}`;
}

type Row = [
  name: string,
  kind?: Version["kind"],
  mode?: number,
  stamp?: string,
  copy?: string,
  why?: string,
  racy?: true,
];
type StateLine = [folder: string, rows: Row[]];

const versionIn = ([, kind, mode, stamp, copy, why, racy]: Row): Version | undefined =>
  kind && { kind, mode: mode!, stamp: stamp!, copy: copy ?? undefined, why: why ?? undefined, racy: racy ?? undefined };

/** The entries of a line that removes none. */
export const entriesIn = (line: string): [name: string, version: Version][] =>
  (JSON.parse(line) as StateLine)[1].map((row) => [row[0], versionIn(row)!]);

export function readState(store: Store, id: string): Folders | undefined {
  const lines = readLines<StateLine>(fileOf(store, id, "state"));
  const folders: Folders = new Map();
  for (const [folder, rows] of lines ?? []) {
    const entries = folders.get(folder) ?? new Map<string, Version>();
    folders.set(folder, entries);
    for (const row of rows) {
      const version = versionIn(row);
      if (version) entries.set(row[0], version);
      else entries.delete(row[0]);
    }
  }
  return lines && folders;
}

export const readReviewed = (store: Store, id: string): Change[] =>
  readLines<Change>(fileOf(store, id, "reviewed")) ?? [];

export const readUndoing = (store: Store, id: string, kind: "undone" | "stuck" = "undone"): Undoing | undefined =>
  readLines<Undoing>(fileOf(store, id, kind))?.[0];

export const writeUndoing = (store: Store, id: string, changes: Change[]): void =>
  writeAtomically(fileOf(store, id, "undone"), JSON.stringify({ at: Date.now(), changes }), 0o600);

export const versionsIn = (changes: Change[]): (Version | undefined)[] =>
  changes.flatMap(({ before, after }) => [before, after]);

/**
 * The changes of each path, in order. Those that follow on from each other become one, and those that come to
 * nothing are dropped. So a path has several only where someone else changed it in between.
 */
export function byPath<Each extends Change & { by?: string }>(store: Store, changes: Each[]): Map<string, Each[]> {
  const paths = new Map<string, Each[]>();
  for (const change of changes) {
    const runs = paths.get(change.path) ?? [];
    const last = runs.at(-1);
    const joined =
      last && store.same(last.after, change.before)
        ? { ...change, before: runs.pop()!.before, by: last.by === "command" ? last.by : change.by }
        : change;
    if (!store.same(joined.before, joined.after)) runs.push(joined);
    if (runs.length > 0) paths.set(change.path, runs);
    else paths.delete(change.path);
  }
  return paths;
}
