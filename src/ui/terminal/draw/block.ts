// Everything that the conversation shows, as lines.
import { formatMs } from "../../../base/duration.ts";
import { messageOf } from "../../../base/errors.ts";
import { formatCost } from "../../../base/format.ts";
import { count, oneLine } from "../../../base/text.ts";
import type { Entry } from "../../../client/transcript.ts";
import type { TurnReport } from "../../../protocol/events.ts";
import { textOf } from "../../../protocol/parts.ts";
import { checkLine } from "../../print/lines.ts";
import { ENDINGS } from "../../shared/words.ts";
import type { Shown } from "../face.ts";
import { band, bold, italic, muted, paint, theme } from "../theme.ts";
import { drawCard } from "./card.ts";
import { clean, clip, firstLines, hang, indent, moreLines, wrap } from "./layout.ts";
import { drawMarkdown, drawPiece } from "./markdown.ts";
import type { Piece } from "./pieces.ts";
import { drawView } from "./view.ts";

export type Block = (Entry | Shown | { kind: "piece"; piece: Piece } | { kind: "banner"; about: string }) & {
  seq: number;
};

const INPUT_LINES = 12;
const MOST_FILES_NAMED = 6;

function drawInput(text: string, width: number, expanded: boolean): string[] {
  const lines = text.split("\n");
  const folded = !expanded && lines.length > INPUT_LINES;
  // The end stays, because the request is often after what was pasted.
  const kept = folded ? [...lines.slice(0, 6), undefined, ...lines.slice(-3)] : lines;
  const shown = kept.map((line) =>
    line === undefined ? moreLines(lines.length - 9) : clean(expanded ? line : line.slice(0, 10_000)),
  );
  const rows = hang(`${paint("accent", theme.labels.prompt)} `, shown.join("\n"), width);
  return firstLines(rows, expanded ? Infinity : 2 * INPUT_LINES).map((line) => band("input", line));
}

function drawEnding({ outcome, reason, ms, steps, cost, filesChanged, check }: TurnReport, width: number): string[] {
  const [colour, words] = ENDINGS[outcome];
  const figures = [formatMs(ms), steps > 1 && count(steps, "step"), cost && formatCost(cost)].filter(Boolean);
  const others = filesChanged.length - MOST_FILES_NAMED;
  const files = filesChanged.slice(0, MOST_FILES_NAMED).join(", ") + (others > 0 ? ` and ${others} more` : "");
  const checked = check?.passed ? paint(check.stale ? "warning" : "success", "✓ ") : paint("error", "✗ ");
  return [
    ...wrap(paint(colour, words) + muted(figures.map((figure) => ` · ${figure}`).join("")), width),
    ...(reason ? wrap(paint(colour, clean(reason)), width) : []),
    ...(files ? hang(paint("accent", "± "), `changed ${clean(files)}  ${muted("/diff · /undo")}`, width) : []),
    ...(check ? hang(checked, clean(checkLine(check)), width) : []),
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
    lines = drawBody(
      { kind: "error", text: `This cannot be drawn: ${messageOf(thrown)}`, seq: block.seq },
      width,
      false,
    );
  }
  return hasGap(block, before) || (expanded && block.kind === "tool") ? ["", ...lines] : lines;
}
