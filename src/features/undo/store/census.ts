// The workspace as a turn found it, by folder. The next turn starts from there, and loads only the folders that change.
import { join } from "node:path";
import { readText, writeAtomically } from "../../../base/files.ts";
import { parseJson } from "../../../base/json.ts";
import { blobOf, blobsIn, holdsBlobs, indexStamp } from "./git.ts";
import { placeOf } from "./packs.ts";
import type { Run } from "./programs.ts";
import type { Store } from "./store.ts";
import { sizeOf, type Version } from "./version.ts";

export type Entries = [name: string, version: Version][];

/**
 * A folder's settled entries, which lie in a pack like a file's bytes. A file's row is `COPY STAMP MODE NAME`,
 * and a link's is `- - 0 NAME/TARGET`.
 */
export interface Page {
  copy: string;
  count: number;
  /** How much their own copies hold. */
  bytes: number;
  /** The last copy that they need of each pack. */
  needs: string[];
}

export interface Census {
  /** Whatever has no later ctime is as the census says. */
  takenAt: number;
  /** The stamp of git's index when the borrowed copies were last known to exist. */
  index?: string;
  /** `others` are the entries that are not settled, which each turn judges afresh. */
  folders: { path: string; identity?: string; page?: Page; others: Entries }[];
}

const ROW = /([^ ]+) ([^ ]+) (\d+) ([^/\0]+)(?:\/([^\0]*))?\0/g;

/** It is safe, and stays so for as long as its stamp is the same. */
export const isSettled = ({ kind, copy, racy }: Version): boolean => kind === "link" || Boolean(copy && !racy);

export const censusPath = (store: Store): string => join(store.folder, "census-2");

export const ownBytes = ({ copy }: Version): number => (copy && !blobOf(copy) ? sizeOf(copy) : 0);

const rowOf = ([name, { kind, copy, stamp, mode }]: Entries[number]) =>
  kind === "link" ? `- - 0 ${name}/${stamp}` : `${copy} ${stamp} ${mode.toString(8)} ${name}`;
const bytesOf = (rows: string[]) => Buffer.from(`${rows.join("\0")}\0`, "latin1");

/** A page whose rows name no copy of the store's own. */
export const writeRows = (store: Store, rows: string[]): Page | undefined =>
  rows.length > 0 ? { copy: store.packs.put(bytesOf(rows)), count: rows.length, bytes: 0, needs: [] } : undefined;

/** Gives `earlier` back if that says the same. */
export function writePage(store: Store, entries: Entries, earlier?: Page): Page | undefined {
  const rows = entries.map(rowOf);
  if (earlier && store.packs.get(earlier.copy)?.equals(bytesOf(rows))) return earlier;
  const last = new Map<string, { end: number; copy: string }>();
  let bytes = 0;
  for (const [, { copy = "" }] of entries) {
    const place = placeOf(copy);
    if (!place) continue;
    bytes += sizeOf(copy);
    if (place.end >= (last.get(place.pack)?.end ?? 0)) last.set(place.pack, { end: place.end, copy });
  }
  const page = writeRows(store, rows);
  return page && { ...page, bytes, needs: Array.from(last.values(), ({ copy }) => copy) };
}

const textOf = (store: Store, page: Page) => store.packs.get(page.copy)?.toString("latin1") ?? "";

export function readPage(store: Store, page?: Page): Entries {
  if (!page) return [];
  const entries: Entries = Array.from(textOf(store, page).matchAll(ROW), ([, copy, stamp, mode, name, target]) => [
    name!,
    target ? { kind: "link", mode: 0, stamp: target } : { kind: "file", mode: parseInt(mode!, 8), stamp: stamp!, copy },
  ]);
  if (entries.length !== page.count) throw new Error("its list of files is gone from the store");
  return entries;
}

/** The last census, less the folders whose copies are not all there. */
export async function readCensus(store: Store, run: Run): Promise<Census | undefined> {
  const census = parseJson(readText(censusPath(store)) ?? "") as Census | undefined;
  if (!census || census.takenAt > Date.now()) return undefined;
  const lengths = store.packs.lengths();
  const isThere = (place: ReturnType<typeof placeOf>) => place && place.end <= (lengths.get(place.pack) ?? -1);
  const folders = census.folders.filter(({ page }) => !page || [page.copy, ...page.needs].map(placeOf).every(isThere));
  // Git keeps the blobs that its index names.
  if (census.index !== indexStamp(store.workspace)) {
    const blobs = folders.flatMap(({ page }) => (page && blobsIn(textOf(store, page))) || []);
    if (!(await holdsBlobs(run, blobs))) return undefined;
  }
  return { ...census, folders };
}

export const writeCensus = (store: Store, census: Census): void =>
  writeAtomically(censusPath(store), JSON.stringify(census), 0o600);
