/** PNG, JPEG, GIF, WebP, TIFF, and the AVIF and HEIC family. */
const PICTURE = /^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|II\*\0|MM\0\*|.{4}ftyp(?:avi[fs]|hei[cx]|mif1))/s;

/** By its first bytes, since names lie. */
export function mediaKind(bytes: Buffer): "picture" | "pdf" | undefined {
  const start = bytes.toString("latin1", 0, 16);
  if (start.startsWith("%PDF-")) return "pdf";
  return PICTURE.test(start) ? "picture" : undefined;
}
