// One workspace's copies of files. A copy is named after the file's stamp, so finding it takes neither a read nor a hash.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, ifExists } from "../../../base/errors.ts";
import { readText } from "../../../base/files.ts";
import { randomId, shortHash } from "../../../base/ids.ts";
import type { Places } from "../../../plugin/services.ts";
import { onDisk } from "./paths.ts";
import { modeOf, sizeOf, stampOf, surelySame, type Version } from "./version.ts";

export const MB = 1024 * 1024;
const BLOCK = 4096;
const ABANDONED_MS = 14 * 86_400_000;
const READ_IN_PLACE = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export const roomFor = (stampOrCopy: string): number => Math.ceil((sizeOf(stampOrCopy) + 1) / BLOCK) * BLOCK;

/** File times move in ticks: a few milliseconds, or two seconds where they are whole seconds. */
export const tickOf = (ctimeMs: number): number => (ctimeMs % 1000 === 0 ? 2100 : 25);
const isRacy = (ctimeMs: number) => Date.now() - ctimeMs < tickOf(ctimeMs);

/** Removes a few stores whose workspace is long gone. Each new store does so, which keeps their number down. */
function removeAbandoned(parent: string): void {
  const isAbandoned = (folder: string) =>
    Date.now() - (ifExists(() => statSync(join(folder, "turns")).mtimeMs) ?? Infinity) > ABANDONED_MS &&
    !existsSync(readText(join(folder, "workspace")) ?? folder);
  const folders = readdirSync(parent).map((name) => join(parent, name));
  for (const folder of folders.filter(isAbandoned).slice(0, 3)) rmSync(folder, { recursive: true, force: true });
}

export type Store = ReturnType<typeof openStore>;

export function openStore({ home, workspace }: Pick<Places, "home" | "workspace">) {
  const folder = join(home, "undo", shortHash(workspace) + shortHash(`/${workspace}`));
  const copies = join(folder, "copies");
  const turns = join(folder, "turns");
  const pathOf = (copy: string) => `${copies}/${copy}`;

  /** A copy that a kill cut short has the wrong size. */
  const has = (copy: string) => statSync(pathOf(copy), { throwIfNoEntry: false })?.size === sizeOf(copy);

  function put(copy: string, bytes: Uint8Array): string {
    if (!has(copy)) writeFileSync(pathOf(copy), bytes, { mode: 0o600 });
    return copy;
  }

  function read(version: Version | undefined): Buffer | undefined {
    const copy = version?.copy;
    return copy && has(copy) ? ifExists(() => readFileSync(pathOf(copy))) : undefined;
  }

  function copyFile(path: string, version: Version, previous?: Version): void {
    const file = openSync(onDisk(path), READ_IN_PLACE);
    try {
      const stat = fstatSync(file);
      if (!stat.isFile()) return void (version.why = "it was replaced while it was being copied");
      // Without inode numbers, a stamp does not even tell one file from another.
      const racy = isRacy(stat.ctimeMs) || stat.ino === 0;
      const bytes = readFileSync(file);
      const stamp = stampOf(Object.assign(stat, { size: bytes.length }));
      const unchanged = previous?.copy && sizeOf(previous.copy) === bytes.length && read(previous)?.equals(bytes);
      const copy = unchanged ? previous.copy : put(stamp + (racy ? `-${randomId()}` : ""), bytes);
      Object.assign(version, { mode: modeOf(stat), stamp, copy }, racy && { racy });
    } finally {
      closeSync(file);
    }
  }

  return {
    workspace,
    folder,
    copies,
    turns,
    pathOf,
    has,
    put,
    read,

    /** Call it before writing. */
    create(): void {
      if (existsSync(copies) && existsSync(turns)) return;
      for (const each of [copies, turns]) mkdirSync(each, { recursive: true, mode: 0o700 });
      writeFileSync(join(folder, "workspace"), workspace);
      removeAbandoned(dirname(folder));
    },

    /** Gives a file's version the copy that an earlier turn made, if there is one. */
    find(version: Version): boolean {
      if (has(version.stamp)) version.copy = version.stamp;
      return version.copy !== undefined;
    },

    /** Copies a file, and fills in its version's `copy`, or else `why`. */
    keep(path: string, version: Version, previous?: Version): void {
      try {
        copyFile(path, version, previous);
      } catch (error) {
        version.why = `copying it failed with ${codeOf(error)}`;
      }
    },

    /** A version for bytes that no file holds yet. */
    invent(bytes: Uint8Array, mode: number): Version {
      const copy = put(`${bytes.length}-${randomId()}${randomId()}`, bytes);
      return { kind: "file", mode, stamp: copy, copy };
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
