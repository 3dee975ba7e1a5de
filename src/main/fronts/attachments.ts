import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { UsageError } from "../../base/errors.ts";
import type { Attachment } from "../../protocol/methods.ts";

const MOST_MEGABYTES = 100;

/** The files named by `--image`. */
export function readAttachments(paths: string[] = []): Attachment[] {
  return paths.map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new UsageError(`--image: there is no file ${path}.`);
    if (stats.size > MOST_MEGABYTES * 2 ** 20)
      throw new UsageError(`--image: ${path} is over ${MOST_MEGABYTES} MB. Scale it down first.`);
    return { label: basename(path), base64: readFileSync(path, "base64") };
  });
}
