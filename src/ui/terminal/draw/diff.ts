// Diffs with line numbers, highlighted code, and the changed words marked.
import type { FileDiff } from "../../../protocol/views.ts";
import { exact } from "../exact.ts";
import { band, behind, bold, colourless, muted, paint } from "../theme.ts";
import { highlight } from "./highlight.ts";
import { clean, moreLines, wrap } from "./layout.ts";
import { lazy } from "./lazy.ts";

interface Row {
  /** `@` stands between two hunks. */
  sign: string;
  number: number;
  text: string;
  /** The line that it replaces, or that replaces it. */
  other?: Row;
}

const words = lazy(async () => (await import("diff")).diffWordsWithSpace);
const MOST_WORD_EDITS = 40;
const LONGEST_COMPARED = 1000;
/** A line that keeps less than this is rewritten, and marks on most of it would say nothing. */
const LEAST_SHARE_KEPT = 0.35;

function parse(hunks: string): Row[] {
  const rows: Row[] = [];
  let [before, after] = [1, 1];
  let removed: Row[] = [];
  for (const line of hunks.replace(/\n$/, "").split("\n")) {
    const [sign = " ", text] = [line[0], line.slice(1).replace(/\r$/, "")];
    if (sign === "\\" || hunks === "") continue;
    if (sign === "@") [before = 1, after = 1] = line.match(/(?<=[-+])\d+/g)?.map(Number) ?? [];
    const row: Row = { sign, text, number: sign === "-" ? before : after };
    if (sign === " " || sign === "-") before++;
    if (sign === " " || sign === "+") after++;
    if (sign === "-" && rows.at(-1)?.sign !== "-") removed = [];
    if (sign === "-") removed.push(row);
    else if (sign !== "+") removed = [];
    else if ((row.other = removed.shift())) row.other.other = row;
    if (sign !== "@" || rows.length > 0) rows.push(row);
  }
  return rows;
}

const shown = ({ text }: Row) => clean(exact(text));

/** Where in the row's text the marks start and stop, by turns. */
function markEdges(row: Row): number[] {
  if (!row.other || row.text.length + row.other.text.length > LONGEST_COMPARED) return [];
  const [old, fresh] = row.sign === "-" ? [row, row.other] : [row.other, row];
  const changes = words()(shown(old), shown(fresh), { maxEditLength: MOST_WORD_EDITS }) ?? [];
  const edges: number[] = [];
  let [at, kept] = [0, 0];
  for (const { value, added, removed } of changes) {
    if (row === old ? added : removed) continue;
    if (added || removed) edges.push(at, at + value.length);
    else kept += value.trim().length;
    at += value.length;
  }
  return kept >= LEAST_SHARE_KEPT * Math.min(old.text.trim().length, fresh.text.trim().length) ? edges : [];
}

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
    code = withMarks(code, markEdges(row), on, off);
  }
  const sign = change ? paint(change === "added" ? "success" : "error", row.sign) : " ";
  return wrap(code, width - digits - 3).map((line, index) => {
    const whole = `${muted((index === 0 ? String(row.number) : "").padStart(digits))} ${sign} ${line}`;
    return change ? band(change, whole) : whole;
  });
}

/** "+3 -1" */
export function diffCounts(files: FileDiff[]): string {
  const lines = (sign: RegExp) => files.reduce((sum, { hunks }) => sum + (hunks.match(sign)?.length ?? 0), 0);
  const [added, removed] = [lines(/^\+/gm), lines(/^-/gm)];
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
    const { path, change, note, hunks } = file;
    const about = [(change !== "changed" || !hunks) && change, note].filter(Boolean).join(", ");
    const heading = [named && bold(clean(exact(path))), named && diffCounts([file]), muted(clean(about))];
    if (lines.length > 0) add(() => [""]);
    if (named || note || !hunks) add(() => wrap(heading.filter(Boolean).join(" "), width));
    const rows = parse(hunks);
    const digits = String(rows.reduce((highest, { number }) => Math.max(highest, number), 0)).length;
    for (const row of rows) add(() => drawRow(row, path, digits, width));
  }
  return hidden > 0 ? [...lines, moreLines(hidden)] : lines;
}
