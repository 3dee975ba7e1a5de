// What a path held at some moment.
import { readlinkSync, type Stats } from "node:fs";
import { isInPlace, onDisk, statOf } from "./paths.ts";

export interface Version {
  /** `skipped` is a folder that is not looked into, or something like a socket. */
  kind: "file" | "link" | "folder" | "skipped";
  mode: number;
  /** A link's target, or a skipped folder's identity. For a file, its size, inode and times, which any write changes. */
  stamp: string;
  /** The name of a file's bytes in the store. */
  copy?: string;
  /** Why there is no copy. */
  why?: string;
  /** It was read so soon after a write that another write might leave the stamp as it is. */
  racy?: boolean;
}

/** A missing side means that nothing was at the path. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
}

/** Seconds, then milliseconds with no leading zero. A pattern can cut the times that git and `find` print down to this. */
function timeOf(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return `${seconds}-${Math.floor(ms - seconds * 1000) || ""}`;
}

/** The inode is cut to 32 bits, as in git's index. */
export const stampOf = ({ size, ino, ctimeMs, mtimeMs }: Stats): string =>
  [size, ino >>> 0, timeOf(ctimeMs), timeOf(mtimeMs)].join("-");

/** Stamps and the names of copies both begin with the size. */
export const sizeOf = (stampOrCopy: string): number => parseInt(stampOrCopy);

/** What stays of a file's stamp when it gains or loses a name. */
export const withoutChangeTime = (stamp: string): string => stamp.split("-").toSpliced(2, 2).join("-");

/** These two stay the same through a rename. */
export const fileIdentity = ({ stamp }: Version): string => stamp.split("-", 2).join("-");
export const folderIdentity = ({ ino, birthtimeMs }: Stats): string => `${ino}@${birthtimeMs}`;

export const isFileOrLink = (version?: Version): boolean => version?.kind === "file" || version?.kind === "link";

export const lacksCopy = ({ kind, copy }: Version): boolean => kind === "file" && !copy;

export const modeOf = (stat: Stats): number => stat.mode & 0o7777;

export function versionOf(path: string, stat: Stats): Version {
  if (stat.isFile()) return { kind: "file", mode: modeOf(stat), stamp: stampOf(stat), copy: undefined };
  if (stat.isDirectory()) return { kind: "folder", mode: modeOf(stat), stamp: "" };
  if (stat.isSymbolicLink()) return { kind: "link", mode: 0, stamp: readlinkSync(onDisk(path), "latin1") };
  return { kind: "skipped", mode: 0, stamp: "", why: "it is not a regular file" };
}

/** What is at the path now. Nothing is, where a link has taken the place of a folder above it. */
export function look(path: string): Version | undefined {
  const stat = isInPlace(path) ? statOf(path) : undefined;
  return stat && versionOf(path, stat);
}

/** The same, by what shows without reading the bytes. */
export function surelySame(a: Version | undefined, b: Version | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.kind !== b.kind || a.mode !== b.mode) return false;
  return (a.copy !== undefined && a.copy === b.copy) || (a.stamp === b.stamp && !a.racy && !b.racy);
}
