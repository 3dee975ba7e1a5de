import { chmodSync, renameSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { messageOf } from "../../base/errors.ts";
import { realPath } from "../../base/files.ts";
import { randomId } from "../../base/ids.ts";
import { inert, oneLine } from "../../base/text.ts";
import { withFolder } from "../pinned.ts";
import { withoutPlanted } from "./git-config.ts";
import type { Change, GuardParts, Held } from "./guard.ts";

const RISK = "run code outside the sandbox";

/** Moves the changed file aside, so that nothing is lost if the change was the user's, and writes what may stay. */
export async function putBack(
  { path, isConfig, before, now }: Change,
  folder: string,
  { places, boundary, program }: GuardParts,
): Promise<{ kept?: Held; text?: string }> {
  let kept = before;
  let what = path;
  if (isConfig && now.type === "file") {
    const mayWorkIn = (tree: string) => attempt(() => boundary.accessTo(realPath(resolve(folder, tree)))) === "write";
    const old = before?.type === "file" ? before.bytes : Buffer.alloc(0);
    const clean = async () => withoutPlanted(old, now.bytes, { git: program("git"), scratch: places.home, mayWorkIn });
    // A file that git cannot read goes back whole.
    const cleaned = await clean().catch(() => undefined);
    if (cleaned?.keys.length === 0) return { kept: now };
    if (cleaned) {
      kept = { ...now, bytes: cleaned.bytes };
      what = `${oneLine(cleaned.keys.join(", "), 200)} in ${path}`;
    }
  }

  const name = basename(path);
  const aside = `${name}.blocked-${randomId()}`;
  try {
    withFolder(folder, (pinned) => {
      // Taking away the right to write must not keep a planted file in place.
      const { mode } = statSync(pinned);
      if (!(mode & 0o200)) chmodSync(pinned, mode | 0o200);
      const place = join(pinned, name);
      renameSync(place, join(pinned, aside));
      if (kept?.type === "link") symlinkSync(kept.target, place);
      if (kept?.type === "file") writeFileSync(place, kept.bytes, { flag: "wx", mode: kept.mode });
    });
  } catch (error) {
    return { text: inert(`A change to ${what} could ${RISK}, and putting it back failed: ${messageOf(error)}.`) };
  }
  const text = `A change to ${what} was put back, since it could ${RISK}. The changed file is kept as ${aside}.`;
  return { kept, text: inert(text) };
}
