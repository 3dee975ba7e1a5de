import { dirname, join, resolve } from "node:path";
import { readText } from "../base/files.ts";

/** The branch that is checked out, read from git's own files so that nothing is spawned. */
export function branchOf(folder: string): string | null {
  // In a linked worktree or a submodule, `.git` is a file that names the real folder.
  const link = readText(join(folder, ".git"))?.match(/^gitdir: (.+)/)?.[1];
  const head = readText(join(resolve(folder, link ?? ".git"), "HEAD"));
  if (head === undefined) return dirname(folder) === folder ? null : branchOf(dirname(folder));
  const name = head.match(/^ref: refs\/heads\/(.+)/)?.[1] ?? head.slice(0, 7);
  // A repository that keeps its refs in a reftable has this in place of a name.
  return name === ".invalid" ? null : name;
}
