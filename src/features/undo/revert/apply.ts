// Carries out a plan's steps.
import {
  chmodSync,
  lchownSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { codeOf, isDiskFault, messageOf } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { isCache } from "../record/coverage.ts";
import { inFolder, isInPlace, namesIn, onDisk, statOf } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { look, type Version } from "../store/version.ts";
import type { Plan, Step } from "./plan.ts";

const isFolder = (version?: Version) => version?.kind === "folder";

/** Made beside the path and renamed onto it, so that no link is written through and no reader sees half a file. */
function place(store: Store, path: string, version: Version): void {
  const owner = statOf(path) ?? statOf(dirname(path))!;
  const draft = onDisk(inFolder(dirname(path), `.snaffle-${randomId()}.tmp`));
  try {
    if (version.kind === "folder") mkdirSync(draft, 0o700);
    else if (version.kind === "link") symlinkSync(onDisk(version.stamp), draft);
    else writeFileSync(draft, store.read(version)!, { flag: "wx", mode: 0o600 });
    if (process.getuid?.() === 0) lchownSync(draft, owner.uid, owner.gid);
    if (version.kind === "file") chmodSync(draft, version.mode);
    renameSync(draft, onDisk(path));
  } catch (error) {
    rmSync(draft, { force: true, recursive: true });
    throw error;
  }
}

/** Python would still import a folder that holds only its `__pycache__`. */
function removeFolder(path: string): void {
  for (const name of namesIn(path).filter(isCache)) rmSync(onDisk(inFolder(path, name)), { recursive: true });
  rmdirSync(onDisk(path));
}

/** Gives the plan as it turned out: a step that failed is moved to `left`. */
export function applyPlan(store: Store, { steps, left }: Plan): Plan {
  const failed = new Map<string, string>();
  const stuck = new Set<string>();
  function attempt({ path }: Step, work: () => void): void {
    try {
      if (!isInPlace(path)) failed.set(path, "its folder is gone");
      if (!failed.has(path)) work();
    } catch (error) {
      if (isDiskFault(error)) stuck.add(path);
      failed.set(path, `writing it failed with ${codeOf(error) ?? messageOf(error)}`);
    }
  }

  const shallowestFirst = steps.toSorted((a, b) => a.path.length - b.path.length);
  for (const step of shallowestFirst.toReversed()) {
    const { path, before, after } = step;
    const now = look(path);
    if (now?.kind !== before?.kind || now?.stamp !== before?.stamp) failed.set(path, "it changed just now");
    else if (before && (!after || isFolder(before) !== isFolder(after)))
      attempt(step, () => (isFolder(before) ? removeFolder(path) : unlinkSync(onDisk(path))));
  }
  for (const step of shallowestFirst) {
    const { path, before, after } = step;
    if (after && !(isFolder(before) && isFolder(after))) attempt(step, () => place(store, path, after));
  }
  // Last, because a folder's mode may forbid writing in it.
  for (const step of shallowestFirst.toReversed())
    if (isFolder(step.after)) attempt(step, () => chmodSync(onDisk(step.path), step.after!.mode));

  return {
    steps: steps.filter(({ path }) => !failed.has(path)),
    left: [...left, ...Array.from(failed, ([path, why]) => ({ path, why, stuck: stuck.has(path) }))],
  };
}
