import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { writeAtomically } from "../base/files.ts";
import type { Blobs } from "../plugin/services.ts";

/** Pictures and long output, as files beside the log. */
export function blobsIn(folder: string): Blobs {
  return {
    folder,
    async put(bytes, extension) {
      const { createHash } = await import("node:crypto");
      const name = `${createHash("sha256").update(bytes).digest("hex").slice(0, 32)}.${extension}`;
      if (!existsSync(join(folder, name))) writeAtomically(join(folder, name), bytes, 0o600);
      return name;
    },
    read: (name) => readFileSync(join(folder, basename(name))),
  };
}
