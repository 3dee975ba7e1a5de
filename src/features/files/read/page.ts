// One page of a text file of any size, in flat memory.
import { readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { formatBytes } from "../../../base/format.ts";
import { head } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import { countNewlines, decodeFile, decodeUtf8, utf16Of } from "../text.ts";

const PAGE_LINES = 2000;
const PAGE_BYTES = 60_000;
const LINE_BYTES = 2000;
/** Kept beyond the cut of a long line, so that a secret which straddles the cut is still whole when it is masked. */
const SLACK_BYTES = 4096;
const CHUNK_BYTES = 2 ** 16;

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
  const lines = countNewlines(text) + (text === "" || text.endsWith("\n") ? 0 : 1);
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
  let kept = "";
  let length = 0;

  function endLine(): void {
    if (number >= first && !full) {
      let line = decodeUtf8(Buffer.from(kept, "latin1"));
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
      kept = "";
    }
    number++;
    length = 0;
  }

  for await (const bytes of inUtf8(source, start, signal)) {
    // A character for each byte: a string is searched many times faster than a buffer.
    const chunk = bytes.toString("latin1");
    let from = 0;
    for (let at; number < first && (at = chunk.indexOf("\n", from)) >= 0; from = at + 1) {
      number++;
      length = 0;
    }
    while (from < chunk.length) {
      if (full && typeof source === "number") return page;
      const newline = chunk.indexOf("\n", from);
      const to = newline < 0 ? chunk.length : newline + 1;
      const wanted = number >= first && !full ? longest + SLACK_BYTES - length : 0;
      if (wanted > 0) kept += chunk.slice(from, Math.min(to, from + wanted));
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
