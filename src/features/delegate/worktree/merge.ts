// Brings what changed in a worktree back to the workspace, which may have changed too. Git's index and HEAD stay as they are.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { hunksBetween } from "../../../base/diff.ts";
import { messageOf } from "../../../base/errors.ts";
import { realPath, writeAtomically } from "../../../base/files.ts";
import { merge } from "../../../base/merge.ts";
import { head } from "../../../base/text.ts";
import { entryAt, filesIn, type Origin, removeUnlessWork, stampOf, stampsFile, type Worktree } from "./worktree.ts";

/** `other` is such as a repository within this one, which cannot be merged. */
type Content = { kind: "file" | "program" | "link" | "other"; bytes: Buffer } | undefined;

interface MergePlan {
  /** By name, what the workspace is to have. */
  writes: Map<string, Content>;
  /** By name, the worktree's change as a diff. */
  conflicts: Map<string, string>;
}

const LONGEST_DIFF = 4000;

/** A folder in `folders` is nothing itself, since its files are merged one by one. */
function contentOf(top: string, name: string, folders: Set<string>): Content {
  const [entry, path] = [entryAt(top, name), join(top, name)];
  if (entry?.isFile()) return { kind: entry.mode & 0o100 ? "program" : "file", bytes: readFileSync(path) };
  if (entry?.isSymbolicLink()) return { kind: "link", bytes: readlinkSync(path, "buffer") };
  // A submodule starts as an empty folder.
  if (!entry || (entry.isDirectory() && (folders.has(name) || readdirSync(path).length === 0))) return undefined;
  return { kind: "other", bytes: Buffer.from(top) };
}

const same = (a: Content, b: Content) => a?.kind === b?.kind && (!a || a.bytes.equals(b!.bytes));
const isFile = (content: Content) => content?.kind === "file" || content?.kind === "program";

/** `false` where the two sides clash. */
function combine(base: Content, ours: Content, theirs: Content): Content | false {
  if (theirs?.kind === "other") return false;
  if (same(base, ours) || same(ours, theirs)) return theirs;
  const bytes = [base, ours, theirs].every(isFile) && merge(base!.bytes, ours!.bytes, theirs!.bytes);
  return bytes ? { kind: (theirs!.kind === base!.kind ? ours : theirs)!.kind, bytes } : false;
}

async function planMerge(origin: Origin, tree: Worktree): Promise<MergePlan> {
  const { workspace } = origin.places;
  const plan: MergePlan = { writes: new Map(), conflicts: new Map() };
  const stamps = new Map(JSON.parse(readFileSync(stampsFile(tree), "utf8")) as [string, string][]);
  const names = new Set([...stamps.keys(), ...(await filesIn(origin, tree))]);
  const folders = new Set<string>();
  for (const name of names) for (let up = dirname(name); !folders.has(up); up = dirname(up)) folders.add(up);
  for (const name of names) {
    if (stamps.has(name) && stamps.get(name) === stampOf(join(tree.path, name))) continue;
    const [base, theirs] = [contentOf(tree.base, name, folders), contentOf(tree.path, name, folders)];
    if (same(base, theirs)) continue;
    const [ours, target] = [contentOf(workspace, name, folders), join(workspace, name)];
    const reachable =
      realPath(dirname(target)) === dirname(target) && origin.exec.boundary.accessTo(target) === "write";
    const merged = reachable && combine(base, ours, theirs);
    const text = (content: Content) => (isFile(content) && !content!.bytes.includes(0) ? String(content!.bytes) : "");
    if (merged === false) plan.conflicts.set(name, head(hunksBetween(text(base), text(theirs)), LONGEST_DIFF));
    else if (!same(ours, merged)) plan.writes.set(name, merged);
  }
  return plan;
}

/** The paths in the workspace that a merge would write. */
export async function pathsToMerge(origin: Origin, tree: Worktree): Promise<string[]> {
  const names = existsSync(tree.path) ? (await planMerge(origin, tree)).writes.keys() : [];
  return [...names].map((name) => join(origin.places.workspace, name));
}

export const isUntouched = (origin: Origin, tree: Worktree): Promise<boolean> =>
  planMerge(origin, tree).then(
    ({ writes, conflicts }) => writes.size + conflicts.size === 0,
    () => false,
  );

function put(path: string, content: Content): void {
  if (realPath(dirname(path)) !== dirname(path)) throw new Error(`${dirname(path)} has become a link.`);
  const before = entryAt("/", path);
  if (!isFile(content) || !before?.isFile()) rmSync(path, { force: true });
  if (!content) return;
  mkdirSync(dirname(path), { recursive: true });
  if (content.kind === "link") return symlinkSync(content.bytes, path);
  writeAtomically(path, content.bytes);
  const { mode } = entryAt("/", path)!;
  if ((content.kind === "program") !== Boolean(mode & 0o100))
    chmodSync(path, mode & 0o100 ? mode & ~0o111 : mode | ((mode & 0o444) >> 2));
}

/** As git does, it removes the folders that a removal leaves empty, unless the worktree still has them. */
function removeEmptied(workspace: string, tree: Worktree, name: string): void {
  for (let up = dirname(name); up !== "." && !entryAt(tree.path, up)?.isDirectory(); up = dirname(up)) {
    if (readdirSync(join(workspace, up)).length > 0) return;
    rmdirSync(join(workspace, up));
  }
}

export const keptBecause = ({ path, branch }: Worktree, why: string): string =>
  `The worktree is kept at ${path} (branch ${branch}), because ${why}.`;

/**
 * Merges the files that `mayWrite` allows, and removes the worktree if nothing else is in it. Says what became of both.
 * `clean` is false where some file's change is not in the workspace.
 */
export async function mergeBack(origin: Origin, tree: Worktree, mayWrite: (path: string) => boolean) {
  if (!existsSync(tree.path)) return { clean: true, text: "The worktree is gone." };
  const merged: string[] = [];
  const lines: string[] = [];
  let [clean, kept]: [boolean, string?] = [false];
  try {
    const { writes, conflicts } = await planMerge(origin, tree);
    // Removals come first, so that a file can become a folder, or a folder a file.
    for (const [name, content] of [...writes].sort(([, a], [, b]) => Number(Boolean(a)) - Number(Boolean(b)))) {
      const path = join(origin.places.workspace, name);
      if (!mayWrite(path)) continue;
      try {
        put(path, content);
        merged.push(name);
        if (!content) removeEmptied(origin.places.workspace, tree, name);
      } catch (error) {
        lines.push(`Could not write ${name}: ${messageOf(error)}`);
      }
    }
    for (const [name, diff] of conflicts) lines.push(`Conflict, so not merged: ${name}\n${diff}`.trimEnd());
    clean = conflicts.size === 0 && merged.length === writes.size;
    kept = clean ? await removeUnlessWork(origin, tree) : "some of its work is not merged";
  } catch (error) {
    kept = `it could not be merged and checked in full (${messageOf(error)})`;
  }
  lines.unshift(merged.length > 0 ? `Merged from the worktree: ${merged.sort().join(", ")}` : "Nothing was merged.");
  return { clean, text: [...lines, kept ? keptBecause(tree, kept) : "The worktree was removed."].join("\n") };
}
