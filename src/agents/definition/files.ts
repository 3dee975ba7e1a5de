// An agent's own files. It may be able to write its folder, and the daemon has no sandbox, so no link is followed.
import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { UserError } from "../../base/errors.ts";
import { fileStamp, isWithin, readText, realPath, writeAtomically } from "../../base/files.ts";
import type { OwnFile, Site } from "../folders.ts";

const MOST_KB = 512;
const TOO_LARGE = `It is over ${MOST_KB} KB. Shorten it.`;

export type Texts = Partial<Record<OwnFile, string>>;

function pathOf({ folder, project }: Site, file: OwnFile): string {
  const path = join(realPath(folder), file);
  if (!statOf(path)?.isSymbolicLink() && isWithin(path, project ?? "/")) return path;
  throw new UserError("It is a link, through which others could change it. Put a copy in its place.");
}

const statOf = (path: string) => attempt(() => lstatSync(path, { throwIfNoEntry: false }));

/** Changes whenever the file does. It is empty where there is none. */
export const stampOf = ({ folder }: Site, file: OwnFile): string => fileStamp(statOf(`${folder}/${file}`));

export function readOwn(site: Site, file: OwnFile): string | undefined {
  const path = pathOf(site, file);
  if ((statOf(path)?.size ?? 0) > MOST_KB * 1024) throw new UserError(TOO_LARGE);
  const text = readText(path);
  if (text?.includes("\0")) throw new UserError("It is not UTF-8 text. Save it as UTF-8.");
  return text;
}

export function writeOwn(site: Site, file: OwnFile, text: string | undefined): void {
  if (text === undefined) return rmSync(pathOf(site, file), { force: true });
  if (Buffer.byteLength(text) > MOST_KB * 1024) throw new UserError(`${file} was not saved. ${TOO_LARGE}`);
  writeAtomically(pathOf(site, file), text.replaceAll("\0", ""));
}
