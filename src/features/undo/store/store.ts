// One workspace's copies of files.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, ifExists } from "../../../base/errors.ts";
import { readText } from "../../../base/files.ts";
import { randomId, shortHash } from "../../../base/ids.ts";
import type { Places } from "../../../plugin/services.ts";
import { openPacks } from "./packs.ts";
import { onDisk } from "./paths.ts";
import { modeOf, sizeOf, stampOf, surelySame, type Version } from "./version.ts";

export const MB = 1024 * 1024;
const ABANDONED_MS = 14 * 86_400_000;
const READ_IN_PLACE = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** File times move in ticks: a few milliseconds, or two seconds where they are whole seconds. */
export const tickOf = (ctimeMs: number): number => (ctimeMs % 1000 === 0 ? 2100 : 25);

/** Removes a few stores whose workspace is long gone. Each new store does so, which keeps their number down. */
function removeAbandoned(parent: string): void {
  const isAbandoned = (folder: string) =>
    Date.now() - (ifExists(() => statSync(join(folder, "turns")).mtimeMs) ?? Infinity) > ABANDONED_MS &&
    !existsSync(readText(join(folder, "workspace")) ?? folder);
  const folders = readdirSync(parent).map((name) => join(parent, name));
  for (const folder of folders.filter(isAbandoned).slice(0, 3)) rmSync(folder, { recursive: true, force: true });
}

/** As long as `fstat` said, so that the bytes are those that the stamp stands for. */
function readUpTo(file: number, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  let length = 0;
  for (let more = 1; more > 0 && length < size; length += more)
    more = readSync(file, bytes, length, size - length, length);
  return bytes.subarray(0, length);
}

export type Store = ReturnType<typeof openStore>;

export function openStore({ home, workspace }: Pick<Places, "home" | "workspace">) {
  const folder = join(home, "undo", shortHash(workspace) + shortHash(`/${workspace}`));
  const copies = join(folder, "copies");
  const turns = join(folder, "turns");
  const packs = openPacks(copies);

  const read = (version: Version | undefined) => (version?.copy ? packs.get(version.copy) : undefined);

  function copyFile(path: string, version: Version, previous?: Version): void {
    const file = openSync(onDisk(path), READ_IN_PLACE);
    try {
      const stat = fstatSync(file);
      if (!stat.isFile()) return void (version.why = "it was replaced while it was being copied");
      // Without inode numbers, a stamp does not even tell one file from another.
      if (Date.now() - stat.ctimeMs < tickOf(stat.ctimeMs) || stat.ino === 0) version.racy = true;
      const bytes = readUpTo(file, stat.size);
      const unchanged = previous?.copy && sizeOf(previous.copy) === bytes.length && read(previous)?.equals(bytes);
      version.mode = modeOf(stat);
      version.stamp = stampOf(stat);
      version.copy = unchanged ? previous.copy : packs.put(bytes);
    } finally {
      closeSync(file);
    }
  }

  return {
    workspace,
    folder,
    turns,
    packs,
    read,

    /** Call it before writing. */
    create(): void {
      if (existsSync(copies) && existsSync(turns)) return;
      for (const each of [copies, turns]) mkdirSync(each, { recursive: true, mode: 0o700 });
      writeFileSync(join(folder, "workspace"), workspace);
      removeAbandoned(dirname(folder));
    },

    /** Fills in a file's `copy`, or else `why`. It shares the copy of a `previous` version with the same bytes. */
    keep(path: string, version: Version, previous?: Version): void {
      try {
        if (previous?.copy && surelySame(previous, version) && packs.has(previous.copy)) version.copy = previous.copy;
        else copyFile(path, version, previous);
      } catch (error) {
        version.why = `copying it failed with ${codeOf(error)}`;
      }
    },

    /** A version for bytes that no file holds yet. */
    invent(bytes: Uint8Array, mode: number): Version {
      const copy = packs.put(bytes);
      return { kind: "file", mode, stamp: copy, copy };
    },

    /** The path of a file with a version's bytes, for people to open. It goes at the next pruning. */
    unpack(version: Version | undefined): string | undefined {
      const [bytes, path] = [read(version), join(copies, `file-${randomId()}`)];
      if (bytes) writeFileSync(path, bytes, { mode: 0o600 });
      return bytes && path;
    },

    /** The same kind, mode and bytes. */
    same(a: Version | undefined, b: Version | undefined): boolean {
      if (surelySame(a, b)) return true;
      if (!a?.copy || !b?.copy || a.mode !== b.mode || sizeOf(a.copy) !== sizeOf(b.copy)) return false;
      const [first, second] = [read(a), read(b)];
      return first !== undefined && second !== undefined && first.equals(second);
    },
  };
}
