// A large project's clean files are not copied: git has their bytes. Nothing here writes to the repository.
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readText } from "../../../base/files.ts";
import { inParts, type Run } from "./programs.ts";
import { MB, type Store } from "./store.ts";
import { sizeOf, stampOf, type Version } from "./version.ts";

const GUARDS = ["--no-pager", "--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor="];
const PIN_BATCH_BYTES = 64 * MB;

/** The blob that a borrowed copy stands for. Its name is `SIZE-git-BLOB`. */
export const blobOf = (copy: string): string | undefined => copy.split("-git-")[1];

/** The top of the repository that holds `folder`, and its git directory. */
export function findRepository(folder: string): { top: string; gitDir: string } | undefined {
  const marker = join(folder, ".git");
  if (!existsSync(marker)) return folder === "/" ? undefined : findRepository(dirname(folder));
  const linked = /^gitdir: (.*)/.exec(readText(marker) ?? "")?.[1];
  return { top: folder, gitDir: linked ? resolve(folder, linked) : marker };
}

/** The commit that HEAD last moved to, by the reflog. */
export function headOf(workspace: string): string | undefined {
  const repository = findRepository(workspace);
  const reflog = repository && readText(join(repository.gitDir, "logs", "HEAD"))?.trimEnd();
  return reflog?.slice(reflog.lastIndexOf("\n") + 1).split(" ")[1];
}

/**
 * `ls-files` and `cat-file` run no hooks or filters. What they could still start is a file monitor.
 * Whatever git could not give is copied, or reported as missing.
 */
export const git = (run: Run, args: string[], input?: Parameters<Run>[2], onOutput?: Parameters<Run>[3]) =>
  run("git", [...GUARDS, ...args], input, onOutput);

export function indexOf(workspace: string) {
  const repository = findRepository(workspace);
  return repository && statSync(join(repository.gitDir, "index"), { throwIfNoEntry: false });
}

export function indexStamp(workspace: string): string | undefined {
  const index = indexOf(workspace);
  return index && stampOf(index);
}

/** The blobs of the borrowed copies on a page, one a line. */
export const blobsIn = (page: string): string =>
  page.replace(/(?:\d+-git-(\w+))?[^\0]*\0/g, "$1\n").replace(/^\n/gm, "");

export async function holdsBlobs(run: Run, lists: string[]): Promise<boolean> {
  let holds = true;
  await inParts(lists, 100, async (part) => {
    const { ok, output } = await git(run, ["cat-file", "--buffer", "--batch-check="], part.join(""));
    holds &&= ok && !output.includes("missing");
  });
  return holds;
}

/**
 * Takes borrowed bytes into the store, where neither `git gc` nor a rewritten history can remove them.
 * Gives the store's own copy for each borrowed one.
 */
export async function pin(store: Store, run: Run, versions: (Version | undefined)[], room: number) {
  const borrowed = new Set(versions.flatMap((version) => (version?.copy && blobOf(version.copy) ? version.copy : [])));
  const wanted = [...borrowed].filter((copy) => (room -= sizeOf(copy)) >= 0);
  const pinned: [borrowed: string, own: string][] = [];
  while (wanted.length > 0) {
    const batch: string[] = [];
    for (let bytes = 0; wanted.length > 0 && bytes < PIN_BATCH_BYTES; bytes += sizeOf(batch.at(-1)!))
      batch.push(wanted.pop()!);
    const asked = batch.map((copy) => `${blobOf(copy)}\n`).join("");
    const { output } = await git(run, ["cat-file", "--buffer", "--batch=%(objectsize)"], asked);
    let at = 0;
    for (const copy of batch) {
      const start = output.indexOf("\n", at) + 1;
      if (start === 0) break;
      const found = output.toString("latin1", at, start - 1) === String(sizeOf(copy));
      at = found ? start + sizeOf(copy) + 1 : start;
      if (found && at <= output.length) pinned.push([copy, store.packs.put(output.subarray(start, at - 1))]);
    }
  }
  return pinned;
}
