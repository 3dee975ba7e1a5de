import { runInNewContext } from "node:vm";
import type { MarkdownTheme } from "@earendil-works/pi-tui";
import { attempt } from "../../../base/attempt.ts";
import { steadyNow } from "../../../base/clock.ts";
import { isProse, isShallow } from "../../../base/prose.ts";
import { setCapabilities } from "../pi.ts";
import { band, bold, colourless, italic, muted, paint, strikethrough, underline } from "../theme.ts";
import { highlight } from "./highlight.ts";
import { clean, indent, wrap } from "./layout.ts";
import { lazy } from "./lazy.ts";
import { type Piece, piecesOf } from "./pieces.ts";

const library = lazy(() => {
  // A link's target is always spelt out, so that its words cannot hide where it leads.
  setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  return import("@earendil-works/pi-tui/dist/components/markdown.js");
});

const STYLES: MarkdownTheme = {
  heading: (text) => paint("accent", text),
  link: (text) => paint("name", text),
  linkUrl: muted,
  code: (text) => (colourless ? `\`${text}\`` : paint("code", text)),
  codeBlock: (text) => paint("code", text),
  codeBlockBorder: muted,
  quote: muted,
  quoteBorder: (text) => paint("rule", text),
  hr: (text) => paint("rule", text),
  listBullet: (text) => muted(text.replace(/^- /, "• ")),
  bold,
  italic,
  strikethrough,
  underline,
};

/** The parser would swallow a link's definition, and its uses are in other pieces. */
const DEFINITION = /^(?=\[[^\]\n]+\]:)/gm;

const TABLE = /^\|.*\n[-:| ]+\n/;
/** For all the Markdown of one frame. */
const MOST_MS = 2000;
/** A piece that is no longer than this cannot take long. */
const SHORT = 2000;
let deadline: number | undefined;

/** The parser has no deadline of its own, and only `vm` can stop code that is running. */
function inTime(length: number, draw: () => string[]): string[] | undefined {
  if (deadline === undefined) queueMicrotask(() => (deadline = undefined));
  const timeout = Math.floor((deadline ??= steadyNow() + MOST_MS) - steadyNow());
  if (timeout <= 0) return undefined;
  return attempt(length <= SHORT ? draw : () => runInNewContext("draw()", { draw }, { timeout }));
}

function drawProse(text: string, width: number): string[] {
  if (!isShallow(text) || !(TABLE.test(text) ? text.split("\n") : [text]).every(isProse)) return wrap(text, width);
  // Formulas stay as written: a shell's $VARIABLES are likelier here than LaTeX.
  const markdown = new (library().Markdown)(text.replace(DEFINITION, "\\"), 0, 0, STYLES, undefined, {
    renderLatex: false,
  });
  return (
    inTime(text.length, () => markdown.render(Math.max(2, width)).map((line) => line.trimEnd())) ?? wrap(text, width)
  );
}

/** Code starts in the first column, so that it can be copied as it is. Without colour, only an indent can set it apart. */
const drawCode = (code: string, language: string, width: number) =>
  colourless ? indent(wrap(code, width - 2)) : wrap(highlight(code, language), width).map((line) => band("code", line));

export function drawPiece({ text, language, indent: depth }: Piece, width: number): string[] {
  const margin = Math.min(depth, width >> 1);
  const lines =
    language === undefined ? drawProse(clean(text), width - margin) : drawCode(clean(text), language, width - margin);
  return indent(lines, " ".repeat(margin));
}

export const drawMarkdown = (text: string, width: number): string[] =>
  piecesOf(text).flatMap((piece, index) => [...(index > 0 && piece.gap ? [""] : []), ...drawPiece(piece, width)]);
