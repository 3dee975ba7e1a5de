import { closeSync, fstatSync, readFileSync, readSync, statSync } from "node:fs";
import { ifExists, UserError } from "../../../base/errors.ts";
import { formatBytes } from "../../../base/format.ts";
import { count } from "../../../base/text.ts";
import { openReal } from "../../../exec/pinned.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import { isInner, type ToolContext, type ToolResult } from "../../../plugin/tool.ts";
import { assertFile, explained, judgedPath, noSuchFile } from "../disk.ts";
import { mediaKind } from "../media/kind.ts";
import { MOST_SEEN_BYTES, type Seen } from "../seen.ts";
import { asShown, isBinary } from "../text.ts";
import { listFolder } from "./folder.ts";
import { type Page, pageBytes, type Range, readPage, wholePage } from "./page.ts";

const MOST_MEDIA_BYTES = 100 * 2 ** 20;

interface ReadArgs {
  file_path: string;
  offset?: number;
  limit?: number;
}

export async function read(api: PluginApi, seen: Seen, args: ReadArgs, context: ToolContext): Promise<ToolResult> {
  const { file_path: name, offset = 1, limit } = args;
  if (offset < 0 || (limit ?? 0) < 0) throw new UserError("offset and limit cannot be negative. offset counts from 1.");
  const range: Range = { first: offset || 1, limit: limit || undefined, bytes: await pageBytes(api) };
  const path = judgedPath(api, name, context.effects);
  try {
    const stats = ifExists(() => statSync(path));
    if (!stats) throw noSuchFile(api, name, path);
    if (stats.isDirectory()) return { content: listFolder(api, path, range) };
    // Before the open too, because opening a device can set it going.
    assertFile(name, stats);
    return await readFile(api, seen, { name, path }, range, context);
  } catch (error) {
    throw explained(error, "read", name);
  }
}

async function readFile(
  api: PluginApi,
  seen: Seen,
  { name, path }: { name: string; path: string },
  range: Range,
  { callId, signal }: ToolContext,
): Promise<ToolResult> {
  const file = openReal(path);
  try {
    const stats = fstatSync(file);
    assertFile(name, stats);
    const bytes = stats.size <= MOST_SEEN_BYTES ? readFileSync(file) : undefined;
    const start = bytes ?? startOf(file);

    const kind = mediaKind(start);
    if (kind) {
      if (stats.size > MOST_MEDIA_BYTES)
        throw new UserError(`${name} is over ${formatBytes(MOST_MEDIA_BYTES)}. Scale it down or split it first.`);
      const whole = bytes ?? readFileSync(file);
      return kind === "pdf"
        ? { content: await (await import("../media/pdf.ts")).readPdf(api, name, whole, range, signal) }
        : (await import("../../../plugin/picture.ts")).readPicture(api, name, whole);
    }
    if (isBinary(start)) return { content: `[A binary file of ${formatBytes(stats.size)}.]` };

    const page =
      (bytes && wholePage(bytes, range)) ?? (await readPage(bytes ?? file, start, range, api.secrets.mask, signal));
    const { lines, total } = page;
    if (lines === 0 && range.first > 1) throw new UserError(`${name} has only ${count(total!, "line")}.`);
    if (bytes && !isInner(callId)) {
      // Only the lines that came in full count as seen.
      let from = range.first;
      for (const stop of [...page.clipped, range.first + lines]) {
        seen.shown(callId, path, bytes, [from, stop - 1, total!]);
        from = stop + 1;
      }
    }
    const notes = notesOn(page, range, stats.size);
    const text = asShown(page.text);
    return {
      content: notes ? `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}[${notes}]` : text,
      view: { type: "file", path: name, firstLine: range.first, lines, totalLines: total },
    };
  } finally {
    closeSync(file);
  }
}

function startOf(file: number): Buffer {
  const start = Buffer.alloc(8192);
  return start.subarray(0, readSync(file, start, 0, start.length, 0));
}

/** What the text does not show. A whole, plain file needs no word. */
function notesOn({ text, lines, total, clipped }: Page, { first }: Range, size: number): string {
  const last = first + lines - 1;
  return [
    text === "" && "The file is empty.",
    (first > 1 || last !== total) && `Lines ${first}-${last} of ${total ?? `a file of ${formatBytes(size)}`}.`,
    last !== total && `Next: offset=${last + 1}.`,
    clipped.length > 0 && lines > 1 && "With limit=1, more of a long line comes.",
    text.includes("\r\n") && "CRLF line endings, which edits keep.",
    !text.isWellFormed() && "Bytes that are not UTF-8 show as \ufffd, and edits keep them.",
  ]
    .filter(Boolean)
    .join(" ");
}
