// Each kind of view, in colour.
import { formatCount } from "../../../base/format.ts";
import type { View, ViewOf } from "../../../protocol/views.ts";
import { viewText } from "../../print/view.ts";
import { exact } from "../../shared/exact.ts";
import { percent, sharesOf } from "../../shared/shares.ts";
import { bold, type Colour, colourless, muted, paint } from "../theme.ts";
import { drawDiff } from "./diff.ts";
import { highlight } from "./highlight.ts";
import { clean, firstLines, hang, pad, widest, wrap } from "./layout.ts";
import { drawMarkdown } from "./markdown.ts";

const MARKS: Record<string, [Colour, string]> = {
  open: ["muted", "○"],
  active: ["accent", "●"],
  done: ["success", "✓"],
  failed: ["error", "✗"],
  plain: ["muted", "•"],
};
/** In place of colours. */
const SHARE_FILLS = "█▓▒#=*";
const BAR_WIDTH = 60;
const COLUMN_GAP = "  ";

const drawCommand = (command: string, width: number): string[] =>
  hang(muted("$ "), highlight(clean(exact(command)), "bash"), width);

export function drawView(view: View, width: number, most = Infinity): string[] {
  return view.type === "diff" ? drawDiff(view.files, width, { most }) : firstLines(drawWhole(view, width), most);
}

function drawWhole(view: View, width: number): string[] {
  switch (view.type) {
    case "text":
      return view.markdown ? drawMarkdown(view.text, width) : wrap(clean(view.text).trimEnd(), width);
    case "terminal":
      return [...drawCommand(view.command, width), ...(view.output ? wrap(clean(view.output).trimEnd(), width) : [])];
    case "list":
      return view.items.flatMap(({ text, detail, state }) =>
        hang(
          `${paint(...MARKS[state ?? "plain"]!)} `,
          clean(text) + (detail ? `  ${muted(clean(detail))}` : ""),
          width,
        ),
      );
    case "table":
      return drawTable(view, width);
    case "shares":
      return drawShares(view, width);
    default:
      return wrap(muted(viewText(view)), width);
  }
}

const naturalWidths = (rows: string[][]) =>
  (rows[0] ?? []).map((_, column) => widest(rows.flatMap((row) => row[column]?.split("\n") ?? [])));

/** Lays out styled cells. Where they do not fit, the widest columns give way and wrap. */
export function drawColumns(rows: string[][], width: number): string[] {
  const natural = naturalWidths(rows);
  const room = width - COLUMN_GAP.length * (natural.length - 1);
  let cap = width;
  while (cap > 4 && natural.reduce((sum, each) => sum + Math.min(each, cap), 0) > room) cap--;
  const widths = natural.map((each) => Math.min(each, cap));
  return rows.flatMap((row) => {
    const cells = widths.map((each, column) => wrap(row[column] ?? "", each));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      cells
        .map((cell, column) => pad(cell[line] ?? "", widths[column]!))
        .join(`\x1b[22;39m${COLUMN_GAP}`)
        .trimEnd(),
    );
  });
}

function drawTable({ columns, rows }: ViewOf<"table">, width: number): string[] {
  const heading = columns.some(Boolean) ? [columns.map((name) => bold(muted(clean(name))))] : [];
  const cells = [...heading, ...rows.map((row) => row.map(clean))];
  const fits = (table: string[][]) =>
    naturalWidths(table).reduce((sum, each) => sum + each + COLUMN_GAP.length, 0) <= width + COLUMN_GAP.length;
  // A few rows that are too wide read better on their side than wrapped.
  const turned = columns.map((_, column) => cells.map((row) => row[column] ?? ""));
  return drawColumns(!fits(cells) && cells.length < columns.length && fits(turned) ? turned : cells, width);
}

/** One bar for how full the whole is, and one for what the used part is made of. */
function drawShares(view: ViewOf<"shares">, width: number): string[] {
  const { used, ranked, heading } = sharesOf(view);
  const cells = Math.min(width, BAR_WIDTH);
  const cellsFor = (amount: number, whole: number) =>
    Math.max(0, Math.min(cells, Math.round((cells * amount) / (whole || 1))));
  const fill = (rank: number, glyph: string, length = 1) =>
    paint(ranked[rank]!.colour, (colourless ? (SHARE_FILLS[rank] ?? "+") : glyph).repeat(length));
  let sum = 0;
  const madeOf = ranked.map(({ amount }, rank) =>
    fill(rank, "█", -cellsFor(sum, used) + cellsFor((sum += amount), used)),
  );
  const rows = ranked.map(({ label, amount }, rank) => [
    `${fill(rank, "■")} ${clean(label)}`,
    formatCount(amount).padStart(6),
    muted(percent(amount, used).padStart(4)),
  ]);
  const full = cellsFor(used, view.total);
  return [
    ...wrap(clean(heading), width),
    "█".repeat(full) + paint("rule", "░".repeat(cells - full)),
    ...(used > 0 ? ["", "Made up of", madeOf.join(""), ...drawColumns(rows, width)] : []),
  ];
}
