// Keeps both ends of a command's output in memory, and all of it in a file once it is too long to send.
import {
  closeSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { messageOf } from "./errors.ts";
import { formatCount } from "./format.ts";
import { randomId } from "./ids.ts";
import { head, tail } from "./text.ts";

const HEAD_LENGTH = 10_000;
/** Errors and summaries come last. */
const TAIL_LENGTH = 19_000;
const MOST_SAVED_BYTES = 64 * 2 ** 20;

/** A session keeps its newest outputs up to this size. */
const MOST_KEPT_BYTES = 4 * MOST_SAVED_BYTES;

function removeOldest(folder: string): void {
  const saved = readdirSync(folder)
    .filter((name) => name.startsWith("output-"))
    .map((name) => ({ path: join(folder, name), stats: statSync(join(folder, name)) }))
    .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
  let total = 0;
  for (const { path, stats } of saved) if ((total += stats.size) > MOST_KEPT_BYTES) rmSync(path);
}

/** A file that drops its older half whenever it reaches the cap. */
function cappedFile(folder: string) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  removeOldest(folder);
  const path = join(folder, `output-${randomId()}.txt`);
  const fd = openSync(path, "wx+", 0o600);
  let size = 0;
  let whole = true;

  function dropOlderHalf(): void {
    const block = Buffer.allocUnsafe(65_536);
    let from = size - MOST_SAVED_BYTES / 2;
    size = 0;
    for (let length; (length = readSync(fd, block, 0, block.length, from)) > 0; from += length) {
      const start = size === 0 ? block.indexOf("\n") + 1 : 0;
      size += writeSync(fd, block, start, length - start, size);
    }
    ftruncateSync(fd, size);
    whole = false;
  }

  return {
    write(text: string): void {
      size += writeSync(fd, text, size);
      if (size > MOST_SAVED_BYTES) dropOlderHalf();
    },
    close: () => closeSync(fd),
    remove: () => rmSync(path, { force: true }),
    where: () => `${whole ? "The whole output" : `Its last ${formatCount(size)} bytes`}: ${path}`,
  };
}

export function createCapture(folder: string) {
  let start = "";
  let end = "";
  let length = 0;
  let file: ReturnType<typeof cappedFile> | undefined;
  let failure: string | undefined;

  function save(text: string): void {
    try {
      if (!failure) (file ??= cappedFile(folder)).write(text);
    } catch (error) {
      failure = `It could not be saved: ${messageOf(error)}`;
    }
  }

  function soFar(): string {
    if (!start) return end;
    const saved = file?.where();
    // Cut between lines, unless that would lose much.
    const first = start.slice(0, start.lastIndexOf("\n") > HEAD_LENGTH - 500 ? start.lastIndexOf("\n") : undefined);
    const last = end.slice(end.slice(0, 500).indexOf("\n") + 1);
    return `${first}\n[${formatCount(length - first.length - last.length)} characters left out. ${failure ?? saved}]\n${last}`;
  }

  return {
    add(text: string): void {
      length += text.length;
      end += text;
      if (length <= HEAD_LENGTH + TAIL_LENGTH) return;
      save(start ? text : end);
      start ||= head(end, HEAD_LENGTH);
      end = tail(text.length > TAIL_LENGTH ? text : end, TAIL_LENGTH);
    },
    soFar,
    /** How much has been added, and the newest part of it. */
    latest: () => ({ length, end }),
    finish(): string {
      file?.close();
      return soFar();
    },
    removeFile: () => file?.remove(),
  };
}
