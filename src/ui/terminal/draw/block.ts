// Everything that the conversation shows, as lines.
import { messageOf } from "../../../base/errors.ts";
import { head, oneLine, tail } from "../../../base/text.ts";
import type { Entry } from "../../../client/transcript.ts";
import type { TurnReport } from "../../../protocol/events.ts";
import { textOf } from "../../../protocol/parts.ts";
import { checkLine, fileList } from "../../print/lines.ts";
import { ENDINGS, figuresOf, toneOf } from "../../shared/words.ts";
import type { Shown } from "../face.ts";
import { band, bold, italic, muted, paint, theme } from "../theme.ts";
import { drawCard } from "./card.ts";
import { clean, clip, firstLines, hang, indent, more, wrap } from "./layout.ts";
import { drawMarkdown, drawPiece } from "./markdown.ts";
import type { Piece } from "./pieces.ts";
import { drawView } from "./view.ts";

export type Block = (Entry | Shown | { kind: "piece"; piece: Piece } | { kind: "banner"; about: string }) & {
  seq: number;
};

const INPUT_LINES = 12;

/** The end stays, because the request is often after what was pasted. */
function shortened(text: string, width: number): string {
  const lines = text.split("\n");
  const isTall = lines.length > INPUT_LINES;
  if (!isTall && text.length <= 2 * INPUT_LINES * width) return clean(text);
  const [start, end] = [head(lines.slice(0, 6).join("\n"), 6 * width), tail(lines.slice(-3).join("\n"), 3 * width)];
  const gap = isTall ? more(lines.length - 9) : more(text.length - start.length - end.length, "more character");
  return [clean(start), gap, clean(end)].join("\n");
}

function drawInput(text: string, width: number, expanded: boolean): string[] {
  const shown = expanded ? clean(text) : shortened(text, width - 2);
  return hang(`${paint("accent", theme.labels.prompt)} `, shown, width).map((line) => band("input", line));
}

function drawEnding(report: TurnReport, width: number): string[] {
  const { outcome, reason, filesChanged, check } = report;
  const [colour, words] = ENDINGS[outcome];
  const files = clean(fileList(filesChanged));
  return [
    ...wrap(paint(colour, words) + muted(` · ${figuresOf(report)}`), width),
    ...(reason ? wrap(paint(colour, clean(reason)), width) : []),
    ...(files ? hang(paint("accent", "± "), `changed ${files}  ${muted("/diff · /undo")}`, width) : []),
    ...(check ? hang(paint(toneOf(check), check.passed ? "✓ " : "✗ "), clean(checkLine(check)), width) : []),
  ];
}

function drawThinking(text: string, width: number, expanded: boolean): string[] {
  if (expanded) return hang(muted("∴ "), italic(muted(clean(text).trim())), width);
  return [muted(`∴ ${italic(clip(clean(oneLine(text, 400)).replaceAll("**", ""), width - 2))}`)];
}

function drawBody(block: Block, width: number, expanded: boolean): string[] {
  switch (block.kind) {
    case "banner":
      return wrap(`${bold(paint("accent", theme.banner))}  ${muted(clean(block.about))}`, width);
    case "input": {
      if (block.source === "shell") {
        const [, command = "", ...output] = textOf(block.parts).split("\n");
        const printed = output.length > 0 ? wrap(muted(clean(output.join("\n"))), width) : [];
        return [
          ...drawInput(command.replace(/^\$ /, "!"), width, expanded),
          ...firstLines(printed, expanded ? Infinity : INPUT_LINES),
        ];
      }
      // A picture that was pasted is already named in the text.
      const text = textOf(block.parts);
      const unnamed = block.parts.flatMap((part) =>
        part.type === "media" && !text.includes("[image: ") ? `[${part.label}]` : [],
      );
      return drawInput([...unnamed, text].join("\n").trim(), width, expanded);
    }
    case "typed":
      return drawInput(block.text, width, expanded);
    case "text":
      return drawMarkdown(block.text, width);
    case "piece":
      return drawPiece(block.piece, width);
    case "thinking":
      return drawThinking(block.text, width, expanded);
    case "tool":
      return drawCard(block, width, expanded);
    case "note": {
      const [colour, mark] = block.level === "info" ? (["muted", "·"] as const) : (["warning", "!"] as const);
      const view = block.view ? indent(drawView(block.view, width - 2)) : [];
      return [...hang(paint(colour, `${mark} `), paint(colour, clean(block.text).trim()), width), ...view];
    }
    case "error":
      return hang(paint("error", "✗ "), paint("error", clean(block.text)), width);
    case "view":
      return drawView(block.view, width);
    case "end":
      return drawEnding(block.report, width);
  }
}

/** Cards stand together, as do notes, and the pieces of a paragraph or a list. */
function hasGap(block: Block, before: Block | undefined): boolean {
  if (block.kind === "piece") return block.piece.gap;
  return !(block.kind === before?.kind && (block.kind === "tool" || block.kind === "note"));
}

export function drawBlock(block: Block, before: Block | undefined, width: number, expanded = false): string[] {
  let lines;
  try {
    lines = drawBody(block, width, expanded);
  } catch (thrown) {
    // A promise is a module that is still loading. Anything else, such as a plugin's faulty view, must not end the session.
    if (thrown instanceof Promise) throw thrown;
    lines = wrap(paint("error", clean(`✗ This cannot be drawn: ${messageOf(thrown)}`)), width);
  }
  return hasGap(block, before) || (expanded && block.kind === "tool") ? ["", ...lines] : lines;
}
