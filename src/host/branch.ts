import { join } from "node:path";
import { readText } from "../base/files.ts";
import { repositoryAt } from "../engine/gate/repository.ts";

/** The branch that is checked out, read from git's own files so that nothing is spawned. */
export function branchOf(folder: string): string | null {
  const repository = repositoryAt(folder);
  const head = repository && readText(join(repository.own, "HEAD"));
  const name = head && (head.match(/^ref: refs\/heads\/(.+)/)?.[1] ?? head.slice(0, 7));
  // A repository that keeps its refs in a reftable has this in place of a name.
  return name && name !== ".invalid" ? name : null;
}
