// Names the state of the workspace's files: the same paths, modes and bytes give the same name.
import { createHash } from "node:crypto";
import type { Snapshots } from "../record/snapshots.ts";
import { entriesIn, wake } from "../record/tree.ts";
import { blobOf } from "../store/git.ts";
import type { Store } from "../store/store.ts";
import { isFileOrLink, type Version } from "../store/version.ts";

const contents = new WeakMap<Version, string>();

/** Git's name for the bytes, which a borrowed copy has already. A file without a copy goes by its stamp. */
function contentOf(store: Store, version: Version): string {
  if (!contents.has(version)) {
    const bytes = store.read(version);
    contents.set(
      version,
      bytes ? createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex") : version.stamp,
    );
  }
  return contents.get(version)!;
}

/** Files that git ignores are left out, or a server's log would make every receipt stale. */
export function fingerprint(store: Store, { tree, coverage }: Snapshots): string {
  const rootLength = Buffer.byteLength(store.workspace);
  const lines: string[] = [];
  for (const folder of tree.values()) wake(store, folder);
  for (const { path, after: version } of entriesIn(tree, isFileOrLink)) {
    const borrowed = version.copy && blobOf(version.copy);
    if (!borrowed && coverage.isIgnored(path)) continue;
    lines.push(
      `${path.slice(rootLength)}\0${version.kind} ${version.mode & 0o100} ${borrowed || contentOf(store, version)}`,
    );
  }
  return createHash("sha256").update(lines.sort().join("\0")).digest("hex").slice(0, 40);
}
