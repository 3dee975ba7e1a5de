// Diffs with line numbers, highlighted code, and the changed words marked.
import type { FileDiff } from "../../../protocol/views.ts";
import { aboutFile, linesChanged, markEdges, type Row, rowsOf } from "../../shared/diff.ts";
import { exact } from "../../shared/exact.ts";
import { band, behind, bold, colourless, muted, paint } from "../theme.ts";
import { highlight } from "./highlight.ts";
import { clean, more, wrap } from "./layout.ts";
import { lazy } from "./lazy.ts";

const words = lazy(async () => (await import("diff")).diffWordsWithSpace);
const shown = ({ text }: Row) => clean(exact(text));

/** Puts `on` and `off` into coloured text, at positions that count its characters only. */
function withMarks(coloured: string, edges: number[], on: string, off: string): string {
  if (edges.length === 0) return coloured;
  let at = 0;
  return coloured.replace(/\x1b\[[\d;]*m|[^]/g, (unit) => {
    if (unit.length > 1) return unit;
    const [starts, ends] = [edges.lastIndexOf(at) % 2 === 0, edges.indexOf(++at) % 2 === 1];
    return (starts ? on : "") + unit + (ends ? off : "");
  });
}

function drawRow(row: Row, path: string, digits: number, width: number): string[] {
  if (row.sign === "@") return [muted("⋮".padStart(digits))];
  const change = row.sign === "+" ? "added" : row.sign === "-" ? "removed" : undefined;
  let code = highlight(shown(row), path);
  if (change) {
    const [on, off] = colourless ? ["\x1b[7m", "\x1b[27m"] : [behind(`${change}Word`), behind(change)];
    code = withMarks(code, markEdges(row, shown, words), on, off);
  }
  const sign = change ? paint(change === "added" ? "success" : "error", row.sign) : " ";
  return wrap(code, width - digits - 3).map((line, index) => {
    const whole = `${muted((index === 0 ? String(row.number) : "").padStart(digits))} ${sign} ${line}`;
    return change ? band(change, whole) : whole;
  });
}

/** "+3 -1" */
export function diffCounts(files: FileDiff[]): string {
  const { added, removed } = linesChanged(files);
  return [added && paint("success", `+${added}`), removed && paint("error", `-${removed}`)].filter(Boolean).join(" ");
}

/** Rows past `most` are counted and not drawn. */
export function drawDiff(files: FileDiff[], width: number, { most = Infinity, named = true } = {}): string[] {
  const lines: string[] = [];
  let hidden = 0;
  const add = (draw: () => string[]) => {
    const drawn = lines.length < most ? draw() : [""];
    for (const line of drawn) {
      if (lines.length < most) lines.push(line);
      else hidden++;
    }
  };
  for (const file of files) {
    const { path, hunks } = file;
    const heading = [named && bold(clean(exact(path))), named && diffCounts([file]), muted(clean(aboutFile(file)))];
    if (lines.length > 0) add(() => [""]);
    if (named || file.note || !hunks) add(() => wrap(heading.filter(Boolean).join(" "), width));
    const rows = rowsOf(hunks);
    const digits = String(rows.reduce((highest, { number }) => Math.max(highest, number), 0)).length;
    for (const row of rows) add(() => drawRow(row, path, digits, width));
  }
  return hidden > 0 ? [...lines, more(hidden)] : lines;
}
