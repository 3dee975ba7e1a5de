// A diff as rows, with the words that changed in each.
import type { diffWordsWithSpace } from "diff";
import type { FileDiff } from "../../protocol/views.ts";

export interface Row {
  /** `@` stands between two hunks. */
  sign: string;
  number: number;
  text: string;
  /** The line that it replaces, or that replaces it. */
  other?: Row;
}

const MOST_WORD_EDITS = 40;
const LONGEST_COMPARED = 1000;
/** A line that keeps less than this is rewritten, and marks on most of it would say nothing. */
const LEAST_SHARE_KEPT = 0.35;

export function rowsOf(hunks: string): Row[] {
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

/** Where the marks start and stop, by turns, in the text that is `shown` for the row. */
export function markEdges(row: Row, shown: (row: Row) => string, words: () => typeof diffWordsWithSpace): number[] {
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

export function linesChanged(files: FileDiff[]): { added: number; removed: number } {
  const lines = (sign: RegExp) => files.reduce((sum, { hunks }) => sum + (hunks.match(sign)?.length ?? 0), 0);
  return { added: lines(/^\+/gm), removed: lines(/^-/gm) };
}

/** What a file's heading says beside its name. That it has changed goes without saying where its lines are shown. */
export const aboutFile = ({ change, hunks, note }: FileDiff): string =>
  [(change !== "changed" || !hunks) && change, note].filter(Boolean).join(", ");

/** A call's own line names its target, so the diff of just that file needs no heading. */
export const needsNames = (files: FileDiff[], target: string): boolean => files.length > 1 || files[0]?.path !== target;
