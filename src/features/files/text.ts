// Bytes as text and back, without loss: what an edit leaves alone must come out as it went in.
import { isUtf8 } from "node:buffer";

export interface TextFile {
  /** Without its byte order mark. A byte that is not UTF-8 is held as a lone surrogate, and shown as U+FFFD. */
  text: string;
  /** The bytes for a new text in this file's encoding. */
  encode(text: string): Buffer;
}

const BOM = "\ufeff";
const SEQUENCE_OR_BYTE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
const stray = (byte: string) => String.fromCharCode(0xdc00 + byte.charCodeAt(0));

export function utf16Of(bytes: Buffer): "utf-16le" | "utf-16be" | undefined {
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  // UTF-32 starts the same way, then has two zeros.
  if (bytes[0] === 0xff && bytes[1] === 0xfe && (bytes[2] !== 0 || bytes[3] !== 0)) return "utf-16le";
}

export function decodeFile(bytes: Buffer): TextFile {
  const utf16 = bytes.length % 2 === 0 && utf16Of(bytes);
  if (utf16) {
    const inOrder = (units: Buffer) => (utf16 === "utf-16be" ? Buffer.from(units).swap16() : units);
    return {
      text: inOrder(bytes).toString("utf16le", 2),
      encode: (text) => inOrder(Buffer.from(BOM + text, "utf16le")),
    };
  }
  const all = decodeUtf8(bytes);
  const mark = all.startsWith(BOM) ? BOM : "";
  return { text: all.slice(mark.length), encode: (text) => encodeUtf8(mark + text) };
}

export function decodeUtf8(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(SEQUENCE_OR_BYTE, (found) => {
    if (found.length === 1) return stray(found);
    const sequence = Buffer.from(found, "latin1");
    return isUtf8(sequence) ? sequence.toString() : Array.from(found, stray).join("");
  });
}

export function encodeUtf8(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  const spelledOut = text.replace(/[^\0-\x7f\udc80-\udcff]+/gu, (run) => Buffer.from(run).toString("latin1"));
  // Latin-1 writes the low byte of each unit, which for a stray is the byte that it stands for.
  return Buffer.from(spelledOut, "latin1");
}

/** The text as the model is shown it. */
export const asShown = (text: string): string => text.replaceAll("\r\n", "\n").toWellFormed();

export function countNewlines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Judged by its start: a zero byte, or more control characters than any text has. */
export function isBinary(bytes: Buffer): boolean {
  if (utf16Of(bytes)) return false;
  const start = bytes.toString("latin1", 0, 8192);
  const controls = start.match(/[\x01-\x06\x0e-\x1a]/g)?.length ?? 0;
  return start.includes("\0") || controls > 2 + start.length / 16;
}
