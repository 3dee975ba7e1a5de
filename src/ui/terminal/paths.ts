// Paths as people type, drop and read them.
import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../../base/errors.ts";
import { isWithin } from "../../base/files.ts";
import type { Attachment } from "../../protocol/methods.ts";

const MOST_MEGABYTES = 100;

export const shortPath = (path: string, userHome: string): string =>
  isWithin(path, userHome) ? `~${path.slice(userHome.length)}` : path;

/** A file that is dropped on a terminal arrives quoted, with backslashes, or as a URL. */
function spellings(typed: string): string[] {
  const unquoted = typed.replace(/^@/, "").replace(/^(['"])(.*)\1$/, "$2");
  return unquoted.startsWith("file:///")
    ? [fileURLToPath(unquoted)]
    : [typed, unquoted, unquoted.replace(/\\(.)/g, "$1")];
}

/** The file as an attachment, or `undefined` where there is none. The host checks what it holds. */
export function readPicture(typed: string, workspace: string, userHome: string): Attachment | undefined {
  for (const name of spellings(typed)) {
    const path = resolve(
      workspace,
      name.replace(/^~(?=\/)/, () => userHome),
    );
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    if (stats.size > MOST_MEGABYTES * 2 ** 20)
      throw new UserError(`${name} is over ${MOST_MEGABYTES} MB. Scale it down first.`);
    return { label: basename(path), base64: readFileSync(path, "base64") };
  }
}
