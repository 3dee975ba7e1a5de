// Carries out a plan's steps.
import { chmodSync, lchownSync, mkdirSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { rename, unlink } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, isDiskFault, messageOf } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { isCache } from "../record/coverage.ts";
import { inFolder, isInPlace, namesIn, onDisk, statOf } from "../store/paths.ts";
import { inParts } from "../store/programs.ts";
import type { Store } from "../store/store.ts";
import { type Version, versionOf, withoutChangeTime } from "../store/version.ts";
import type { Left, Plan, Step } from "./plan.ts";

const isFolder = (version?: Version) => version?.kind === "folder";

/** Made beside the path and renamed onto it, so that no link is written through and no reader sees half a file. */
async function place(store: Store, path: string, version: Version): Promise<void> {
  const owner = process.getuid?.() === 0 && (statOf(path) ?? statOf(dirname(path)));
  const draft = onDisk(inFolder(dirname(path), `.snaffle-${randomId()}.tmp`));
  try {
    if (version.kind === "folder") mkdirSync(draft, 0o700);
    else if (version.kind === "link") symlinkSync(onDisk(version.stamp), draft);
    else writeFileSync(draft, store.read(version)!, { flag: "wx", mode: 0o600 });
    if (owner) lchownSync(draft, owner.uid, owner.gid);
    if (version.kind === "file") chmodSync(draft, version.mode);
    await rename(draft, onDisk(path));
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

/** The stamps of files that have several names among the steps. Removing or replacing one moves the others' change time. */
function linkedAmong(steps: Step[]): Set<string> {
  const [seen, linked] = [new Set<string>(), new Set<string>()];
  for (const { before } of steps)
    if (before?.kind === "file") (seen.has(before.stamp) ? linked : seen).add(before.stamp);
  return linked;
}

function holds(path: string, version: Version | undefined, linked: Set<string>): boolean {
  const stat = statOf(path);
  const now = stat && versionOf(path, stat);
  if (!now || now.kind !== version?.kind) return now === version;
  if (linked.has(version.stamp)) return withoutChangeTime(now.stamp) === withoutChangeTime(version.stamp);
  return now.stamp === version.stamp;
}

/** Gives the plan as it turned out: a step that failed is moved to `left`. */
export async function applyPlan(store: Store, { steps, left }: Plan): Promise<Plan> {
  const failed = new Map<string, Left>();
  const linked = linkedAmong(steps);
  async function attempt(path: string, expected: Version | undefined, work: () => unknown): Promise<unknown> {
    const fail = (why: string, stuck = false) => failed.set(path, { path, why, stuck });
    try {
      if (failed.has(path)) return;
      if (!isInPlace(path)) return fail("its folder is gone");
      return holds(path, expected, linked) ? await work() : fail("it changed just now");
    } catch (error) {
      return fail(`writing it failed with ${codeOf(error) ?? messageOf(error)}`, isDiskFault(error));
    }
  }
  const inOrder = async (some: Step[], work: (step: Step) => Promise<unknown>) => {
    for (const step of some) await work(step);
  };
  // Freeing a file's blocks can mean a wait for the disk.
  const sideBySide: typeof inOrder = (some, work) => inParts(some, 1, (part) => inOrder(part, work));

  const mustGo = ({ before, after }: Step) => before && (!after || isFolder(before) !== isFolder(after));
  const remove = ({ path, before }: Step) =>
    attempt(path, before, () => (isFolder(before) ? removeFolder(path) : unlink(onDisk(path))));
  const make = (step: Step) =>
    attempt(step.path, mustGo(step) ? undefined : step.before, () => place(store, step.path, step.after!));

  const deepestFirst = steps.toSorted((a, b) => b.path.length - a.path.length);
  const going = deepestFirst.filter(mustGo);
  const [goingFiles, goingFolders] = [
    going.filter(({ before }) => !isFolder(before)),
    going.filter(({ before }) => isFolder(before)),
  ];
  const folders = deepestFirst.filter(({ after }) => isFolder(after));
  const newFolders = folders.filter(({ before }) => !isFolder(before)).reverse();
  const files = steps.filter(({ after }) => after && !isFolder(after));
  await sideBySide(goingFiles, remove);
  await inOrder(goingFolders, remove);
  await inOrder(newFolders, make);
  await sideBySide(files, make);
  // Last, because a folder's mode may forbid writing in it.
  await inOrder(folders, ({ path, after }) => attempt(path, after, () => chmodSync(onDisk(path), after!.mode)));

  return { steps: steps.filter(({ path }) => !failed.has(path)), left: [...left, ...failed.values()] };
}
