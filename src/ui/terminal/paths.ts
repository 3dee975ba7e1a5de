// Paths as people type, drop and read them.
import { fileURLToPath } from "node:url";
import { absolute, isWithin } from "../../base/files.ts";
import { attachmentAt } from "../../client/attachment.ts";
import type { Attachment } from "../../protocol/methods.ts";

export const shortPath = (path: string, userHome: string): string =>
  isWithin(path, userHome) ? `~${path.slice(userHome.length)}` : path;

/** A file that is dropped on a terminal arrives quoted, with backslashes, or as a URL. */
function spellings(typed: string): string[] {
  const unquoted = typed.replace(/^@/, "").replace(/^(['"])(.*)\1$/, "$2");
  return unquoted.startsWith("file:///")
    ? [fileURLToPath(unquoted)]
    : [typed, unquoted, unquoted.replace(/\\(.)/g, "$1")];
}

export function readPicture(typed: string, workspace: string, userHome: string): Attachment | undefined {
  for (const name of spellings(typed)) {
    const attachment = attachmentAt(absolute(name, { workspace, userHome }));
    if (attachment) return attachment;
  }
}
