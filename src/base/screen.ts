// Turns a command's bytes into the text that a terminal would be left showing.
import { StringDecoder } from "node:string_decoder";
import { head, inert } from "./text.ts";

const BINARY = "[binary data left out]\n";
/** A line may still be drawn over until it ends. One that is longer than this is no progress bar. */
const LONGEST_HELD_LINE = 65_536;
const JUNK = /[\0-\x06\x10-\x1a\x7f\ufffd]/;
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f]/;
const COLOURS_AND_CRLF = /\x1b\[[\d;]*[mK]|\r(?=\n)/g;
/** Choosing a character set and saving the cursor, which `inert` would leave a letter of. */
const SHORT_ESCAPES = /\x1b(?:[()*+#][ -~]|[0-9=>A-Zc])/g;
/** A carriage return, or the escape that moves to the first column. */
const TO_LINE_START = /\r|\x1b\[[01]?G/;

/** NUL alone separates names, and a few bad bytes alone are text in another encoding. */
const isBinary = (text: string) =>
  text.includes("\0") ? /\0\0|[\x01-\x06\ufffd]/.test(text) : text.includes("\ufffd") && /[\x01-\x06]/.test(text);

function lastState(line: string): string {
  if (!CONTROL.test(line)) return line;
  const drawn = line.split(TO_LINE_START).map((state) => state.replace(SHORT_ESCAPES, ""));
  const last = drawn.findLast((state) => inert(state) !== "") ?? "";
  if (!last.includes("\b")) return inert(last);
  const kept: string[] = [];
  for (const [index, piece] of last.split("\b").entries()) {
    if (index > 0) kept.pop();
    for (const character of inert(piece)) kept.push(character);
  }
  return kept.join("");
}

function draw(text: string): string {
  if (!CONTROL.test(text)) return text;
  // Most output has no other controls than these, and then no line needs a look of its own.
  const plain = text.replace(COLOURS_AND_CRLF, "");
  return CONTROL.test(plain)
    ? text
        .split(/[\n\0]/)
        .map(lastState)
        .join("\n")
    : plain;
}

/** Gives a function that takes each chunk, and then none, and returns the text that has become final. */
export function createScreen() {
  const decoder = new StringDecoder();
  let held = "";
  let inBinary = false;

  /** Gives the text before the binary data, and holds the text after it. */
  function skipBinary(): string {
    const text = inBinary ? "" : draw(held.slice(0, held.search(JUNK)));
    const before = inBinary ? "" : (text && !text.endsWith("\n") ? `${text}\n` : text) + BINARY;
    let end = held.length;
    while (!JUNK.test(held[end - 1]!)) end--;
    held = held.slice(end);
    inBinary = true;
    return before;
  }

  /** How much of the held text nothing can draw over any more. */
  function finalLength(): number {
    const lines = held.lastIndexOf("\n") + 1;
    if (held.length - lines <= LONGEST_HELD_LINE) return lines;
    const redrawn = held.lastIndexOf("\r", held.length - 256);
    if (redrawn > lines) {
      held = held.slice(0, lines) + held.slice(redrawn);
      return lines;
    }
    const escape = held.indexOf("\x1b", held.length - 256);
    return head(held, escape < 0 ? held.length : escape).length;
  }

  function take(chunk?: Buffer): string {
    held += chunk ? decoder.write(chunk) : decoder.end();
    const skipped = isBinary(held) ? skipBinary() : "";
    // What follows binary data may be more of it: the next chunk tells.
    if (chunk && inBinary && held.length < 4096) return skipped;
    inBinary = false;
    const length = chunk ? finalLength() : held.length;
    const final = held.slice(0, length);
    held = held.slice(length);
    return skipped + draw(final);
  }

  /** `unfinished` gives the line that is still being drawn, such as a prompt. */
  return Object.assign(take, { unfinished: () => draw(held) });
}
