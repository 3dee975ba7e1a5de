// Brings the tree up to date with the disk.
import type { Stats } from "node:fs";
import { type Census, writeRows } from "../store/census.ts";
import { inFolder, namesIn, statOf, toRaw } from "../store/paths.ts";
import type { Run } from "../store/programs.ts";
import type { Store } from "../store/store.ts";
import { type Change, folderIdentity, surelySame, type Version, versionOf } from "../store/version.ts";
import { type Coverage, isCache } from "./coverage.ts";
import type { Lender } from "./lender.ts";
import { type Folder, isLarge, type Tree, wake } from "./tree.ts";
import { changedSince, isDue, isLocal, nextTurnOfLoop, suitsFind, type Suspects, type Watcher } from "./watch.ts";

const MOST_ENTRIES = 300_000;
export const TOO_MANY = "the workspace has over 300,000 files";

/** One pass over a queue of folders. */
interface Pass {
  /** The names to look at in each, or `undefined` for all. */
  queue: Suspects;
  /** The first look of a turn has a lender, and later ones gather changes. */
  lender?: Lender;
  changes?: Change[];
}

export function createScanner(
  store: Store,
  tree: Tree,
  coverage: Coverage,
  watcher: Watcher,
  run: Run,
  signal: AbortSignal,
) {
  const everything = (): Suspects => new Map([[toRaw(store.workspace), undefined]]);
  /** During the first look: the folders as the last census has them. */
  const earlier: Tree = new Map();
  const localDevices = new Map<number, boolean>();
  /** The census whose pages the tree has. */
  let paging = { takenAt: 0, large: false };
  let size = 0;

  /** It is the folder that the census saw, with the same names in it. */
  const isUnchanged = (folder: Folder | undefined, stat: Stats) =>
    folder?.identity === folderIdentity(stat) && stat.ctimeMs < paging.takenAt;

  function enter(path: string): void {
    tree.set(path, earlier.get(path) ?? { entries: new Map() });
    size += earlier.get(path)?.page?.count ?? 0;
  }

  function forget(path: string, changes?: Change[]): void {
    const folder = tree.get(path);
    if (!folder) return;
    wake(store, folder);
    for (const [name, before] of folder.entries) {
      changes?.push({ path: inFolder(path, name), before });
      size--;
      if (before.kind === "folder") forget(inFolder(path, name), changes);
    }
    tree.delete(path);
    watcher.remove(path);
  }

  function versionAt(path: string, name: string, stat: Stats, before?: Version): Version {
    // A `.git` file is a linked worktree's or a submodule's, and is left alone like the folder.
    if (!stat.isDirectory() && name !== ".git") return versionOf(path, stat);
    // A folder stays as it was first judged. Otherwise its files would seem to have come or gone.
    const judge = () => coverage.skips(path, name, isUnchanged(earlier.get(path), stat));
    const judged = before?.kind === "folder" || before?.kind === "skipped";
    const why = judged ? before.why : (judge() ?? (size > MOST_ENTRIES ? TOO_MANY : undefined));
    return why ? { kind: "skipped", mode: 0, stamp: folderIdentity(stat), why } : versionOf(path, stat);
  }

  function examine({ entries }: Folder, path: string, name: string, { queue, changes }: Pass): void {
    const before = entries.get(name);
    const stat = statOf(path);
    const after = stat && versionAt(path, name, stat, before);
    if (after?.kind === "folder") {
      if (!tree.has(path)) enter(path);
      // It may be another folder of the same name, so its watch and all that is in it are in doubt.
      if (!isUnchanged(tree.get(path), stat!)) watcher.remove(path);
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

  /** Watches a folder, and says how it can best be looked at. The watch comes first, so no change falls between the two. */
  function approach(path: string, folder: Folder, lender?: Lender): "by its page" | "by the lender" | "by names" {
    watcher.add(path);
    const stat = unlessDenied(() => statOf(path));
    const [isNew, unchanged] = [!folder.identity && !folder.resting, stat && isUnchanged(folder, stat)];
    folder.identity = stat && folderIdentity(stat);
    if (!stat) return "by names";
    if (!localDevices.has(stat.dev)) localDevices.set(stat.dev, isLocal(path));
    if (!localDevices.get(stat.dev)) watcher.close();
    else if (paging.large && folder.resting && unchanged && suitsFind(path)) return "by its page";
    else if (lender?.isLending() && isNew && suitsFind(path)) return "by the lender";
    return "by names";
  }

  function allNames(path: string, folder: Folder): Iterable<string> {
    wake(store, folder);
    const names = unlessDenied(() => namesIn(path));
    if (!names) folder.identity = undefined;
    return names && folder.entries.size === 0 ? names : new Set([...(names ?? []), ...folder.entries.keys()]);
  }

  async function visit(pass: Pass): Promise<void> {
    const { queue, lender } = pass;
    const [paged, fresh]: [string[], string[]] = [[], []];
    for (const [path, suspects] of queue) {
      queue.delete(path);
      const folder = tree.get(path);
      if (signal.aborted || !folder) continue;
      const way = suspects ? undefined : approach(path, folder, lender);
      if (way === "by the lender") fresh.push(path);
      if (way === "by its page" && folder.page) paged.push(path);
      const names =
        way === "by names" ? allNames(path, folder) : (suspects ?? folder.others ?? [...folder.entries.keys()]);
      folder.others = undefined;
      for (const name of names) {
        if (!isCache(name)) unlessDenied(() => examine(folder, inFolder(path, name), name, pass));
        if (isDue()) await nextTurnOfLoop();
      }
      if (lender && folder.entries.size > 0) await lender.lendTo(folder.entries.values());
    }
    if (signal.aborted || paged.length + fresh.length === 0) return;

    // `find` says which of their files are left to look at.
    const next = await changedSince(run, paging.takenAt, paged);
    if (signal.aborted) return;
    for (const path of next.keys()) wake(store, tree.get(path)!);
    for (const path of fresh) next.set(path, undefined);
    await lender?.list(fresh, (path, rows, others) => {
      Object.assign(tree.get(path)!, { page: writeRows(store, rows), resting: true });
      size += rows.length;
      next.set(path, others);
    });
    await visit({ ...pass, queue: next });
  }

  /** Call it once the tree's pages are this census's. */
  const rely = ({ takenAt, folders }: Census) => void (paging = { takenAt, large: isLarge(folders) });

  return {
    rely,

    /** The first look of a turn. */
    async survey(census: Census | undefined, lender: Lender): Promise<void> {
      if (census) rely(census);
      for (const { path, identity, page, others } of census?.folders ?? [])
        earlier.set(path, { entries: new Map(), identity, page, resting: true, others: others.map(([name]) => name) });
      enter(toRaw(store.workspace));
      await visit({ queue: everything(), lender });
      earlier.clear();
    },

    /** What differs among the suspects, or anywhere. A file's new version has no copy yet. */
    async changes(suspects?: Suspects): Promise<Change[]> {
      const changes: Change[] = [];
      for (const path of suspects?.keys() ?? []) if (tree.has(path)) wake(store, tree.get(path)!);
      // Parents come first, so that nothing is looked at through a link that has replaced a folder.
      const queue = new Map([...(suspects ?? everything())].sort(([a], [b]) => a.length - b.length));
      await visit({ queue, changes });
      return changes;
    },
  };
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
