// Views as plain text.
import { formatCount } from "../../base/format.ts";
import { count, inert } from "../../base/text.ts";
import type { FileDiff, View, ViewOf } from "../../protocol/views.ts";

const MARKS = { open: "[ ] ", active: "[>] ", done: "[x] ", failed: "[!] " };

export const viewText = (view: View): string => inert(draw(view)).trimEnd();

function draw(view: View): string {
  switch (view.type) {
    case "text":
      return view.text;
    case "terminal":
      return `$ ${view.command}\n${view.output ?? ""}`;
    case "diff":
      return view.files.map(drawDiff).join("");
    case "file":
      return `${view.path}: ${count(view.lines, "line")} from line ${view.firstLine}`;
    case "list":
      return view.items
        .map(({ text, detail, state }) => `${state ? MARKS[state] : "- "}${text}${detail ? `  (${detail})` : ""}`)
        .join("\n");
    case "table":
      return drawTable(view);
    case "shares": {
      const rows = view.parts.map(({ label, amount }) => [
        label,
        formatCount(amount),
        `${((100 * amount) / view.total).toFixed(1)}%`,
      ]);
      return drawTable({ type: "table", columns: ["", view.unit, `of ${formatCount(view.total)}`], rows });
    }
    case "image":
      return `[picture: ${view.label}]`;
  }
}

function drawDiff({ path, change, hunks, note }: FileDiff): string {
  if (!hunks) return `${path}: ${change}${note ? ` (${note})` : ""}\n`;
  const before = change === "added" ? "/dev/null" : `a/${path}`;
  const after = change === "removed" ? "/dev/null" : `b/${path}`;
  return `--- ${before}\n+++ ${after}\n${hunks}${hunks.endsWith("\n") ? "" : "\n"}`;
}

function drawTable({ columns, rows }: ViewOf<"table">): string {
  const all = columns.some(Boolean) ? [columns, ...rows] : rows;
  const widths = columns.map((_, index) => all.reduce((widest, row) => Math.max(widest, row[index]?.length ?? 0), 0));
  return all
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
