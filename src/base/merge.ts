// A three-way merge of raw bytes, by lines.
import { diffArrays } from "diff";

const DIFF_TIMEOUT_MS = 5000;

/** Lines `start` up to `end` of the base become `lines`. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];

function editsFrom(base: string[], side: string[]): Edit[] | undefined {
  const parts = diffArrays(base, side, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return undefined;
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    if ((added || removed) && edits.at(-1)?.end !== at) edits.push({ start: at, end: at, lines: [] });
    if (!added) at += value.length;
    if (added) edits.at(-1)!.lines = value;
    if (removed) edits.at(-1)!.end = at;
  }
  return edits;
}

const sameEdit = (a: Edit, b: Edit) => a.start === b.start && a.end === b.end && a.lines.join("") === b.lines.join("");

/** `base` with the changes of both sides, or `undefined` where they clash or the bytes are not text. */
export function merge(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  if (base.equals(ours) || ours.equals(theirs)) return theirs;
  if (base.equals(theirs)) return ours;
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  const lines = linesOf(base);
  const [first, second] = [editsFrom(lines, linesOf(ours)), editsFrom(lines, linesOf(theirs))];
  if (!first || !second) return undefined;

  const pieces: string[] = [];
  let last: Edit | undefined;
  for (const edit of [...first, ...second].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (last && sameEdit(last, edit)) continue;
    // Edits may touch. But of two insertions at one place, nothing says which comes first.
    if (last && (edit.start < last.end || edit.end === last.start)) return undefined;
    pieces.push(lines.slice(last?.end ?? 0, edit.start).join(""), edit.lines.join(""));
    last = edit;
  }
  pieces.push(lines.slice(last?.end ?? 0).join(""));
  // A last line without an ending must not be joined to a line that the other side put after it.
  const joinsLines = pieces.filter(Boolean).some((piece, at, all) => at < all.length - 1 && !piece.endsWith("\n"));
  return joinsLines ? undefined : Buffer.from(pieces.join(""), "latin1");
}
