// What the model gets of a download. What is too long to send, or is not text, is saved for `read` and `grep`.
import { decodeBuffer } from "encoding-sniffer";
import { formatCount } from "../../base/format.ts";
import { head } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ToolResult } from "../../plugin/tool.ts";
import type { Download } from "./download.ts";

const MOST_SHOWN = 24_000;
const MOST_SHOWN_OF_AN_ERROR = 2000;

export async function present(
  { session: { blobs }, secrets }: PluginApi,
  { status, type, bytes }: Download,
  { url, raw, redirected }: { url: URL; raw: boolean; redirected: boolean },
): Promise<ToolResult> {
  const isError = status >= 300;
  const heading = isError || redirected ? `[HTTP ${status} from ${url.href}]\n` : "";
  const summary = `HTTP ${status}, ${formatCount(bytes.length)} bytes`;
  const result = (text: string): ToolResult => ({
    content: heading + text,
    isError,
    view: { type: "text", text: summary },
  });
  const save = async (content: Buffer, extension: string) => `${blobs.folder}/${await blobs.put(content, extension)}`;

  const isPage = /^(text\/html|application\/xhtml)/i.test(type);
  const decoded = decodeBuffer(bytes, {
    transportLayerEncodingLabel: /charset="?([\w.:-]+)/i.exec(type)?.[1],
    defaultEncoding: "utf-8",
    // In anything but a page, a <meta> tag is only text. Three bytes hold a byte order mark.
    maxBytes: isPage ? undefined : 3,
  });
  if (decoded.startsWith("%PDF-") || decoded.includes("\0")) {
    const path = await save(bytes, /^\w+\/([a-z]+)(;|$)/.exec(type)?.[1] ?? "bin");
    return result(`It is not text (${type || "no type given"}). \`read\` opens pictures and PDFs. Saved as ${path}`);
  }

  const converts = isPage && !raw;
  const text = secrets.mask(converts ? (await import("./markdown.ts")).toMarkdown(decoded, url) : decoded);
  const start = head(text, isError ? MOST_SHOWN_OF_AN_ERROR : MOST_SHOWN);
  if (start === text) return result(text);
  const path = await save(Buffer.from(text), converts ? "md" : "txt");
  const more = `${formatCount(text.length - start.length)} more characters, from line ${start.split("\n").length}`;
  return result(`${start}\n[${more}. Read or grep the whole: ${path}]`);
}
