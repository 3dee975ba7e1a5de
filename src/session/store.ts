import {
  appendFileSync,
  closeSync,
  existsSync,
  fdatasync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
} from "node:fs";
import { dirname } from "node:path";
import { ifExists, isDiskFault, messageOf, UserError } from "../base/errors.ts";

/** Where a log's lines are kept. */
export interface LogStore {
  /** Every whole line, in order. */
  read(): Iterable<string>;
  /** The line outlives this process by the time that this returns. */
  append(line: string): void;
  close(): Promise<void>;
}

const NEWLINE = 0x0a;
/** A listing needs only the first lines of each log. */
const FIRST_READ_BYTES = 2048;
const USUAL_READ_BYTES = 1024 * 1024;
const SYNC_DELAY_MS = 1000;

/** The whole lines of a file, read a piece at a time. A torn last line is left out. */
export function* readLines(path: string, fromByte = 0): Generator<string> {
  // Every new session comes here, and the first error that Node throws is slow to make.
  const file = existsSync(path) ? ifExists(() => openSync(path, "r")) : undefined;
  if (file === undefined) return;
  try {
    let buffer = Buffer.allocUnsafe(FIRST_READ_BYTES);
    for (let position = fromByte; ;) {
      const piece = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, position));
      let start = 0;
      for (let end; (end = piece.indexOf(NEWLINE, start)) >= 0; start = end + 1)
        yield piece.toString("utf8", start, end);
      if (piece.length < buffer.length) return;
      position += start;
      if (start === 0 || buffer.length < USUAL_READ_BYTES) buffer = Buffer.allocUnsafe(buffer.length * 4);
    }
  } finally {
    closeSync(file);
  }
}

/**
 * A log in a file, which is made by the first append. The caller must hold its lock or, for a new log, be about to:
 * until `locked` settles, the file has a name that no other process looks for.
 */
export function fileStore(finalPath: string, locked?: Promise<unknown>): LogStore {
  let path = locked ? `${finalPath}.new` : finalPath;
  const published = locked?.then(() => {
    if (file !== undefined) renameSync(path, finalPath);
    path = finalPath;
  });
  let file: number | undefined;
  let syncTimer: NodeJS.Timeout | undefined;
  let syncing = Promise.resolve();

  function open(): number {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const opened = openSync(path, "a+", 0o600);
    dropTornLine(opened);
    return opened;
  }

  function sync() {
    clearTimeout(syncTimer);
    syncTimer = undefined;
    // A disk that cannot sync will also fail the next append, which is where it is reported.
    syncing = syncing.then(() => new Promise((done) => fdatasync(file!, () => done())));
  }

  return {
    read: () => readLines(path),
    append(line) {
      try {
        appendFileSync((file ??= open()), `${line}\n`);
      } catch (error) {
        if (file !== undefined) dropTornLine(file);
        const cause = messageOf(Object.assign(error as Error, isDiskFault(error) && { path: finalPath }));
        throw new UserError(
          `The session cannot be saved. ${cause.replace(/\.?$/, ".")} SNAFFLE_HOME can name another folder for new ones.`,
        );
      }
      syncTimer ??= setTimeout(sync, SYNC_DELAY_MS).unref();
    },
    async close() {
      await published;
      if (syncTimer) sync();
      await syncing;
      if (file !== undefined) closeSync(file);
      file = undefined;
    },
  };
}

function dropTornLine(file: number): void {
  const { size } = fstatSync(file);
  const buffer = Buffer.allocUnsafe(FIRST_READ_BYTES);
  let whole = 0;
  for (let end = size; end > 0 && whole === 0; end -= buffer.length) {
    const start = Math.max(0, end - buffer.length);
    const last = buffer.subarray(0, readSync(file, buffer, 0, end - start, start)).lastIndexOf(NEWLINE);
    if (last >= 0) whole = start + last + 1;
  }
  if (whole < size) ftruncateSync(file, whole);
}
