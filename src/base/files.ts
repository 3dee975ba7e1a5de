import {
  chmodSync,
  chownSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ifExists } from "./errors.ts";
import { randomId } from "./ids.ts";

/** A text file without its byte order mark, or `undefined` where there is none. */
export function readText(path: string): string | undefined {
  return ifExists(() =>
    statSync(path, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(path)) : undefined,
  );
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);

/** Where an absolute path really leads, through every link, whether or not it exists yet. */
export function realPath(path: string): string {
  const existing = ifExists(() => realpathSync.native(path));
  if (existing) return existing;
  const inRealFolder = join(realPath(dirname(path)), basename(path));
  // A dangling link: a write would land at its target.
  const target = ifExists(() => readlinkSync(inRealFolder));
  return target ? realPath(resolve(dirname(inRealFolder), target)) : inRealFolder;
}

/** Replaces a file in one step, so that no reader sees half of it. An existing file keeps its mode and owner. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  const before = statSync(path, { throwIfNoEntry: false });
  const draft = join(dirname(path), `.snaffle-${randomId()}.tmp`);
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, content, { flag: "wx", mode: before?.mode ?? mode });
    if (before && process.getuid?.() === 0) chownSync(draft, before.uid, before.gid);
    if (before) chmodSync(draft, before.mode);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
