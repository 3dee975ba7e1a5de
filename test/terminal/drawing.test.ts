import xterm from "@xterm/headless";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSplitter, piecesOf } from "../../src/ui/terminal/draw/pieces.ts";
import { createFolds } from "../../src/ui/terminal/input/folds.ts";
import { createPainter } from "../../src/ui/terminal/painter.ts";

const line = fc.constantFrom(
  "",
  "word",
  "- item",
  "  - inner",
  "1. step",
  "```",
  "```js",
  "   ```sh",
  "   ```",
  "~~~~",
  "    deep",
  "| a | b |",
  "# 題",
);
const markdown = fc.array(line, { maxLength: 80, size: "max" }).map((lines) => lines.join("\n"));

test("Markdown is cut into the same pieces however it arrives, and only its fences are lost", () => {
  fc.assert(
    fc.property(markdown, fc.integer({ min: 1, max: 9 }), (text, size) => {
      const splitter = createSplitter();
      const chunks = text.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [];
      const pieces = [...chunks.flatMap((chunk) => splitter.push(chunk)), ...splitter.end()];
      expect(pieces).toEqual(piecesOf(text));
      const words = (of) => of.replace(/[`~]+\w*/g, "").match(/\S+/g) ?? [];
      expect(words(pieces.map((piece) => piece.text).join("\n"))).toEqual(words(text));
    }),
  );
});

test("after any frames, the terminal holds each finished line once and then the live rows", async () => {
  const lines = (options) => fc.array(fc.constantFrom("", "a", "日本語", "0123456789"), options);
  const frames = fc.array(fc.tuple(lines({ maxLength: 8 }), lines({ minLength: 1, maxLength: 5 }), fc.boolean()), {
    minLength: 1,
  });
  await fc.assert(
    fc.asyncProperty(frames, async (given) => {
      const terminal = new xterm.Terminal({ cols: 10, rows: 5, allowProposedApi: true });
      const screen = createPainter((output) => terminal.write(output));
      for (const [finished, live, afresh] of given) {
        if (afresh) screen.takeBackLive();
        screen.paint(finished, live, 10);
      }
      await new Promise((done) => terminal.write("", done));
      const buffer = terminal.buffer.active;
      const shown = Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row).translateToString(true));
      expect(shown.join("\n").trimEnd()).toBe(
        [...given.flatMap(([finished]) => finished), ...given.at(-1)[1]].join("\n").trimEnd(),
      );
    }),
  );
});

test("whatever is pasted comes back out of the folds as it was", () => {
  const unit = fc.constantFrom("a", " ", "\t", "\n", "$&", "😀", "[pasted 11 lines]", "\u{10e000}", "\u{10e001}");
  fc.assert(
    fc.property(fc.array(fc.string({ unit, maxLength: 120, size: "max" })), (pastes) => {
      const folds = createFolds();
      expect(folds.expand(pastes.map(folds.paste).join(""))).toBe(pastes.join(""));
    }),
  );
});
