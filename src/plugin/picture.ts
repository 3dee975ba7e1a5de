// A picture that a provider refuses would spoil every later request, so each is decoded here and made to fit them all.
import type { Sharp, SharpOptions } from "sharp";
import { messageOf, UserError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import type { PluginApi } from "./plugin.ts";
import type { ToolResult } from "./tool.ts";
import type { MediaPart, Part } from "../protocol/content.ts";
import { textPart } from "../protocol/parts.ts";

/** Anthropic's limit once a request holds over twenty pictures. */
const MOST_PIXELS_A_SIDE = 2000;
/** Far under any limit for one picture, because every request carries all the earlier ones. */
const MOST_BYTES = 2 ** 20;

interface Picture {
  part: MediaPart;
  /** Its size in pixels, and what was done to it. */
  caption: string;
}

export async function readPicture(api: PluginApi, name: string, bytes: Buffer): Promise<ToolResult> {
  const { part, caption } = await fitPicture(api, name, bytes);
  const content: Part[] = [textPart(`[${caption}]`), part];
  return { content, view: { type: "image", blob: part.blob, mediaType: part.mediaType, label: name } };
}

/** `raw` describes bytes that are bare pixels. */
export async function fitPicture(
  api: PluginApi,
  label: string,
  bytes: Uint8Array,
  raw?: SharpOptions["raw"],
): Promise<Picture> {
  const { default: sharp } = await import("sharp");
  sharp.cache(false);
  const { data, format, caption } = await fit(sharp(bytes, { raw, failOn: "error" }), bytes).catch((error: unknown) => {
    throw new UserError(`${label} cannot be read as a picture (${oneLine(messageOf(error))}). Save it as PNG or JPEG.`);
  });
  const blob = await api.session.blobs.put(data, format);
  return { part: { type: "media", mediaType: `image/${format}`, blob, label }, caption };
}

async function fit(image: Sharp, bytes: Uint8Array): Promise<{ data: Uint8Array; format: string; caption: string }> {
  const { format, autoOrient, exif, space, depth, pages = 1 } = await image.metadata();
  const size = `${autoOrient.width}x${autoOrient.height}`;
  const small = Math.max(autoOrient.width, autoOrient.height) <= MOST_PIXELS_A_SIDE;
  const plain = (format === "png" || format === "jpeg") && !exif && space !== "cmyk" && depth === "uchar";
  if (small && plain && bytes.length <= MOST_BYTES) {
    // Only a full decode finds damage.
    await image.raw().toBuffer();
    return { data: bytes, format, caption: size };
  }

  // Encoding anew also drops the EXIF data, which can say where a photo was taken.
  image.autoOrient().resize(MOST_PIXELS_A_SIDE, MOST_PIXELS_A_SIDE, { fit: "inside", withoutEnlargement: true });
  const encode = (encoder: Sharp) => encoder.toBuffer({ resolveWithObject: true });
  const asJpeg = (quality: number) => encode(image.clone().flatten({ background: "white" }).jpeg({ quality }));
  // PNG keeps the text in a screenshot sharp.
  let { data, info } = await (format === "jpeg" ? asJpeg(85) : encode(image.clone().png()));
  for (const quality of [80, 60, 35, 15]) if (data.length > MOST_BYTES) ({ data, info } = await asJpeg(quality));
  const scaled = small ? "" : `, scaled to ${info.width}x${info.height}`;
  return { data, format: info.format, caption: `${size}${scaled}${pages > 1 ? `, frame 1 of ${pages}` : ""}` };
}
