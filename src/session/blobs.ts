import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { writeAtomically } from "../base/files.ts";
import { digest } from "../base/ids.ts";
import type { Blobs } from "../plugin/services.ts";

/** Pictures and long output, as files beside the log. */
export function blobsIn(folder: string): Blobs {
  return {
    folder,
    async put(bytes, extension) {
      const name = `${digest(bytes).slice(0, 32)}.${extension}`;
      if (!existsSync(join(folder, name))) writeAtomically(join(folder, name), bytes, 0o600);
      return name;
    },
    read: (name) => readFileSync(join(folder, basename(name))),
  };
}
