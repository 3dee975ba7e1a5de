// A file's name need not be UTF-8. So paths in this feature are "raw": one character for each byte.
import { lstatSync, readdirSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { ifExists } from "../../../base/errors.ts";

const isAscii = (path: string) => !/[^\0-\x7f]/.test(path);

export const toRaw = (path: string): string => (isAscii(path) ? path : Buffer.from(path).toString("latin1"));

/** A raw path as `node:fs` takes it. */
export const onDisk = (raw: string): string | Buffer => (isAscii(raw) ? raw : Buffer.from(raw, "latin1"));

export const inFolder = (folder: string, name: string): string => (folder === "/" ? `/${name}` : `${folder}/${name}`);

/** A raw path for people: relative, if it is in the workspace. */
export function shown(raw: string, workspace: string): string {
  const path = onDisk(raw).toString();
  const prefix = inFolder(workspace, "");
  return path.startsWith(prefix) ? path.slice(prefix.length) : path;
}

const IF_THERE = { throwIfNoEntry: false };

export const statOf = (raw: string): Stats | undefined => ifExists(() => lstatSync(onDisk(raw), IF_THERE));

export const namesIn = (raw: string): string[] => readdirSync(onDisk(raw), "latin1");

/** The path's folder exists, and no link lies on the way to it. */
export function isInPlace(raw: string): boolean {
  const folder = dirname(raw);
  return folder === "/" || (isInPlace(folder) && statOf(folder)?.isDirectory() === true);
}
