// Each kind of view, in colour.
import { formatCount } from "../../../base/format.ts";
import type { View, ViewOf } from "../../../protocol/views.ts";
import { viewText } from "../../print/view.ts";
import { exact } from "../exact.ts";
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
const SHARE_COLOURS: Colour[] = ["name", "accent", "string", "keyword", "type", "error", "warning"];
const SHARE_FILLS = "█▓▒#=*+";
const BAR_WIDTH = 60;
const COLUMN_GAP = "  ";

export const drawCommand = (command: string, width: number): string[] =>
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

/** Lays out styled cells. Where they do not fit, the widest columns give way and wrap. */
export function drawColumns(rows: string[][], width: number): string[] {
  const natural = (rows[0] ?? []).map((_, column) => widest(rows.flatMap((row) => row[column]?.split("\n") ?? [])));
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
  return drawColumns([...heading, ...rows.map((row) => row.map(clean))], width);
}

function drawShares({ total, unit, parts }: ViewOf<"shares">, width: number): string[] {
  const used = parts.reduce((sum, { amount }) => sum + amount, 0);
  const [cells, whole] = [Math.min(width, BAR_WIDTH), Math.max(total, used, 1)];
  const fill = (index: number, length: number) =>
    paint(
      SHARE_COLOURS[index % SHARE_COLOURS.length]!,
      SHARE_FILLS[colourless ? index % SHARE_FILLS.length : 0]!.repeat(length),
    );
  let [bar, drawn, sum] = ["", 0, 0];
  for (const [index, { amount }] of parts.entries()) {
    // Whatever is there at all gets a cell.
    const end = Math.min(
      cells,
      Math.max(Math.round((cells * (sum += amount)) / whole), drawn + Math.sign(amount), drawn),
    );
    bar += fill(index, end - drawn);
    drawn = end;
  }
  const row = (label: string, amount: number) => [
    label,
    formatCount(amount).padStart(6),
    muted(`${((100 * amount) / (total || 1)).toFixed(1)}%`.padStart(6)),
  ];
  const rows = parts.map(({ label, amount }, index) => row(`${fill(index, 1)} ${clean(label)}`, amount));
  return [
    bar + paint("rule", "░".repeat(cells - drawn)),
    ...wrap(muted(`${formatCount(used)} of ${formatCount(total)} ${clean(unit)}`), width),
    "",
    ...drawColumns([...rows, row(`${paint("rule", "░")} Free`, Math.max(0, total - used))], width),
  ];
}
