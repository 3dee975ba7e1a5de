import { messageOf, UsageError } from "../../../base/errors.ts";
import type { Input, PluginApi } from "../../../plugin/plugin.ts";
import type { Part } from "../../../protocol/content.ts";
import { textPart } from "../../../protocol/parts.ts";
import { pageBytes } from "../read/page.ts";
import { mediaKind } from "./kind.ts";
import { fitPicture } from "../../../plugin/picture.ts";

/** Turns the files that came with a message into parts of it. */
export async function attach(api: PluginApi, input: Input): Promise<void> {
  for (const { label, base64 } of input.attachments.splice(0)) {
    const parts = await partsOf(api, label, Buffer.from(base64, "base64")).catch((error: unknown) => {
      throw new UsageError(messageOf(error));
    });
    input.parts.push(...parts);
  }
}

async function partsOf(api: PluginApi, label: string, bytes: Buffer): Promise<Part[]> {
  if (mediaKind(bytes) !== "pdf") return [(await fitPicture(api, label, bytes)).part];
  const pages = await (await import("./pdf.ts")).readPdf(api, label, bytes, { first: 1, bytes: await pageBytes(api) });
  // The model reads the later pages from this copy.
  const { blobs } = api.session;
  return [textPart(`[${label}, saved as ${blobs.folder}/${await blobs.put(bytes, "pdf")}]`), ...pages];
}
