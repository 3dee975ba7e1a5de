// What each turn changed: a file of JSON lines beside the copies. The session's log holds only the turn's id,
// so another process can undo a turn without writing to that log.
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { ifExists, UserError } from "../../../base/errors.ts";
import { writeAtomically } from "../../../base/files.ts";
import { parseJson } from "../../../base/json.ts";
import { type Release, tryLock } from "../../../base/lock.ts";
import type { Census } from "./census.ts";
import { pin } from "./git.ts";
import type { Run } from "./programs.ts";
import type { Store } from "./store.ts";
import type { Change, Version } from "./version.ts";

export const JOURNAL_FORMAT = 2;

export interface Recorded extends Change {
  /** A file tool's change is certainly the agent's, and one made while a command ran is probably so. */
  by: "tool" | "command";
}

export type Line =
  | { type: "began"; format: number; prompt: string }
  /** Written ahead of a call, so that what it did can be found after a kill. */
  | { type: "calling"; writes?: Change[] }
  | { type: "called"; changes: Recorded[] }
  | { type: "pinned"; copies: [borrowed: string, own: string][] }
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
 * While commands may run, `state` has the turn's census and then each change since, whoever made it.
 * `undone` exists while the turn is taken back.
 * That is `stuck` after an undo that the disk did not let finish.
 * `reviewed` has the hunks that the user reverted or brought back between this turn and the next.
 */
const FILES = ["jsonl", "state", "undone", "stuck", "reviewed"] as const;
export const fileOf = (store: Store, id: string, kind: (typeof FILES)[number]): string =>
  join(store.turns, `${id}.${kind}`);

export const filesOf = (store: Store, id: string): string[] => FILES.map((kind) => fileOf(store, id, kind));

/** The oldest first. */
export function storedTurns(store: Store): string[] {
  const names = ifExists(() => readdirSync(store.turns)) ?? [];
  return names.flatMap((name) => (name.endsWith(".jsonl") ? basename(name, ".jsonl") : [])).sort();
}

export function removeTurn(store: Store, id: string): void {
  for (const path of [...filesOf(store, id), `${fileOf(store, id, "jsonl")}.lock`]) rmSync(path, { force: true });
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
  if (first?.type !== "began" || first.format < JOURNAL_FORMAT) return undefined;
  if (first.format > JOURNAL_FORMAT)
    throw new UserError("A newer snaffle took these snapshots. Update snaffle to use them.");
  const changes = lines.flatMap((line) => (line.type === "called" ? line.changes : []));
  for (const line of lines) if (line.type === "pinned") useOwnCopies(changes, line.copies);
  const last = lines.findLast(({ type }) => type !== "pinned");
  return {
    id,
    prompt: first.prompt,
    changes,
    open: last?.type === "calling" ? last : undefined,
    ending: last?.type === "ended" ? last : undefined,
  };
}

function useOwnCopies(changes: Change[], copies: [borrowed: string, own: string][]): void {
  const own = new Map(copies);
  for (const version of versionsIn(changes)) if (version?.copy) version.copy = own.get(version.copy) ?? version.copy;
}

/** Gives a turn's changes copies of the store's own in place of borrowed ones, up to `room` bytes. */
export async function pinTurn(store: Store, run: Run, id: string, changes: Change[], room = Infinity): Promise<void> {
  const copies = await pin(store, run, versionsIn(changes), room);
  if (copies.length === 0) return;
  appendLine(fileOf(store, id, "jsonl"), { type: "pinned", copies } satisfies Line);
  useOwnCopies(changes, copies);
}

/** The journal's last line. A turn that has one needs no state. */
export function endTurn(store: Store, id: string, ending: Omit<NonNullable<Journal["ending"]>, "type">): void {
  appendLine(fileOf(store, id, "jsonl"), { type: "ended", ...ending } satisfies Line);
  rmSync(fileOf(store, id, "state"), { force: true });
}

export function readState(store: Store, id: string): { census: Census; changes: Change[] } | undefined {
  const [census, ...changes] = readLines<Census | Change[]>(fileOf(store, id, "state")) ?? [];
  return census && "folders" in census ? { census, changes: (changes as Change[][]).flat() } : undefined;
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
