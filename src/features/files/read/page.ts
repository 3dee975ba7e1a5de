// One page of a text file of any size, in flat memory.
import { readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { formatBytes } from "../../../base/format.ts";
import { head } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import { decodeFile, decodeUtf8, utf16Of } from "../text.ts";

export const PAGE_LINES = 2000;
const PAGE_BYTES = 60_000;
const LINE_BYTES = 2000;
/** Kept beyond the cut of a long line, so that a secret which straddles the cut is still whole when it is masked. */
const SLACK_BYTES = 4096;
const CHUNK_BYTES = 2 ** 20;
const NEWLINE = 10;

export interface Range {
  /** From 1. */
  first: number;
  limit?: number;
  bytes: number;
}

export interface Page {
  text: string;
  lines: number;
  /** Unknown where a large file was not read to its end. */
  total?: number;
  /** The numbers of the lines that were cut short. */
  clipped: number[];
}

/** At four bytes a token, a page takes at most a quarter of the model's window. */
export const pageBytes = async (api: PluginApi): Promise<number> =>
  Math.min(PAGE_BYTES, (await api.model()).facts.window);

/** The whole file, if that is what was asked for and it fits. */
export function wholePage(bytes: Buffer, { first, limit = PAGE_LINES, bytes: room }: Range): Page | undefined {
  if (first > 1 || bytes.length > room) return undefined;
  const { text } = decodeFile(bytes);
  let lines = text === "" || text.endsWith("\n") ? 0 : 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines <= limit ? { text, lines, total: lines, clipped: [] } : undefined;
}

/** `source` is a small file's bytes or a large file's descriptor, and `start` its first bytes. */
export async function readPage(
  source: Buffer | number,
  start: Buffer,
  { first, limit = PAGE_LINES, bytes: room }: Range,
  mask: (text: string) => string,
  signal: AbortSignal,
): Promise<Page> {
  const longest = limit === 1 ? room : Math.min(room, LINE_BYTES);
  const page: Page = { text: "", lines: 0, clipped: [] };
  let full = false;
  let number = 1;
  let kept: Buffer[] = [];
  let length = 0;

  function endLine(): void {
    if (number >= first && !full) {
      let line = decodeUtf8(Buffer.concat(kept));
      if (number === 1) line = line.replace(/^\ufeff/, "");
      const clipped = length > longest;
      const share = line.length / Math.min(length, longest + SLACK_BYTES);
      if (clipped) line = `${head(mask(line), Math.floor(longest * share))}… [a line of ${formatBytes(length)}]\n`;
      room -= Math.min(length, longest);
      if (room >= 0) {
        page.text += line;
        page.lines++;
        if (clipped) page.clipped.push(number);
      }
      full = room < 0 || page.lines === limit;
      kept = [];
    }
    number++;
    length = 0;
  }

  for await (const chunk of inUtf8(source, start, signal)) {
    for (let from = 0; from < chunk.length;) {
      if (full && typeof source === "number") return page;
      const newline = chunk.indexOf(NEWLINE, from);
      const to = newline < 0 ? chunk.length : newline + 1;
      const wanted = number >= first && !full ? longest + SLACK_BYTES - length : 0;
      // A copy, because the chunk is used again.
      if (wanted > 0) kept.push(Buffer.from(chunk.subarray(from, Math.min(to, from + wanted))));
      length += to - from;
      from = to;
      if (newline >= 0) endLine();
    }
  }
  if (length > 0) endLine();
  return { ...page, total: number - 1 };
}

async function* inUtf8(source: Buffer | number, start: Buffer, signal: AbortSignal): AsyncGenerator<Buffer> {
  const utf16 = utf16Of(start);
  const decoder = utf16 && new TextDecoder(utf16);
  for await (const chunk of typeof source === "number" ? chunksOf(source, signal) : [source])
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
}

async function* chunksOf(file: number, signal: AbortSignal): AsyncGenerator<Buffer> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let size; (size = readSync(file, chunk)) > 0;) {
    yield chunk.subarray(0, size);
    await setImmediate(undefined, { signal });
  }
}
