// Line diffs in time that grows with the text, whatever is in it.
import { diffArrays } from "diff";

export const CONTEXT_LINES = 3;
const MOST_HUNK_CHARACTERS = 200_000;
/** The search for the shortest diff costs up to lines times edits, so both are bounded. */
const MOST_EDITS = 1000;
const MOST_COMPARISONS = 5e7;

/** Old lines `from` to `to` give way to new lines `start` to `end`. The ends are exclusive. */
export interface Block {
  from: number;
  to: number;
  start: number;
  end: number;
}

/** Where two lists of lines differ, in order. */
export function changedBlocks(old: string[], fresh: string[]): Block[] {
  let [from, to, end] = [0, old.length, fresh.length];
  while (from < to && from < end && old[from] === fresh[from]) from++;
  while (from < to && from < end && old[to - 1] === fresh[end - 1]) [to, end] = [to - 1, end - 1];
  if (from === to && from === end) return [];
  const all: Block = { from, to, start: from, end };
  if (from === to || from === end || (to === from + 1 && end === to)) return [all];

  const maxEditLength = Math.min(MOST_EDITS, Math.ceil(MOST_COMPARISONS / (to + end - 2 * from)));
  const runs = diffArrays(old.slice(from, to), fresh.slice(from, end), { maxEditLength });
  // Too many edits. In lists of one length, as after a rename, lines are likely to have kept their places.
  if (!runs && to !== end) return [all];
  const blocks: Block[] = [];
  let [oldAt, freshAt] = [from, from];
  function advance(removed: number, added: number): void {
    if (blocks.at(-1)?.to !== oldAt) blocks.push({ from: oldAt, to: oldAt, start: freshAt, end: freshAt });
    Object.assign(blocks.at(-1)!, { to: (oldAt += removed), end: (freshAt += added) });
  }
  for (const { added, removed, count } of runs ?? []) {
    if (added || removed) advance(removed ? count : 0, added ? count : 0);
    else [oldAt, freshAt] = [oldAt + count, freshAt + count];
  }
  while (oldAt < to) {
    if (old[oldAt] === fresh[oldAt]) freshAt = ++oldAt;
    else advance(1, 1);
  }
  return blocks;
}

/**
 * Unified diff hunks, from the first `@@` line. Empty where the texts are the same or the diff is too long to show.
 * The texts may be excerpts, with `linesAbove` before them.
 */
export function hunksBetween(before: string, after: string, linesAbove = 0): string {
  if (Math.abs(before.length - after.length) > MOST_HUNK_CHARACTERS) return "";
  const hunks = unified(linesOf(before), linesOf(after), linesAbove);
  return hunks.length > MOST_HUNK_CHARACTERS ? "" : hunks;
}

/** A last line without a newline carries the usual mark, so it differs from the same line with one. */
function linesOf(text: string): string[] {
  const lines = text.split("\n");
  const last = lines.pop();
  if (last) lines.push(`${last}\n\\ No newline at end of file`);
  return lines;
}

function unified(old: string[], fresh: string[], linesAbove: number): string {
  const groups: Block[][] = [];
  let changedLines = 0;
  for (const block of changedBlocks(old, fresh)) {
    // Each takes at least its mark and its newline.
    if ((changedLines += block.to - block.from + block.end - block.start) > MOST_HUNK_CHARACTERS / 2) return "";
    const group = groups.at(-1);
    if (group && block.from - group.at(-1)!.to <= 2 * CONTEXT_LINES) group.push(block);
    else groups.push([block]);
  }
  const marked = (mark: string, lines: string[]) => lines.map((line) => `${mark}${line}\n`).join("");
  const range = (from: number, to: number) => `${linesAbove + (to > from ? from + 1 : from)},${to - from}`;
  return groups
    .map((group) => {
      const [first, last] = [group[0]!, group.at(-1)!];
      const above = Math.min(CONTEXT_LINES, first.from);
      const below = Math.min(CONTEXT_LINES, old.length - last.to);
      const body = group.map(
        ({ from, to, start, end }, index) =>
          marked(" ", old.slice(group[index - 1]?.to ?? from - above, from)) +
          marked("-", old.slice(from, to)) +
          marked("+", fresh.slice(start, end)),
      );
      const header = `@@ -${range(first.from - above, last.to + below)} +${range(first.start - above, last.end + below)} @@\n`;
      return header + body.join("") + marked(" ", old.slice(last.to, last.to + below));
    })
    .join("");
}
