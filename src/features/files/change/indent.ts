// Carries indentation over from the model's style to the file's.
import { indentOf } from "./slips.ts";

const TAB = "\t";
const SAMPLE_LINES = 5000;

export const widthOf = (indent: string): number => indent.replaceAll(TAB, "    ").length;

/** One level of indentation: a tab, or the commonest step in spaces. Undefined where the lines do not show it. */
function unitOf(lines: string[]): string | undefined {
  const votes = new Map<string, number>();
  const indents = lines
    .slice(0, SAMPLE_LINES)
    .filter((line) => line.trim())
    .map(indentOf);
  indents.forEach((indent, index) => {
    const step = Math.abs(indent.length - (indents[index - 1] ?? indent).length);
    const unit = indent.startsWith(TAB) ? TAB : [2, 3, 4, 8].includes(step) ? " ".repeat(step) : undefined;
    if (unit) votes.set(unit, (votes.get(unit) ?? 0) + 1);
  });
  return [...votes].sort((a, b) => b[1] - a[1] || a[0].length - b[0].length)[0]?.[0];
}

/** Indents line `index` of the new text, which goes where line `near` of the matched text is. */
export type Reindent = (line: string, near: number, index: number) => string;

/** `said` is the model's copy of the file's `actual` lines. The first `skip` of them do not start a line. */
export function reindenter(said: string[], actual: string[], wanted: string[], file: string[], skip: number): Reindent {
  const anchors = said
    .map((line, index) => ({ index, theirs: indentOf(line), own: indentOf(actual[index]!) }))
    .filter(({ index }) => index >= skip && said[index]!.trim());
  if (anchors.every(({ theirs, own }) => theirs === own)) return (line) => line;

  const fileUnit = unitOf(actual.slice(skip)) ?? unitOf(file) ?? "    ";
  const theirUnit = unitOf(said.slice(skip)) ?? unitOf(wanted.slice(skip)) ?? (fileUnit === TAB ? "    " : fileUnit);
  const [theirStep, ownStep] = [widthOf(theirUnit), widthOf(fileUnit)];
  return (line, near, index) => {
    if (line === "" || index < skip) return line;
    const indent = indentOf(line);
    const alike = anchors.filter(({ theirs }) => theirs === indent);
    const anchor = (alike.length > 0 ? alike : anchors).reduce((best, each) =>
      Math.abs(each.index - near) < Math.abs(best.index - near) ? each : best,
    );
    const shift = widthOf(indent) - widthOf(anchor.theirs);
    if (shift === 0) return anchor.own + line.slice(indent.length);
    // Whole levels are converted. What is left over aligns something, and stays.
    const width = Math.max(0, widthOf(anchor.own) + Math.trunc(shift / theirStep) * ownStep + (shift % theirStep));
    const own = fileUnit === TAB ? TAB.repeat(width / ownStep) + " ".repeat(width % ownStep) : " ".repeat(width);
    return own + line.slice(indent.length);
  };
}
