import { constants, ftruncateSync, lstatSync, rmdirSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../../../base/attempt.ts";
import { codeOf, messageOf, UserError } from "../../../base/errors.ts";
import { writeAtomically } from "../../../base/files.ts";
import { withEntry, withOpen } from "../../../exec/pinned.ts";
import { explained, makeFolder } from "../disk.ts";
import type { Change } from "./change.ts";

interface Step {
  name: string;
  undo(): void;
}

/** Makes all of the changes, or takes back those made. */
export function commit(changes: Change[]): void {
  const done: Step[] = [];
  // Removals go last, so that a crash during a move loses nothing.
  for (const change of changes.toSorted((a, b) => Number(!a.after) - Number(!b.after))) {
    const { name, path, before, after } = change;
    try {
      makeFolder(dirname(path), (folder) => done.push({ name: folder, undo: () => withEntry(folder, rmdirSync) }));
      put(change, after, before);
      done.push({ name, undo: () => put(change, before, after) });
    } catch (error) {
      const left = done.reverse().filter((step) => !attempt(() => (step.undo(), true)));
      const state =
        left.length > 0 ? `Could not put back: ${left.map((step) => step.name).join(", ")}.` : "Nothing changed.";
      throw new UserError(`${messageOf(explained(error, "write", name))} ${state}`);
    }
  }
}

function put({ path, mode }: Change, bytes: Buffer | undefined, former: Buffer | undefined): void {
  withEntry(path, (pinned) => {
    if (!bytes) return unlinkSync(pinned);
    if (!former) return writeAtomically(pinned, bytes, mode);
    // A rename would part the file from its other names, or take it from its owner.
    const { nlink, uid } = lstatSync(pinned);
    if (nlink > 1 || ![0, uid].includes(process.getuid?.() ?? 0)) return overwrite(path, bytes, former);
    try {
      writeAtomically(pinned, bytes);
    } catch (error) {
      // The file is a mount point, as in many containers, or its folder is not writable.
      if (codeOf(error) !== "EBUSY" && codeOf(error) !== "EACCES") throw error;
      overwrite(path, bytes, former);
    }
  });
}

/** Writes in place. The file is cut only afterwards, so a full disk leaves room to put the old bytes back. */
function overwrite(path: string, bytes: Buffer, former: Buffer): void {
  const fill = (content: Buffer) =>
    withOpen(
      path,
      (file) => {
        writeFileSync(file, content);
        ftruncateSync(file, content.length);
      },
      constants.O_WRONLY,
    );
  try {
    fill(bytes);
  } catch (error) {
    fill(former);
    throw error;
  }
}
