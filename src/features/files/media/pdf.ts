// A PDF as text, which every model can read. A page without text is a scan, and goes as a picture.
import { extractImages, extractText, getDocumentProxy } from "unpdf";
import { messageOf, UserError } from "../../../base/errors.ts";
import { count, head, oneLine } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { Part } from "../../../protocol/content.ts";
import { textPart } from "../../../protocol/parts.ts";
import type { Range } from "../read/page.ts";
import { fitPicture } from "../../../plugin/picture.ts";

type Document = Awaited<ReturnType<typeof getDocumentProxy>>;

/** What a scanned page counts for, against the room for text. */
const SCAN_BYTES = 12_000;
/** A scan may have this much text all the same, such as a page number or the scanner's stamp. */
const STAMP_CHARACTERS = 100;
const PAGES_A_CALL = 100;

export async function readPdf(
  api: PluginApi,
  name: string,
  bytes: Buffer,
  { first, limit = PAGES_A_CALL, bytes: room }: Range,
  signal?: AbortSignal,
): Promise<Part[]> {
  const pdf = await open(name, bytes);
  try {
    if (first > pdf.numPages) throw new UserError(`${name} has only ${count(pdf.numPages, "page")}.`);
    const parts: Part[] = [];
    let page = first;
    for (; page <= pdf.numPages && page < first + limit; page++) {
      signal?.throwIfAborted();
      const text = api.secrets.mask((await extractText(pdf, { pages: [page] })).text.join("").trim());
      const scan = text.length < STAMP_CHARACTERS ? await scanOf(api, pdf, page, name) : undefined;
      const size = scan ? SCAN_BYTES : Buffer.byteLength(text);
      if (size > room && page > first) break;
      const shown = text.length > room ? `${head(text, room)}… [cut]` : text;
      parts.push(textPart(`[Page ${page}${text || scan ? "" : " has no text"}]\n${shown}\n`), ...(scan ? [scan] : []));
      room -= size;
    }
    if (page <= pdf.numPages) parts.push(textPart(`[${pdf.numPages} pages in all. Next: offset=${page}.]`));
    return parts;
  } finally {
    await pdf.loadingTask.destroy();
  }
}

async function open(name: string, bytes: Buffer): Promise<Document> {
  if (!("Iterator" in globalThis)) await import("./node20.ts");
  try {
    // PDF.js takes over the bytes that it is given, and prints its warnings on standard output.
    return await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  } catch (error) {
    const locked = error instanceof Error && error.name === "PasswordException";
    throw new UserError(
      locked
        ? `${name} needs a password. Save a copy without one.`
        : `${name} cannot be read as a PDF (${oneLine(messageOf(error))}).`,
    );
  }
}

/** The largest picture on a page. */
async function scanOf(api: PluginApi, pdf: Document, page: number, name: string): Promise<Part | undefined> {
  const [largest] = (await extractImages(pdf, page)).sort((a, b) => b.width * b.height - a.width * a.height);
  if (!largest) return undefined;
  const { data, width, height } = largest;
  return (await fitPicture(api, `${name}, page ${page}`, data, { width, height, channels: 4 })).part;
}
