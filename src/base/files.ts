import {
  closeSync,
  fchmodSync,
  fchownSync,
  openSync,
  type Stats,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { ifExists, isDiskFault, UsageError } from "./errors.ts";
import { randomId } from "./ids.ts";

/** A text file without its byte order mark, or `undefined` where there is none. */
export function readText(path: string, mostMegabytes = 256): string | undefined {
  return ifExists(() => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    if (stats.size > mostMegabytes * 2 ** 20)
      throw new UsageError(`${path} is over ${mostMegabytes} MB, which is too much to read. Shorten it, or remove it.`);
    return new TextDecoder().decode(readFileSync(path));
  });
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);

/** The path as people would write it. */
export const displayPath = (path: string, { workspace }: { workspace: string }): string =>
  isWithin(path, workspace) ? relative(workspace, path) || "." : path;

/** Where an absolute path really leads, through every link, whether or not it exists yet. */
export function realPath(path: string): string {
  const existing = ifExists(() => realpathSync.native(path));
  if (existing) return existing;
  const inRealFolder = join(realPath(dirname(path)), basename(path));
  // A dangling link: a write would land at its target.
  const isLink = ifExists(() => lstatSync(inRealFolder, { throwIfNoEntry: false }))?.isSymbolicLink();
  return isLink ? realPath(resolve(dirname(inRealFolder), readlinkSync(inRealFolder))) : inRealFolder;
}

type Folders = { workspace: string; userHome: string };

export const expandHome = (path: string, userHome: string): string => path.replace(/^~(?=\/|$)/, () => userHome);

/** A path that a person or a model typed, made absolute: `~` is their home, and the rest starts at the workspace. */
export const absolute = (path: string, from: Folders): string =>
  resolve(from.workspace, expandHome(path, from.userHome));

/** Where such a path really leads. */
export const locate = (path: string, from: Folders): string => realPath(absolute(path, from));

/** Replaces a file in one step, so that no reader sees half of it. An existing file keeps its mode and owner. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number, flush = false): void {
  const before = statSync(path, { throwIfNoEntry: false });
  const draft = join(dirname(path), `.snaffle-${randomId()}.tmp`);
  mkdirSync(dirname(path), { recursive: true });
  let file: number | undefined;
  try {
    file = openSync(draft, "wx", before?.mode ?? mode);
    writeFileSync(file, content, { flush });
    if (before) takeOver(file, before);
    renameSync(draft, path);
  } catch (error) {
    if (file !== undefined) rmSync(draft, { force: true });
    throw isDiskFault(error) ? Object.assign(error as Error, { path }) : error;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** By descriptor, since a name could be swapped for a link in the meantime. */
function takeOver(file: number, { uid, gid, mode }: Stats): void {
  try {
    fchownSync(file, process.getuid?.() === 0 ? uid : -1, gid);
  } catch {
    // Only a member of the group may give a file to it.
  }
  fchmodSync(file, mode);
}

/** It differs once the file has changed, and is empty where there is none. */
export const fileStamp = (stats: Stats | undefined): string =>
  stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
