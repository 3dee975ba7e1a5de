import fc from "fast-check";
import { expect, test } from "vitest";
import { createScreen } from "../../src/base/screen.ts";

function drawn(...chunks) {
  const screen = createScreen();
  return chunks.map((chunk) => screen(Buffer.from(chunk))).join("") + screen();
}

test.for([
  ["a progress bar", "10%\r\x1b[2K50%\r\x1b[2K100%\r\x1b[K\ndone\n", "100%\ndone\n"],
  ["a bar that moves to the first column", "\x1b[1G1/3\x1b[1G3/3\n", "3/3\n"],
  ["CRLF", "a\r\nb\r\n\r\n", "a\nb\n\n"],
  ["colours, links and character sets", "\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;file:///x\x07x\x1b]8;;\x07", "red x"],
  ["a spinner", "wait |\b/\b-\bok", "wait ok"],
  ["Latin-1", Buffer.from("caf\xe9\n", "latin1"), "caf\ufffd\n"],
  [
    "binary data between lines",
    Buffer.from("a\n\x7fELF\x02\x01\0\0\xff\nb\n", "latin1"),
    "a\n[binary data left out]\n\nb\n",
  ],
  [
    "binary data in a line",
    Buffer.from("before\0\xff\xfeafter\n", "latin1"),
    "before\n[binary data left out]\nafter\n",
  ],
])("draws %s", ([, bytes, text]) => {
  expect(drawn(bytes)).toBe(text);
});

test("a long-running bar holds no memory, and ends as its last state", () => {
  const states = Array.from({ length: 30_000 }, (_, index) => `\rcopy ${index}`);
  expect(drawn(...states, "\n")).toBe("copy 29999\n");
});

test("any split of the bytes draws the same", () => {
  const piece = fc.constantFrom("a", "€", "🙂", " ", "\n", "\r", "\r\n", "\b", "\x1b[31m", "\x1b[2K", "\x1b]0;t\x07");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), fc.array(fc.nat(200)), (pieces, points) => {
      const bytes = Buffer.from(pieces.join(""));
      const cuts = [0, ...points.toSorted((a, b) => a - b)];
      expect(drawn(...cuts.map((cut, index) => bytes.subarray(cut, cuts[index + 1])))).toBe(drawn(bytes));
    }),
  );
});

test("no bytes leave a control character", () => {
  fc.assert(
    fc.property(fc.array(fc.uint8Array({ maxLength: 60 })), (chunks) => {
      expect(drawn(...chunks)).not.toMatch(/[\0-\x08\x0b-\x1f\x7f-\x9f]/);
    }),
  );
});
