// `sessions export` and `sessions import`.
import { writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import { codeOf, UsageError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { markdownOf } from "../features/controls/export.ts";
import { keepHomePrivate } from "../config/places.ts";
import type { Places } from "../plugin/services.ts";
import { packSession, unpackSession } from "../session/portable.ts";
import { listSessions } from "../session/shelf.ts";
import { liveEvents, storedSession } from "../session/stored.ts";
import { toAtif } from "../ui/export/atif.ts";
import { toHtml } from "../ui/export/html.ts";
import { printLine } from "./output.ts";

const BY_EXTENSION: Record<string, string> = {
  ".html": "html",
  ".htm": "html",
  ".json": "atif",
  ".snaffle": "portable",
};

function render(home: string, id: string, format: string): string {
  if (format === "portable") return packSession(home, id);
  const session = storedSession(home, id);
  if (format === "markdown") return markdownOf(session) ?? "";
  if (format === "atif") return toAtif(id, liveEvents(session));
  const [summary] = listSessions(home, undefined, (each) => each === id);
  return toHtml(summary?.title ?? id, liveEvents(session), session.blobs.read);
}

export function exportSession(
  home: string,
  id: string,
  { format, output }: { format?: string; output?: string },
): void {
  const text = render(home, id, format ?? BY_EXTENSION[extname(output ?? "")] ?? "markdown").trimEnd();
  if (!output) return printLine(text);
  try {
    writeFileSync(output, `${text}\n`, { flag: "wx" });
  } catch (error) {
    if (codeOf(error) === "EEXIST") throw new UsageError(`${output} exists already. Name another, or remove it first.`);
    throw codeOf(error) === "ENOENT" ? new UsageError(`There is no folder ${dirname(output)}. Make it first.`) : error;
  }
}

export function importSession(places: Places, file: string): void {
  const text = readText(file);
  if (!text) throw new UsageError(`There is nothing in ${file}.`);
  const id = unpackSession(places.home, places.workspace, text, file);
  keepHomePrivate(places);
  printLine(`Imported as ${id}. To go on with it: snaffle --resume ${id.slice(0, 8)}`);
}
