// A tool call: one line, and under it the little of its result that matters at a glance.
import { count, oneLine, tail } from "../../../base/text.ts";
import { type ToolEntry, viewOf } from "../../../client/transcript.ts";
import { textOf } from "../../../protocol/parts.ts";
import { needsNames } from "../../shared/diff.ts";
import { isSilent, slowness, targetOf } from "../../shared/words.ts";
import { visibleWidth } from "../pi.ts";
import { bold, type Colour, muted, paint } from "../theme.ts";
import { diffCounts, drawDiff } from "./diff.ts";
import { clean, clip, firstLines, indent, more, wrap } from "./layout.ts";
import { drawView } from "./view.ts";

const MARKS: Record<ToolEntry["state"], [Colour, string]> = {
  waiting: ["muted", "○"],
  running: ["accent", "○"],
  done: ["success", "●"],
  failed: ["error", "✗"],
};
const OUTPUT_LINES = 5;
const VIEW_LINES = 16;

/** A result of many lines that has no view, as a search gives, is only counted. */
function isCounted({ result }: ToolEntry): boolean {
  return Boolean(result && !result.view && !result.isError && textOf(result.parts).trim().includes("\n"));
}

function facts(entry: ToolEntry): string {
  const { view, parts = [] } = entry.result ?? {};
  const partial = view?.type === "file" && view.lines > 0 && view.lines < (view.totalLines ?? Infinity);
  return [
    view?.type === "diff" && diffCounts(view.files),
    view?.type === "file" &&
      muted(partial ? `lines ${view.firstLine}-${view.firstLine + view.lines - 1}` : count(view.lines, "line")),
    view?.type === "image" && muted("picture"),
    isCounted(entry) && muted(count(textOf(parts).trim().split("\n").length, "line")),
    muted(slowness(entry)),
  ]
    .filter(Boolean)
    .join(" ");
}

/** The end of the output, which is where a command says how it went. */
function lastLines(output: string, width: number): string[] {
  const lines = output.trimEnd().split("\n");
  const shown = lines.length <= OUTPUT_LINES ? lines : lines.slice(1 - OUTPUT_LINES);
  return [
    ...(shown === lines ? [] : [more(lines.length - shown.length, "earlier line")]),
    ...shown.map((line) => muted(clip(clean(line.slice(0, 4 * width)), width))),
  ];
}

function drawBody(entry: ToolEntry, width: number, expanded: boolean): string[] {
  const { result, output } = entry;
  if (!result) return output.trim() ? lastLines(tail(output, 2000), width).slice(1 - OUTPUT_LINES) : [];
  const [{ denial, isError }, view] = [result, viewOf(result)];
  const text = textOf(result.parts).trimEnd();
  if (denial && !view) return wrap(paint("error", clean(`Refused: ${denial.reason}`)), width);
  const most = expanded ? Infinity : VIEW_LINES;
  if (view?.type === "diff") return drawDiff(view.files, width, { most, named: needsNames(view.files, entry.target) });
  if (view?.type === "terminal" && !expanded) return isSilent(view.output!) ? [] : lastLines(view.output!, width);
  if (view && view.type !== "file" && view.type !== "image") return drawView(view, width, most);
  if (expanded) return wrap(clean(text), width);
  if (view || isCounted(entry)) return [];
  return firstLines(wrap(paint(isError ? "error" : "muted", clean(text.slice(0, 2000))), width), OUTPUT_LINES);
}

export function drawCard(entry: ToolEntry, width: number, expanded: boolean): string[] {
  const start = `${paint(...MARKS[entry.state])} ${bold(oneLine(clean(entry.call.name), 64))}`;
  const end = facts(entry);
  const target = clip(targetOf(entry), width - visibleWidth(`${start} ${end && `  ${end}`}`));
  return [`${start} ${target}${end && `  ${end}`}`, ...indent(drawBody(entry, width - 2, expanded))];
}
