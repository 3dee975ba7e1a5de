// The lines of a large file that a change concerns. To make all of it into text costs far more than to search its bytes.
import { countNewlines, decodeFile, decodeUtf8, encodeUtf8, type TextFile, utf16Of } from "../text.ts";

const NEWLINE = 10;
const BLOCK_BYTES = 2 ** 16;
/** Kept on each side of a match, to show how the file is indented. */
const SAMPLE_BYTES = 2 ** 14;
/** No slip that an edit forgives changes such a word. One may end an escape, or take an accent. */
const STEADY_WORD = /(?<![\\\w])\w+(?![\w\x80-\uffff])/g;
const MOST_WORDS = 50;

/** Bytes `start` to `end` of a file: all of it, or whole lines of one that is not UTF-16. */
type Part = [start: number, end: number];

/** Its `encode` gives the whole file. */
export interface Excerpt extends TextFile {
  linesAbove(): number;
}

export function excerptOf(bytes: Buffer, [start, end]: Part): Excerpt {
  const part = bytes.subarray(start, end);
  const { text, encode } = start === 0 ? decodeFile(part) : { text: decodeUtf8(part), encode: encodeUtf8 };
  const inWhole = (fresh: string) => Buffer.concat([bytes.subarray(0, start), encode(fresh), bytes.subarray(end)]);
  function linesAbove(): number {
    let lines = 0;
    for (let at = 0; at < start; at += BLOCK_BYTES)
      lines += countNewlines(bytes.toString("latin1", at, Math.min(start, at + BLOCK_BYTES)));
    return lines;
  }
  return { text, encode: part.length < bytes.length ? inWhole : encode, linesAbove };
}

/** Widens bytes `from` to `to` to whole lines, and then by `margin` lines each way. */
function linesAround(bytes: Buffer, from: number, to: number, margin: number): Part {
  let [above, below] = [from, to - 1];
  for (let line = 0; line <= margin; line++) {
    above = above > 0 ? bytes.lastIndexOf(NEWLINE, above - 1) : -1;
    below = bytes.indexOf(NEWLINE, below + 1);
    if (below < 0) below = bytes.length - 1;
  }
  return [above + 1, below + 1];
}

/** Holds every match of `old`, exact or not, since each lies between the first and the last place of each of its words. */
function aroundMatches(bytes: Buffer, old: string): Part {
  const margin = old.split(/\n|\\n/).length;
  let [start, end] = [0, bytes.length];
  for (const word of utf16Of(bytes) ? [] : [...new Set(old.match(STEADY_WORD))].slice(0, MOST_WORDS)) {
    if (end - start <= BLOCK_BYTES) break;
    const part = bytes.subarray(start, end);
    const first = part.indexOf(word);
    if (first < 0) return [0, 0];
    const [from, to] = linesAround(part, first - SAMPLE_BYTES, part.lastIndexOf(word) + SAMPLE_BYTES, margin);
    [start, end] = [start + from, start + to];
  }
  return [start, end];
}

/** Holds every match of each text. An empty text matches everywhere. */
export function aroundAll(bytes: Buffer, texts: string[]): Part {
  const parts = texts.map((text) => aroundMatches(bytes, text)).filter(([start, end]) => start < end);
  if (parts.length === 0) return [0, 0];
  return parts.reduce((all, [start, end]) => [Math.min(all[0], start), Math.max(all[1], end)]);
}

/** The lines of `before` outside which `after` is the same. */
export function aroundChanges(before: Buffer, after: Buffer, margin: number): Part {
  const most = utf16Of(before) || utf16Of(after) ? 0 : Math.min(before.length, after.length);
  const isSame = (blockOf: (bytes: Buffer) => Buffer) => blockOf(before).equals(blockOf(after));
  let [top, bottom] = [0, 0];
  const fromTop = (bytes: Buffer) => bytes.subarray(top, top + BLOCK_BYTES);
  const fromBottom = (bytes: Buffer) => bytes.subarray(-bottom - BLOCK_BYTES, bytes.length - bottom);
  while (top + BLOCK_BYTES <= most && isSame(fromTop)) top += BLOCK_BYTES;
  while (top + bottom + BLOCK_BYTES <= most && isSame(fromBottom)) bottom += BLOCK_BYTES;
  return linesAround(before, top, before.length - bottom, margin);
}
