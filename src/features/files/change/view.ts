import { relative } from "node:path";
import { hunksBetween } from "../../../base/diff.ts";
import { isWithin } from "../../../base/files.ts";
import type { FileDiff, View } from "../../../protocol/views.ts";
import { asShown, decodeFile, isBinary } from "../text.ts";
import type { Change } from "./change.ts";

export const diffView = (changes: Change[], workspace: string): View => ({
  type: "diff",
  files: changes.map(({ path, before, after }) => ({
    path: isWithin(path, workspace) ? relative(workspace, path) : path,
    change: !before ? "added" : after ? "changed" : "removed",
    ...compare(before, after),
  })),
});

function compare(before?: Buffer, after?: Buffer): Pick<FileDiff, "hunks" | "note"> {
  if ([before, after].some((bytes) => bytes && isBinary(bytes))) return { hunks: "", note: "A binary file" };
  const [old = "", fresh = ""] = [before, after].map((bytes) => bytes && asShown(decodeFile(bytes).text));
  if (old === fresh) return { hunks: "", note: before && after ? "Only line endings change" : "An empty file" };
  const hunks = hunksBetween(old, fresh);
  return hunks ? { hunks } : { hunks, note: "The diff is too long to show" };
}
