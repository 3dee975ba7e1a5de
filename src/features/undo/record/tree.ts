// The workspace as it was last seen, and what has changed since.
import type { Stats } from "node:fs";
import { inFolder, namesIn, statOf } from "../store/paths.ts";
import { type Change, folderIdentity, type Folders, surelySame, type Version, versionOf } from "../store/version.ts";
import { type Census, isSettled } from "./census.ts";
import { type Coverage, isCache } from "./coverage.ts";
import { isDue, nextTurnOfLoop, type Suspects, type Watcher } from "./watch.ts";

const MOST_ENTRIES = 300_000;
export const TOO_MANY = "the workspace has over 300,000 files";

export type Entry = Change & { after: Version };

export function createTree(root: string, coverage: Coverage, watcher: Watcher, known?: Folders) {
  const folders: Folders = known ?? new Map([[root, new Map()]]);
  /** Which folder each path was when it was listed. */
  const identities = new Map<string, string>();
  /** Folders whose settled entries are in the census, and not in `folders`. */
  const resting = new Set<string>();
  let census: Census | undefined;
  let size = 0;
  let closed = false;

  function wake(folder: string): void {
    if (!resting.delete(folder)) return;
    const entries = folders.get(folder)!;
    for (const [name, version] of census!.entries(folder)) entries.set(name, version);
  }

  /** Before its first look at a folder, the tree takes it to be as the census says. */
  function seed(folder: string): void {
    const page = census?.pages.get(folder);
    if (page) resting.add(folder);
    size += page?.count ?? 0;
  }

  /** Starts from a census or, given one that was just written, lets go of what that holds. */
  function adopt(adopted?: Census): void {
    if (!adopted) return;
    census?.close();
    census = adopted;
    if (identities.size === 0) return seed(root);
    for (const folder of census.pages.keys()) {
      resting.add(folder);
      folders.set(folder, new Map([...folders.get(folder)!].filter(([, version]) => !isSettled(version))));
    }
  }

  function versionAt(path: string, name: string, stat: Stats, before?: Version): Version {
    // A `.git` file is a linked worktree's or a submodule's, and is left alone like the folder.
    if (!stat.isDirectory() && name !== ".git") return versionOf(path, stat);
    // A folder stays as it was first judged. Otherwise its files would seem to have come or gone.
    const why =
      before?.kind === "folder" || before?.kind === "skipped"
        ? before.why
        : (coverage.skips(path, name) ?? (size > MOST_ENTRIES ? TOO_MANY : undefined));
    return why ? { kind: "skipped", mode: 0, stamp: folderIdentity(stat), why } : versionOf(path, stat);
  }

  function forget(folder: string, changes?: Change[]): void {
    wake(folder);
    for (const [name, before] of folders.get(folder) ?? []) {
      const path = inFolder(folder, name);
      changes?.push({ path, before });
      size--;
      if (before.kind === "folder") forget(path, changes);
    }
    folders.delete(folder);
    watcher.remove(folder);
  }

  function examine(folder: string, name: string, queue: Suspects, changes?: Change[]): void {
    const entries = folders.get(folder);
    if (!entries || isCache(name)) return;
    const path = inFolder(folder, name);
    const before = entries.get(name);
    const stat = statOf(path);
    const after = stat && versionAt(path, name, stat, before);
    if (after?.kind === "folder") {
      if (!folders.has(path) && !changes) seed(path);
      if (!folders.has(path)) folders.set(path, new Map());
      // It may be another folder of the same name, so all of it is in doubt.
      queue.set(path, undefined);
    } else if (before?.kind === "folder") {
      forget(path, changes);
    }
    if (surelySame(before, after)) return;
    changes?.push({ path, before, after });
    size += Number(!before) - Number(!after);
    if (after) entries.set(name, after);
    else entries.delete(name);
  }

  /** A resting folder with the same names as before is not listed, and goes into `unlisted`. */
  function listAfresh(folder: string, unlisted: string[]): Iterable<string> {
    watcher.add(folder);
    const stat = unlessDenied(() => statOf(folder));
    identities.set(folder, stat ? folderIdentity(stat) : "");
    if (stat && resting.has(folder) && census!.vouchesFor(folder, stat)) {
      unlisted.push(folder);
      return census!.pages.get(folder)!.others;
    }
    wake(folder);
    const seen = folders.get(folder)!;
    const names = unlessDenied(() => namesIn(folder));
    if (!names) identities.set(folder, "");
    return names && seen.size === 0 ? names : new Set([...(names ?? []), ...seen.keys()]);
  }

  /** Looks at the suspects, or at everything, and adds what differs to `changes`. A file's new version has no copy yet. */
  async function refresh(suspects?: Suspects, changes?: Change[]): Promise<void> {
    // Parents come first, so that nothing is looked at through a link that has replaced a folder.
    const queue: Suspects = new Map(
      suspects ? [...suspects].sort(([a], [b]) => a.length - b.length) : [[root, undefined]],
    );
    const unlisted: string[] = [];
    for (const [folder, names] of queue) {
      queue.delete(folder);
      if (closed || !folders.has(folder)) continue;
      if (names) wake(folder);
      for (const name of names ?? listAfresh(folder, unlisted)) {
        unlessDenied(() => examine(folder, name, queue, changes));
        if (isDue()) await nextTurnOfLoop();
      }
    }
    if (unlisted.length === 0 || closed) return;
    // Their watches are in place by now, so no change falls between the two.
    const changed = await census!.changedIn(unlisted);
    if (closed) return;
    for (const folder of changed.keys()) wake(folder);
    await refresh(changed, changes);
  }

  /** Among the entries that are not resting. */
  function find(wanted: (version: Version) => boolean): Entry[] {
    const found: Entry[] = [];
    for (const [folder, entries] of folders)
      entries.forEach(
        (version, name) => wanted(version) && found.push({ path: inFolder(folder, name), after: version }),
      );
    return found;
  }

  function close(): void {
    closed = true;
    watcher.close();
    census?.close();
  }

  function findAll(wanted: (version: Version) => boolean): Entry[] {
    for (const folder of resting) wake(folder);
    return find(wanted);
  }

  return { folders, identities, resting, census: () => census, adopt, refresh, find, findAll, close };
}

/** What cannot be looked at stays as it was last seen. It must not be taken for removed. */
function unlessDenied<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Error && "syscall" in error) return undefined;
    throw error;
  }
}
