import { CONTEXT_LINES, hunksBetween } from "../../../base/diff.ts";
import { displayPath } from "../../../base/files.ts";
import type { FileDiff, View } from "../../../protocol/views.ts";
import { asShown, isBinary } from "../text.ts";
import type { Change } from "./change.ts";
import { aroundChanges, excerptOf } from "./excerpt.ts";

const NOTHING = Buffer.alloc(0);
/** From the first change to the last. To compare more would take seconds. */
const MOST_COMPARED_BYTES = 16 * 2 ** 20;
const TOO_LONG = { hunks: "", note: "The diff is too long to show" };

export const diffView = (changes: Change[], places: { workspace: string }): View => ({
  type: "diff",
  files: changes.map(({ path, before, after }) => ({
    path: displayPath(path, places),
    change: !before ? "added" : after ? "changed" : "removed",
    ...compare(before, after),
  })),
});

function compare(before: Buffer = NOTHING, after: Buffer = NOTHING): Pick<FileDiff, "hunks" | "note"> {
  if (isBinary(before) || isBinary(after)) return { hunks: "", note: "A binary file" };
  const [start, end] = aroundChanges(before, after, CONTEXT_LINES);
  if (end - start > MOST_COMPARED_BYTES) return TOO_LONG;
  const [excerpt, changed] = [
    excerptOf(before, [start, end]),
    excerptOf(after, [start, end + after.length - before.length]),
  ];
  const [old, fresh] = [asShown(excerpt.text), asShown(changed.text)];
  if (old === fresh) return { hunks: "", note: old ? "Only line endings change" : "An empty file" };
  const hunks = hunksBetween(old, fresh, excerpt.linesAbove());
  return hunks ? { hunks } : TOO_LONG;
}
