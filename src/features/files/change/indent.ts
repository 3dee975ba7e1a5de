// Carries indentation over from the model's style to the file's.
import { indentOf } from "./slips.ts";

const TAB = "\t";
const TAB_WIDTH = 4;
const SCALES = [0.5, 1, 2];
const SAMPLE_LINES = 5000;

export const widthOf = (indent: string): number => indent.replaceAll(TAB, " ".repeat(TAB_WIDTH)).length;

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

  const fileUnit = unitOf(file) ?? "    ";
  const scale = scaleOf(anchors, unitOf(wanted.slice(skip)), fileUnit);
  return (line, near, index) => {
    if (line === "" || index < skip) return line;
    const indent = indentOf(line);
    const alike = anchors.filter(({ theirs }) => theirs === indent);
    const { theirs, own } = (alike.length > 0 ? alike : anchors).reduce((best, each) =>
      Math.abs(each.index - near) < Math.abs(best.index - near) ? each : best,
    );
    const shift = widthOf(indent) - widthOf(theirs);
    // An odd space aligns something, such as the stars of a comment, and is not scaled.
    const width = Math.max(0, Math.round(widthOf(own) + (shift - (shift % 2)) * scale + (shift % 2)));
    const inTabs = (own || fileUnit).startsWith(TAB);
    const fitted = inTabs ? TAB.repeat(width / TAB_WIDTH) + " ".repeat(width % TAB_WIDTH) : " ".repeat(width);
    return (shift === 0 ? own : fitted) + line.slice(indent.length);
  };
}

/** How many of the file's columns one of the model's stands for. */
function scaleOf(anchors: { theirs: string; own: string }[], theirUnit: string | undefined, fileUnit: string): number {
  const widths = anchors.map(({ theirs, own }) => ({ theirs: widthOf(theirs), own: widthOf(own) }));
  const { theirs, own } = widths[0]!;
  // Two lines at different depths show it.
  const shown = widths
    .map((other) => (other.own - own) / (other.theirs - theirs))
    .find((ratio) => SCALES.includes(ratio));
  if (shown) return shown;
  // One depth leaves it open whether the model has another unit or has only moved the text sideways.
  const byUnits = widthOf(fileUnit) / widthOf(theirUnit ?? fileUnit);
  if (own / theirs === byUnits) return byUnits;
  if (fileUnit !== TAB || theirUnit === TAB) return 1;
  return SCALES.includes(own / theirs) ? own / theirs : byUnits;
}
