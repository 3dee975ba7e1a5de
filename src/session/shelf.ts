// The sessions folder: finding, listing, forking and removing logs.
import { cpSync, existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ifExists, UserError } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { randomId, shortHash } from "../base/ids.ts";
import { type Release, tryLock } from "../base/lock.ts";
import { oneLine } from "../base/text.ts";
import { ProtocolError } from "../protocol/errors.ts";
import type { Event } from "../protocol/events.ts";
import type { SessionSummary } from "../protocol/methods.ts";
import { textOf } from "../protocol/parts.ts";
import { parseEvents } from "./events.ts";
import type { Header } from "./session.ts";
import { readLines } from "./store.ts";

const LOG = ".jsonl";

export const folderIn = (home: string): string => join(home, "sessions");
export const logPath = (home: string, id: string): string => join(home, "sessions", id + LOG);
export const blobFolder = (home: string, id: string): string => join(folderIn(home), id);
/** A given name is in the log too. This copy spares a listing from reading every log to its end. */
const titlePath = (home: string, id: string) => join(blobFolder(home, id), "title");

/** An id ends in a hash of its workspace, so that finding a folder's sessions opens no other log. */
export const endingOf = (workspace?: string): string => (workspace ? `-${shortHash(workspace)}` : "");
export const newSessionId = (workspace: string): string => randomId() + endingOf(workspace);

export const readEvents = (home: string, id: string): Generator<Event> =>
  parseEvents(readLines(logPath(home, id)), logPath(home, id));

export function storedIds(home: string): string[] {
  const names = ifExists(() => readdirSync(folderIn(home))) ?? [];
  return names.filter((name) => name.endsWith(LOG)).map((name) => name.slice(0, -LOG.length));
}

/** Sessions in which someone has said something, the latest first. Each log is opened only once it is reached. */
export function listSessions(home: string, workspace?: string, wanted = (_id: string) => true) {
  const ending = endingOf(workspace);
  const ids = storedIds(home).filter((id) => id.endsWith(ending) && wanted(id));
  return summariesOf(home, ids, workspace);
}

export function* summariesOf(home: string, ids: string[], workspace?: string): Generator<SessionSummary> {
  const stored = ids
    .map((id) => ({ id, updatedAt: statSync(logPath(home, id), { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.updatedAt - a.updatedAt);
  for (const { id, updatedAt } of stored) {
    const summary = summarise(home, id, Math.round(updatedAt));
    // The hash can be another folder's too. A log that cannot be read names none.
    if (summary && (!workspace || [workspace, ""].includes(summary.workspace))) yield summary;
  }
}

function summarise(home: string, id: string, updatedAt: number): SessionSummary | undefined {
  let summary: SessionSummary = {
    id,
    title: "",
    workspace: "",
    path: logPath(home, id),
    createdAt: updatedAt,
    updatedAt,
  };
  try {
    for (const event of readEvents(home, id)) {
      if (event.type === "session.created")
        summary = {
          ...summary,
          workspace: event.workspace,
          createdAt: event.at,
          forkOf: event.forkOf,
          parent: event.parent,
        };
      if (event.type !== "input.queued") continue;
      const [given] = readLines(titlePath(home, id));
      return { ...summary, title: oneLine(given ?? textOf(event.parts), 100) };
    }
  } catch (error) {
    // One bad log must not hide the others. Opening it tells the rest.
    if (error instanceof UserError) return { ...summary, title: "(cannot be read)" };
    throw error;
  }
}

export const saveTitle = (home: string, id: string, title: string): void =>
  writeAtomically(titlePath(home, id), `${oneLine(title)}\n`, 0o600);

/** The id that `wanted` stands for: `latest` in this workspace, an id, or the start of just one. */
export function findSession(home: string, workspace: string, wanted: string): string {
  if (wanted === "latest") {
    for (const { id, parent } of listSessions(home, workspace)) if (!parent) return id;
    throw new ProtocolError(
      "noSuchSession",
      `There is no earlier session in ${workspace}. \`snaffle sessions list --all\` shows those of other folders.`,
    );
  }
  if (/^[\w-]+$/.test(wanted) && existsSync(logPath(home, wanted))) return wanted;
  const matches = storedIds(home).filter((id) => wanted && id.startsWith(wanted));
  if (matches.length === 1) return matches[0]!;
  const problem =
    matches.length === 0 ? `There is no session "${wanted}"` : `${matches.length} sessions start with "${wanted}"`;
  throw new ProtocolError("noSuchSession", `${problem}. \`snaffle sessions list --all\` shows their ids.`);
}

export function readHeader(home: string, id: string): Header {
  const [first] = readEvents(home, id);
  if (first?.type === "session.created") return first;
  throw new UserError(
    `${logPath(home, id)} does not begin as a session's log does. Remove it with \`snaffle sessions remove ${id}\`.`,
  );
}

/** Copies a session, which may be running, and gives the copy's id. */
export function forkSession(home: string, id: string): string {
  const header = readHeader(home, id);
  const copy = newSessionId(header.workspace);
  const [, ...rest] = readLines(logPath(home, id));
  const first = JSON.stringify({ ...header, at: Date.now(), id: copy, forkOf: id, parent: undefined });
  ifExists(() => cpSync(blobFolder(home, id), blobFolder(home, copy), { recursive: true }));
  writeAtomically(logPath(home, copy), `${[first, ...rest].join("\n")}\n`, 0o600);
  return copy;
}

/** Makes this process the session's one writer, unless another is. */
export const claimSession = (home: string, id: string): Promise<Release | undefined> => tryLock(logPath(home, id));

export async function removeSession(home: string, id: string): Promise<void> {
  const release = await claimSession(home, id);
  if (!release) throw new ProtocolError("busy", `Session ${id} is open in another snaffle. End that one first.`);
  for (const path of [logPath(home, id), blobFolder(home, id), `${logPath(home, id)}.lock`])
    rmSync(path, { recursive: true, force: true });
  release();
}
