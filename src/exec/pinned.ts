// snaffle runs outside the sandbox, while commands inside it can swap a folder for a link at any moment.
// So it opens the real path that was judged, and follows no link on the way.
import { closeSync, constants, openSync, readlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UserError } from "../base/errors.ts";

/** macOS can refuse a link anywhere in a path. Node passes the flag on but has no name for it. */
const O_NOFOLLOW_ANY = 0x20000000;
const ON_LINUX = process.platform === "linux";
const GUARDS = constants.O_NONBLOCK | (process.platform === "darwin" ? O_NOFOLLOW_ANY : constants.O_NOFOLLOW);

export const moved = (name: string): UserError => new UserError(`${name} leads somewhere else than a moment ago.`);

export function openReal(path: string, flags = constants.O_RDONLY): number {
  const file = openSync(path, flags | GUARDS);
  if (!ON_LINUX || readlinkSync(`/proc/self/fd/${file}`) === path) return file;
  closeSync(file);
  throw moved(path);
}

export function withOpen<Value>(path: string, work: (file: number) => Value, flags?: number): Value {
  const file = openReal(path, flags);
  try {
    return work(file);
  } finally {
    closeSync(file);
  }
}

/** Gives `work` a name for the folder that stays true whatever is renamed meanwhile. Only Linux has such names. */
export const withFolder = <Value>(folder: string, work: (pinned: string) => Value): Value =>
  withOpen(folder, (file) => work(ON_LINUX ? `/proc/self/fd/${file}` : folder), constants.O_DIRECTORY);

/** Gives `work` such a name for an entry of a folder. */
export const withEntry = <Value>(path: string, work: (pinned: string) => Value): Value =>
  withFolder(dirname(path), (folder) => work(join(folder, basename(path))));
