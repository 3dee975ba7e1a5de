// Becoming the one writer of a log.
import { existsSync } from "node:fs";
import type { Release } from "../base/lock.ts";
import type { Places } from "../plugin/services.ts";
import { ProtocolError } from "../protocol/errors.ts";
import { LOG_VERSION } from "../protocol/names.ts";
import type { Header } from "../session/session.ts";
import { claimSession, forkSession, logPath, readHeader } from "../session/shelf.ts";
import type { LogStore } from "../session/store.ts";

export interface Claim {
  header: Header;
  /** For a new session: settles once it has its lock. */
  locked?: Promise<unknown>;
  /** Where the log is kept, if not in a file. */
  store?: LogStore;
  release: Release;
  warnings: string[];
}

/** Claims the session `id`, which is a new one if it has no log. Where another process has it, `whenBusy` says what to do. */
export async function claimLog(places: Places, id: string, whenBusy: "fork" | "refuse"): Promise<Claim> {
  const { home, workspace } = places;
  if (!existsSync(logPath(home, id))) {
    // Taking a lock costs 3 ms the first time, so a new session takes its own once the first request is on its way.
    const locked = new Promise(setImmediate).then(() => claimSession(home, id));
    const header: Header = { type: "session.created", version: LOG_VERSION, id, workspace };
    return { header, locked, release: () => void locked.then((release) => release?.()), warnings: [] };
  }
  const header = { ...readHeader(home, id), id };
  const release = await claimSession(home, id);
  if (release) return { header, release, warnings: [] };
  if (whenBusy === "refuse")
    throw new ProtocolError("busy", `Session ${id} is open in another snaffle. End that one first.`);
  const fork = await claimLog(places, forkSession(home, id), "refuse");
  return {
    ...fork,
    warnings: [`Session ${id} is open in another snaffle, so this goes on in a fork of it, ${fork.header.id}.`],
  };
}
