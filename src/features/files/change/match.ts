// Finds the model's text in a file. Offsets are into the file as the model is shown it.
import { distance } from "fastest-levenshtein";
import { head } from "../../../base/text.ts";
import { widthOf } from "./indent.ts";
import { essence, indentOf } from "./slips.ts";

const NEAREST_LINES = 20;
const COMPARED_CHARACTERS = 200;
const COMPARED_LINES = 50_000;

export interface Span {
  start: number;
  end: number;
}

/** Each place where `part` starts. With a `stride` of 1, overlapping ones too. */
function* places(text: string, part: string, stride: number): Generator<number> {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + stride)) yield at;
}

export function* exactSpans(text: string, old: string, overlapping: boolean): Generator<Span> {
  for (const start of places(text, old, overlapping ? 1 : old.length)) yield { start, end: start + old.length };
}

/** Matches that differ only in indentation, trailing space or the kind of quotes. */
export function* looseSpans(lines: string[], said: string[]): Generator<Span> {
  const wanted = said.map(essence);
  if (wanted.every((line) => line === "")) return;
  const essences = lines.map(essence);
  const [first, last] = [said[0]!, said.at(-1)!];
  let [row, rowStart, essenceStart] = [0, 0, 0];
  for (const at of places(essences.join("\n"), wanted.join("\n"), 1)) {
    for (; essenceStart + essences[row]!.length < at; row++) {
      essenceStart += essences[row]!.length + 1;
      rowStart += lines[row]!.length + 1;
    }
    const matched = lines.slice(row, row + said.length);
    const [top, bottom] = [matched[0]!, matched.at(-1)!];
    const column = at - essenceStart;
    const endColumn = (said.length === 1 ? column : 0) + wanted.at(-1)!.length;
    // Space at either end of the model's text stands for the file's only at the ends of a line.
    const indented = first.trim() !== "" && indentOf(first) !== "";
    const padded = last.trim() !== "" && last.trimEnd() !== last;
    if ((indented && column > 0) || (padded && endColumn < bottom.trim().length)) continue;

    const withIndent = indented || (column === 0 && isDedented(said, matched));
    const start = first.trim() === "" ? top.length : withIndent ? 0 : indentOf(top).length + column;
    const end = last === "" ? 0 : padded ? bottom.length : indentOf(bottom).length + endColumn;
    yield { start: rowStart + start, end: rowStart + matched.join("\n").length - bottom.length + end };
  }
}

/** A first line without its indentation: has the model moved the whole block left, or only begun at the first word? */
function isDedented(said: string[], matched: string[]): boolean {
  const next = said.findIndex((line, index) => index > 0 && line.trim());
  return next > 0 && widthOf(indentOf(said[next]!)) < widthOf(indentOf(matched[next]!));
}

/** A sentence with the part of the file that is most like `said`, or nothing where none is like it. */
export function nearestText(lines: string[], said: string[], mask: (text: string) => string): string {
  const [essences, wanted] = [lines.map(essence), said.map(essence)];
  const top = bySharedLines(essences, wanted) ?? byLikestLine(essences, wanted);
  if (top === undefined) return "";
  const firstSlip = wanted.findIndex((line, index) => line !== essences[top + index]);
  const from = Math.max(0, top + Math.max(0, Math.min(firstSlip - 3, said.length - NEAREST_LINES)));
  const shown = lines.slice(from, from + Math.min(said.length, NEAREST_LINES));
  return ` The nearest text, from line ${from + 1}:\n${shown.map((line) => head(mask(line), 500)).join("\n")}`;
}

/** The line at which `wanted` would start so that most of its text lines up. */
function bySharedLines(lines: string[], wanted: string[]): number | undefined {
  const rows = new Map(wanted.map((line, row) => [line, row]));
  const votes = new Map<number, number>();
  let best: number | undefined;
  lines.forEach((line, index) => {
    // A closing brace is found everywhere, and says nothing.
    if (line.length < 4 || !rows.has(line)) return;
    const top = index - rows.get(line)!;
    votes.set(top, (votes.get(top) ?? 0) + line.length);
    if (best === undefined || votes.get(top)! > votes.get(best)!) best = top;
  });
  return best;
}

function byLikestLine(lines: string[], wanted: string[]): number | undefined {
  const longest = wanted.reduce((best, line) => (line.length > best.length ? line : best));
  const probe = longest.slice(0, COMPARED_CHARACTERS);
  let [best, fewest] = [-1, probe.length / 2];
  lines.slice(0, COMPARED_LINES).forEach((whole, index) => {
    const line = whole.slice(0, COMPARED_CHARACTERS);
    // The model may have quoted only part of the line, so the rest of it counts for little.
    const edits = distance(probe, line) - 0.9 * Math.max(0, line.length - probe.length);
    if (edits < fewest) [best, fewest] = [index, edits];
  });
  return best < 0 ? undefined : best - wanted.indexOf(longest);
}
