// The files that an earlier turn made safe, kept on disk by folder. In a large workspace, a turn then holds
// only the folders that change, and leaves it to `find`, on other cores, to say which those are.
import { closeSync, fstatSync, openSync, readdirSync, readSync, renameSync, type Stats, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { randomId } from "../../../base/ids.ts";
import { blobOf, blobsIn, holdsBlobs, indexStamp } from "../store/git.ts";
import { entriesIn, stateLine } from "../store/journal.ts";
import { onDisk, toRaw } from "../store/paths.ts";
import { inParts, type Run } from "../store/programs.ts";
import { roomFor, type Store } from "../store/store.ts";
import { folderIdentity, type Folders, type Version } from "../store/version.ts";
import { isLocal, type Suspects } from "./watch.ts";

const FILE = "census-1";
/** The file holds a line for each folder, then the summary, then the summary's offset in this many digits. */
const OFFSET_DIGITS = 12;
const FOLDERS_PER_FIND = 1000;

export interface Page {
  identity: string;
  /** Where its line is, and how many entries that holds. */
  at: number;
  length: number;
  count: number;
  /** The copies of the store's own that the line names. */
  copies: string[];
  /** Subfolders, and files without a sure copy. They are looked at every time. */
  others: string[];
}

export interface Summary {
  /** Whatever has no later ctime is as the census says. */
  takenAt: number;
  /** The stamp of git's index when the borrowed copies were last known to exist. */
  index?: string;
  pages: [folder: string, page: Page][];
}

export type Census = NonNullable<ReturnType<typeof openCensus>>;

export const isSettled = ({ kind, copy, racy }: Version): boolean => kind === "link" || Boolean(copy && !racy);

/** Nothing, where there is none or it is damaged. */
export function openCensus(store: Store, run: Run, path = join(store.folder, FILE)) {
  let file = -1;
  let buffer = Buffer.alloc(0);
  /** The bytes last until the next call. */
  function read({ at, length }: Pick<Page, "at" | "length">): Buffer {
    if (buffer.length < length) buffer = Buffer.allocUnsafe(2 * length);
    return buffer.subarray(0, readSync(file, buffer, 0, length, at));
  }
  function close(): void {
    if (file >= 0) closeSync(file);
    file = -1;
  }

  let summary: Summary;
  try {
    file = openSync(path, "r");
    const end = fstatSync(file).size - OFFSET_DIGITS;
    const at = Number(read({ at: end, length: OFFSET_DIGITS }).toString());
    summary = JSON.parse(read({ at, length: end - at }).toString()) as Summary;
  } catch {
    return void close();
  }
  const { takenAt, index } = summary;
  const pages = new Map(summary.pages);
  const copies = () => summary.pages.flatMap(([, page]) => page.copies);
  const line = (folder: string) => read(pages.get(folder)!);

  return {
    pages,
    index,
    line,
    close,
    entries: (folder: string) => entriesIn(line(folder).toString()),
    room: () => copies().reduce((sum, copy) => sum + roomFor(copy), 0),

    /** Whether every copy that it names is still there. Git keeps the blobs that its index names. */
    async isSound(): Promise<boolean> {
      const stored = new Set(readdirSync(store.copies));
      if (takenAt > Date.now() || !copies().every((copy) => stored.has(copy))) return false;
      if (index === indexStamp(store.workspace)) return true;
      const blobs = summary.pages.map(([folder]) => blobsIn(line(folder).toString()));
      return holdsBlobs(run, blobs.filter(Boolean));
    },

    /** Whether it is the same folder, with the same names in it. */
    vouchesFor: (folder: string, stat: Stats): boolean =>
      stat.ctimeMs < takenAt && pages.get(folder)?.identity === folderIdentity(stat),

    /** The files directly in these folders that have changed since. Where `find` fails, any may have. */
    async changedIn(folders: string[]): Promise<Suspects> {
      const suspects: Suspects = new Map();
      const test = `-mindepth 1 -maxdepth 1 ! -type d -newerct @${(takenAt / 1000).toFixed(3)} -print0`.split(" ");
      await inParts(folders, FOLDERS_PER_FIND, async (part) => {
        const { ok, output } = await run("find", [...part.map((folder) => onDisk(folder).toString()), ...test]);
        if (!ok) return part.forEach((folder) => suspects.set(folder, undefined));
        for (const path of output.toString("latin1").split("\0").slice(0, -1))
          suspects.set(dirname(path), (suspects.get(dirname(path)) ?? new Set<string>()).add(basename(path)));
      });
      return suspects;
    },
  };
}

export interface Surveyed {
  folders: Folders;
  identities: Map<string, string>;
  /** The folders whose settled entries are only in the earlier census. */
  resting: Set<string>;
}

export function writeCensus(
  store: Store,
  run: Run,
  { folders, identities, resting }: Surveyed,
  facts: Omit<Summary, "pages">,
  earlier?: Census,
): Census | undefined {
  // Among the copies, pruning clears away what a kill leaves.
  const draft = join(store.copies, `0-${randomId()}`);
  const file = openSync(draft, "wx", 0o600);
  const pages: Summary["pages"] = [];
  let at = 0;
  try {
    for (const [folder, entries] of folders) {
      // An argument must be UTF-8, and another machine's clock says nothing about ours.
      if (toRaw(onDisk(folder).toString()) !== folder || !isLocal(folder)) continue;
      const settled = [...entries].filter(([, version]) => !resting.has(folder) && isSettled(version));
      const line = resting.has(folder) ? earlier!.line(folder) : Buffer.from(stateLine(folder, settled));
      const page = resting.has(folder)
        ? earlier!.pages.get(folder)!
        : {
            identity: identities.get(folder)!,
            count: settled.length,
            copies: settled.flatMap(([, { copy }]) => (copy && !blobOf(copy) ? copy : [])),
            others: [...entries.keys()].filter((name) => !isSettled(entries.get(name)!)),
          };
      pages.push([folder, { ...page, at, length: line.length }]);
      writeFileSync(file, line);
      at += line.length;
    }
    writeFileSync(file, JSON.stringify({ ...facts, pages }) + String(at).padStart(OFFSET_DIGITS));
  } finally {
    closeSync(file);
  }
  // Opened first, as another session may put its own in its place.
  const written = openCensus(store, run, draft);
  renameSync(draft, join(store.folder, FILE));
  return written;
}
