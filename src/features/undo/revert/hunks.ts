// Takes one hunk out of a file, or puts it back. How a hunk stands is read from the file itself.
import { type Block, changedBlocks } from "../../../base/diff.ts";
import { once } from "../../../base/once.ts";
import type { Hunk } from "../../../protocol/groups/workspace.ts";

type Side = Exclude<Hunk["state"], "overtaken">;
type Range = [from: number, to: number];

const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];

export const splitHunks = (hunks: string): string[] => hunks.split(/(?<=\n)(?=@@ )/);

/** The lines that a hunk changes, on either side, without its context. */
function rangesOf(hunk: string): Record<Side, Range> {
  const [header, ...lines] = hunk.split("\n").filter((line) => line && !line.startsWith("\\"));
  const [from, removed, start, added] = header!.match(/\d+/g)!.map(Number);
  const isChange = (line: string) => !line.startsWith(" ");
  const [above, below] = [lines.findIndex(isChange), lines.length - 1 - lines.findLastIndex(isChange)];
  const range = (first: number, length: number): Range =>
    length === 0 ? [first, first] : [first - 1 + above, first - 1 + length - below];
  return { reverted: range(from!, removed!), applied: range(start!, added!) };
}

/** Where a range has moved to, and how many lines lie between it and the nearest block. Below zero, they clash. */
function follow([from, to]: Range, blocks: Block[]): { at: number; clearance: number } {
  let [at, clearance] = [from, Infinity];
  for (const block of blocks) {
    const gap = Math.max(block.from - to, from - block.to);
    // Blocks may touch it. But if it is empty, nothing says on which side of them it lies.
    clearance = Math.min(clearance, gap === 0 && from === to ? -1 : gap);
    if (block.to <= from) at = from + block.end - block.to;
  }
  return { at, clearance };
}

/** The hunks from `before` to `after`, in a file that holds `now`. */
export function hunksIn(before: Buffer, after: Buffer, now: Buffer) {
  const sides = { reverted: linesOf(before), applied: linesOf(after) };
  const lines = linesOf(now);
  const since = once(() => [changedBlocks(sides.reverted, lines), changedBlocks(sides.applied, lines)] as const);

  function find(hunk: string): { state: Hunk["state"]; at: number } {
    const ranges = rangesOf(hunk);
    const [reverted, applied] = [follow(ranges.reverted, since()[0]), follow(ranges.applied, since()[1])];
    // Among repeated lines, a block may be placed just beside the hunk that it stands for. So the clearer side wins.
    if (applied.clearance === reverted.clearance || Math.max(applied.clearance, reverted.clearance) < 0)
      return { state: "overtaken", at: 0 };
    return applied.clearance > reverted.clearance
      ? { ...applied, state: "applied" }
      : { ...reverted, state: "reverted" };
  }

  /** The file with the hunk's other side in place of the one that it holds. */
  function flip(hunk: string): Buffer | undefined {
    const { state, at } = find(hunk);
    if (state === "overtaken") return undefined;
    const other = state === "applied" ? "reverted" : "applied";
    const { [state]: held, [other]: wanted } = rangesOf(hunk);
    const next = [...lines.slice(0, at), ...sides[other].slice(...wanted!), ...lines.slice(at + held![1] - held![0])];
    return Buffer.from(next.join(""), "latin1");
  }

  return { stateOf: (hunk: string) => find(hunk).state, flip };
}

/** Gives the flipped file only if flipping that gives back these very bytes. So nothing is lost, and it can be redone. */
export function flipSafely(before: Buffer, after: Buffer, now: Buffer, hunk: string): Buffer | undefined {
  const next = hunksIn(before, after, now).flip(hunk);
  return next && hunksIn(before, after, next).flip(hunk)?.equals(now) ? next : undefined;
}
