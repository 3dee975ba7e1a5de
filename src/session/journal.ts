// State that outlives a crash and is no session's: a versioned log of entries, and a fold over it.
import { closeSync, fdatasync, openSync } from "node:fs";
import { promisify } from "node:util";
import { attempt } from "../base/attempt.ts";
import { UserError } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/json.ts";
import { fileStore, readLines } from "./store.ts";

export interface JournalOptions<Entry> {
  path: string;
  version: number;
  /** Applies an entry to the caller's state. */
  fold(entry: Entry): unknown;
  /** Entries that give the state as it stands. They replace the file once most of it is outdated. */
  snapshot(): Iterable<Entry>;
  replacer?(name: string, value: unknown): unknown;
}

export interface Journal<Entry> {
  /** Writes the entry, then folds it. It outlives this process by the time that this returns. */
  record(entry: Entry): void;
  /** For what has happened already. It is folded even if the disk refuses it, and is then written once there is room. */
  note(entry: Entry): void;
  /** Settles once all that was recorded would outlive a power cut too. */
  sync(): Promise<void>;
}

const SPARE_LINES = 1000;
const RETRY_MS = 1000;

/** The caller must be the file's only writer, as the daemon's lock makes it. */
export function openJournal<Entry extends { type: string }>(options: JournalOptions<Entry>): Journal<Entry> {
  const { path, version, fold, snapshot, replacer } = options;
  let lines = 0;
  for (const line of readLines(path)) {
    const entry = parseJson(line) as (Entry & { version?: number }) | undefined;
    if (entry?.type === "version" && entry.version! > version)
      throw new UserError(`${path} was written by a newer snaffle. Update snaffle to use it.`);
    if (entry && entry.type !== "version") fold(entry);
    lines++;
  }

  let store = fileStore(path);
  // The first write after a start compacts, which also gives a new file its version.
  let mostLines = 0;
  let retry: NodeJS.Timeout | undefined;

  function compact(): void {
    const kept = [{ type: "version", version }, ...snapshot()].map((entry) => `${JSON.stringify(entry, replacer)}\n`);
    writeAtomically(path, kept.join(""), 0o600, true);
    void store.close();
    store = fileStore(path);
    lines = kept.length;
    mostLines = 2 * lines + SPARE_LINES;
    clearInterval(retry);
    retry = undefined;
  }

  function write(entry: Entry): void {
    if (lines >= mostLines) compact();
    store.append(JSON.stringify(entry, replacer));
    lines++;
  }

  return {
    record(entry) {
      write(entry);
      fold(entry);
    },
    note(entry) {
      try {
        write(entry);
      } catch {
        // The file lacks an entry now, so only a snapshot may follow.
        mostLines = 0;
        retry ??= setInterval(() => attempt(compact), RETRY_MS).unref();
      }
      fold(entry);
    },
    async sync() {
      if (lines === 0) return;
      const file = openSync(path, "r");
      await promisify(fdatasync)(file).finally(() => closeSync(file));
    },
  };
}
