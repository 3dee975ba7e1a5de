import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { UsageError } from "../base/errors.ts";
import type { Attachment } from "../protocol/methods.ts";

const MOST_MEGABYTES = 100;

/** The file as an attachment, or `undefined` where there is none. The host checks what it holds. */
export function attachmentAt(path: string): Attachment | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  if (stats.size > MOST_MEGABYTES * 2 ** 20)
    throw new UsageError(`${path} is over ${MOST_MEGABYTES} MB. Scale it down first.`);
  return { label: basename(path), base64: readFileSync(path, "base64") };
}

/** The files named by `--image`. */
export const readAttachments = (paths: string[] = []): Attachment[] =>
  paths.map((path) => {
    const attachment = attachmentAt(path);
    if (!attachment) throw new UsageError(`--image: there is no file ${path}.`);
    return attachment;
  });
