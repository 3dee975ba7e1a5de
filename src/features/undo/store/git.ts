// A large project's clean files are not copied: git has their bytes. Nothing here writes to the repository.
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readText } from "../../../base/files.ts";
import { inParts, type Run } from "./programs.ts";
import { MB, type Store } from "./store.ts";
import { sizeOf, stampOf, type Version } from "./version.ts";

const BORROWED = "-git-";
const PIN_BATCH_BYTES = 64 * MB;
/** Files whose bytes an attribute may change without changing their size. */
const UNCONVERTED = ":(attr:!filter !ident !working-tree-encoding)";
const INDEX_ENTRY =
  /100\d+ (\w+) 0\t([^\0]*)\0 +ctime: (\d+):(\d+)\s+mtime: (\d+):(\d+)\s+dev: \d+\s+ino: (\d+)\s+uid: \d+\s+gid: \d+\s+size: (\d+)/g;

/** The blob that a borrowed copy stands for. */
export const blobOf = (copy: string): string | undefined => copy.split(BORROWED)[1];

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
export const git = (run: Run, args: string[], input?: string) =>
  run("git", ["--no-pager", "--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor=", ...args], input);

function indexOf(workspace: string) {
  const repository = findRepository(workspace);
  return repository && statSync(join(repository.gitDir, "index"), { throwIfNoEntry: false });
}

export function indexStamp(workspace: string): string | undefined {
  const index = indexOf(workspace);
  return index && stampOf(index);
}

/** Gives a borrowed copy to each file that has none, where git holds its raw bytes. `versionAt` takes a relative path. */
export async function borrow(
  run: Run,
  workspace: string,
  versionAt: (path: string) => Version | undefined,
): Promise<void> {
  const index = indexOf(workspace);
  if (!index) return;
  const { output } = await git(run, ["ls-files", "--stage", "--debug", "-z", "--", UNCONVERTED]);
  const clean: { version: Version; blob: string }[] = [];
  for (const [, blob, path, c, cNanos, m, mNanos, ino, size] of output.toString("latin1").matchAll(INDEX_ENTRY)) {
    const version = versionAt(path!);
    const [ctimeMs, mtimeMs] = [Number(c) * 1e3 + Number(cNanos) / 1e6, Number(m) * 1e3 + Number(mNanos) / 1e6];
    // Git itself does not trust an entry as young as the index.
    if (version?.kind !== "file" || version.copy || ctimeMs >= index.mtimeMs) continue;
    if (version.stamp === stampOf({ size: Number(size), ino: Number(ino), ctimeMs, mtimeMs }))
      clean.push({ version, blob: blob! });
  }

  // Where line endings were converted, the blob's size is not the file's.
  await inParts(clean, Infinity, async (part) => {
    const format = `--batch-check=%(objectsize)${BORROWED}%(objectname)`;
    const answer = await git(run, ["cat-file", "--buffer", format], part.map(({ blob }) => `${blob}\n`).join(""));
    const copies = answer.output.toString().split("\n");
    for (const [at, { version, blob }] of part.entries())
      if (copies[at] === sizeOf(version.stamp) + BORROWED + blob) version.copy = copies[at];
  });
}

/** The blobs of the borrowed copies that a line of JSON names, one a line. */
export const blobsIn = (json: string): string =>
  json
    .match(/(?<="\d+-git-)[\da-f]{40,64}(?=")/g)
    ?.join("\n")
    .concat("\n") ?? "";

export async function holdsBlobs(run: Run, lists: string[]): Promise<boolean> {
  let holds = true;
  await inParts(lists, Infinity, async (part) => {
    const { ok, output } = await git(run, ["cat-file", "--buffer", "--batch-check="], part.join(""));
    holds &&= ok && !output.includes("missing");
  });
  return holds;
}

/** Takes borrowed bytes into the store, where neither `git gc` nor a rewritten history can remove them. */
export async function pin(store: Store, run: Run, versions: (Version | undefined)[], room = Infinity): Promise<void> {
  const borrowed = new Set(versions.flatMap((version) => (version?.copy && blobOf(version.copy) ? version.copy : [])));
  const wanted = [...borrowed].filter((copy) => !store.has(copy) && (room -= sizeOf(copy)) >= 0);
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
      if (found) store.put(copy, output.subarray(start, at - 1));
    }
  }
}
