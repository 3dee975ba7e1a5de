// The workspace as it was last seen. In a large one, most folders rest: their settled entries are only on a page in the store.
import { basename, dirname } from "node:path";
import { type Census, isSettled, ownBytes, type Page, readPage, writePage } from "../store/census.ts";
import { inFolder } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import type { Change, Version } from "../store/version.ts";

/** Fewer entries than this are quicker to hold and to look at than to leave to `find`. */
const LARGE = 500;

export type Entry = Change & { after: Version };

export interface Folder {
  entries: Map<string, Version>;
  /** Which folder was at the path when it was listed. */
  identity?: string;
  page?: Page;
  resting?: boolean;
  /** Until the turn's first look: the names that the last census has beside the page. */
  others?: string[];
}

export type Tree = Map<string, Folder>;

export const isLarge = (folders: { page?: Page }[]): boolean =>
  folders.reduce((sum, { page }) => sum + (page?.count ?? 0), 0) > LARGE;

export function wake(store: Store, folder: Folder): void {
  if (!folder.resting) return;
  for (const [name, version] of readPage(store, folder.page)) folder.entries.set(name, version);
  folder.resting = false;
}

/** Among the entries that are not resting. */
export function entriesIn(tree: Tree, wanted: (version: Version) => boolean): Entry[] {
  const found: Entry[] = [];
  for (const [path, { entries }] of tree)
    entries.forEach((after, name) => wanted(after) && found.push({ path: inFolder(path, name), after }));
  return found;
}

/** How much the copies hold that are not borrowed. */
export function bytesKept(tree: Tree): number {
  let bytes = 0;
  for (const { entries, resting, page } of tree.values()) {
    if (resting) bytes += page?.bytes ?? 0;
    for (const version of entries.values()) bytes += ownBytes(version);
  }
  return bytes;
}

/** Brings every page up to date and, in a large workspace, puts every folder to rest. */
export function takeCensus(store: Store, tree: Tree): Census["folders"] {
  const folders = Array.from(tree, ([path, folder]) => {
    const split = (settled: boolean) => [...folder.entries].filter(([, version]) => isSettled(version) === settled);
    if (!folder.resting || split(true).length > 0) {
      wake(store, folder);
      folder.page = writePage(store, split(true), folder.page);
    }
    return { path, identity: folder.identity, page: folder.page, others: split(false) };
  });
  for (const { path, identity, page, others } of isLarge(folders) ? folders : [])
    tree.set(path, { entries: new Map(others), identity, page, resting: true });
  return folders;
}

/** The tree that a killed turn had: its census, and the changes that it saw after that. */
export function restoreTree(store: Store, census: Census, changes: Change[]): Tree {
  const tree: Tree = new Map();
  for (const { path, page, others } of census.folders)
    tree.set(path, { entries: new Map([...readPage(store, page), ...others]) });
  for (const { path, after } of changes) {
    if (!tree.has(dirname(path))) tree.set(dirname(path), { entries: new Map() });
    const { entries } = tree.get(dirname(path))!;
    if (after) entries.set(basename(path), after);
    else entries.delete(basename(path));
  }
  return tree;
}
