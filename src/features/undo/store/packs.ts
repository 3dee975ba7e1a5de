// The bytes of copies, many to a file, since making a file costs several times more than reading a small one.
// A copy's name says where it lies, `SIZE@PACK+OFFSET`, so there is no index to load or to lose.
import { closeSync, constants, openSync, readdirSync, readSync, rmSync, statSync, writeFileSync } from "node:fs";
import { ifExists } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { sizeOf } from "./version.ts";

/** A pack stays or goes as a whole, so this is the most that one small copy can keep on disk. */
const PACK_BYTES = 256 * 1024;
const PLACE = /@([\da-f]{16})\+(\d+)/;
const APPEND = constants.O_WRONLY | constants.O_APPEND;

/** The packs of all the copies that a text names. */
export const packsIn = (text: string): Set<string> =>
  new Set(Array.from(text.matchAll(new RegExp(PLACE, "g")), ([, pack]) => pack!));

/** Nothing, for a copy that is borrowed from git. */
export function placeOf(copy: string): { pack: string; start: number; end: number } | undefined {
  const place = PLACE.exec(copy);
  return place ? { pack: place[1]!, start: Number(place[2]), end: Number(place[2]) + sizeOf(copy) } : undefined;
}

export function openPacks(folder: string) {
  const pathOf = (pack: string) => `${folder}/${pack}`;
  const lengthOf = (pack: string) => statSync(pathOf(pack), { throwIfNoEntry: false })?.size ?? -1;
  /** No other writer ever adds to it. */
  let filling: { pack: string; length: number } | undefined;
  /** It stays open through one stretch of synchronous work. */
  let file: number | undefined;

  function close(): void {
    if (file !== undefined) closeSync(file);
    file = undefined;
  }

  function openFor(bytes: number): NonNullable<typeof filling> {
    if (file === undefined) queueMicrotask(close);
    if (filling && filling.length + bytes <= PACK_BYTES) {
      // Another process may have pruned it.
      file ??= ifExists(() => openSync(pathOf(filling!.pack), APPEND));
      if (file !== undefined) return filling;
    }
    close();
    const pack = randomId() + randomId();
    file = openSync(pathOf(pack), "wx", 0o600);
    return { pack, length: 0 };
  }

  return {
    /** Gives the new copy's name. */
    put(bytes: Uint8Array): string {
      const { pack, length } = openFor(bytes.length);
      // After a write that failed, its length is not known.
      filling = undefined;
      writeFileSync(file!, bytes);
      filling = { pack, length: length + bytes.length };
      return `${bytes.length}@${pack}+${length}`;
    },

    /** A power cut can leave a pack short. */
    has(copy: string): boolean {
      const place = placeOf(copy);
      return place !== undefined && lengthOf(place.pack) >= place.end;
    },

    get(copy: string): Buffer | undefined {
      const place = placeOf(copy);
      const source = place && ifExists(() => openSync(pathOf(place.pack), "r"));
      if (!place || source === undefined) return undefined;
      try {
        const bytes = Buffer.allocUnsafe(sizeOf(copy));
        return readSync(source, bytes, 0, bytes.length, place.start) === bytes.length ? bytes : undefined;
      } finally {
        closeSync(source);
      }
    },

    lengths: () => new Map(readdirSync(folder).map((pack) => [pack, lengthOf(pack)])),
    remove: (pack: string) => rmSync(pathOf(pack), { force: true }),
  };
}
