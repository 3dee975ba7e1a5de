// Borrows a large project's files from git during a turn's first look.
import { once } from "../../../base/once.ts";
import type { Borrow } from "../store/borrow.ts";
import type { Run } from "../store/programs.ts";
import { MB } from "../store/store.ts";
import { lacksCopy, sizeOf, type Version } from "../store/version.ts";
import { findIn } from "./watch.ts";

/** Up to this, a project is copied whole and owes nothing to git. */
const LIGHT = { files: 2000, bytes: 32 * MB };
/** A row is `DEPTH`, which is 0 for the folder itself, then `STAMP MODE NAME` once `TIMES` has cut the times down. */
const LISTING = ["-maxdepth", "1", "-printf", String.raw`\0%d%s-%i-%C@-%T@ %m %P`];
const TIMES = /\.0{0,3}(\d{0,3})\d{7}-(-?\d+)\.0{0,3}(\d{0,3})\d{7} ([^\0]*)/g;

export const isHeavy = (files: number, bytes: number): boolean => files > LIGHT.files || bytes > LIGHT.bytes;

export type Lender = ReturnType<typeof createLender>;

export function createLender(run: Run, workspace: string) {
  const load = once(async () => (await import("../store/borrow.ts")).borrowFromGit(run, workspace));
  let borrow: Borrow | undefined;
  const waiting: Version[] = [];
  let [files, bytes] = [0, 0];

  return {
    isLending: () => borrow !== undefined,

    /** Once there is much to copy, these and all earlier ones get what copies git has. */
    async lendTo(versions: Iterable<Version>): Promise<void> {
      for (const version of versions) {
        if (!lacksCopy(version)) continue;
        waiting.push(version);
        files++;
        bytes += sizeOf(version.stamp);
      }
      if (!isHeavy(files, bytes)) return;
      borrow = await load();
      for (const version of waiting.splice(0)) version.copy = borrow?.(version.stamp);
    },

    /** Leaves the looking to `find`. For each folder that it can read: a page's rows for the borrowed files, and the other names. */
    list: (folders: string[], take: (folder: string, rows: string[], others: Set<string>) => void) =>
      findIn(run, folders, LISTING, (part, output = "") => {
        for (const [at, listing] of output.split("\x000").slice(1).entries()) {
          const [rows, others] = [[] as string[], new Set<string>()];
          for (const row of listing.replace(TIMES, "-$1-$2-$3 $4").split("\x001").slice(1)) {
            const stampEnd = row.indexOf(" ");
            const copy = borrow!(row.slice(0, stampEnd));
            if (copy) rows.push(`${copy} ${row}`);
            else others.add(row.slice(row.indexOf(" ", stampEnd + 1) + 1));
          }
          take(part[at]!, rows, others);
        }
      }),
  };
}
