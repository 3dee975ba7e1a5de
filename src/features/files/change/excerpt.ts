// The lines of a file that a change concerns. To make a large file into text costs far more than to search its bytes.
import { countNewlines, utf16Of } from "../text.ts";

const NEWLINE = 10;
const BLOCK_BYTES = 2 ** 16;

/** Bytes `start` to `end` of a file. They are whole lines, and `linesAbove` come before them. */
export interface Excerpt {
  start: number;
  end: number;
  linesAbove: number;
}

/** Widens bytes `from` to `to` to whole lines, and then by `margin` lines each way. */
function linesAround(bytes: Buffer, from: number, to: number, margin: number): Excerpt {
  let [above, below] = [from, to - 1];
  for (let line = 0; line <= margin; line++) {
    above = above > 0 ? bytes.lastIndexOf(NEWLINE, above - 1) : -1;
    if (below < bytes.length) below = bytes.indexOf(NEWLINE, below + 1);
    if (below < 0) below = bytes.length;
  }
  const start = above + 1;
  let linesAbove = 0;
  for (let at = 0; at < start; at += BLOCK_BYTES)
    linesAbove += countNewlines(bytes.toString("latin1", at, Math.min(start, at + BLOCK_BYTES)));
  return { start, end: Math.min(bytes.length, below + 1), linesAbove };
}

/** The lines that hold every exact match of `said`. Undefined where the bytes do not show any. */
export function aroundMatches(bytes: Buffer, said: string[]): Excerpt | undefined {
  // One line, since the file's line endings may not be the model's.
  const clue = Buffer.from(said.reduce((longest, line) => (line.length > longest.length ? line : longest)));
  const first = utf16Of(bytes) || /[\r\ufffd]/.test(said.join("")) ? -1 : bytes.indexOf(clue);
  if (first < 0) return undefined;
  return linesAround(bytes, first, bytes.lastIndexOf(clue) + clue.length, said.length);
}

/** How many bytes are the same, up to `most`, to within a block. `blockAt` gives a file's block at a distance from one end. */
function sharedBytes(files: [Buffer, Buffer], most: number, blockAt: (bytes: Buffer, at: number) => Buffer): number {
  let at = 0;
  while (at + BLOCK_BYTES <= most && blockAt(files[0], at).equals(blockAt(files[1], at))) at += BLOCK_BYTES;
  return at;
}

/** The lines of `before` outside which `after` is the same. */
export function aroundChanges(before: Buffer, after: Buffer, margin: number): Excerpt {
  const most = utf16Of(before) || utf16Of(after) ? 0 : Math.min(before.length, after.length);
  const top = sharedBytes([before, after], most, (bytes, at) => bytes.subarray(at, at + BLOCK_BYTES));
  const bottom = sharedBytes([before, after], most - top, (bytes, at) =>
    bytes.subarray(bytes.length - at - BLOCK_BYTES, bytes.length - at),
  );
  return linesAround(before, top, before.length - bottom, margin);
}
