// Looking at files that a command may have laid as traps: FIFOs, loops of links, huge files, folders without permissions.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
} from "node:fs";
import { attempt } from "../../base/attempt.ts";

const LARGEST_FILE = 4 * 2 ** 20;

/** What is at the path itself, links not followed. */
export const entryAt = (path: string): Stats | undefined => attempt(() => lstatSync(path, { throwIfNoEntry: false }));

/** Where the path leads, if it leads anywhere. Most that are asked about do not, and a thrown error is slow. */
export const targetOf = (path: string): string | undefined =>
  existsSync(path) ? attempt(() => realpathSync.native(path)) : undefined;

export const namesIn = (folder: string): string[] => (existsSync(folder) && attempt(() => readdirSync(folder))) || [];

/** The bytes of a plain file of modest size, which is not reached through a last link. */
export function smallFile(path: string): Buffer | undefined {
  if (!entryAt(path)?.isFile()) return undefined;
  return attempt(() => {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const entry = fstatSync(fd);
      return entry.isFile() && entry.size <= LARGEST_FILE ? readFileSync(fd) : undefined;
    } finally {
      closeSync(fd);
    }
  });
}

export const smallText = (path: string): string => smallFile(targetOf(path) ?? path)?.toString() ?? "";
