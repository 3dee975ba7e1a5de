// The files that a task leaves: finding what it changed, and clearing it all away.
import { chmodSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { realPath } from "../../base/files.ts";
import { asText, type Git, namesIn } from "../../base/git.ts";

/** What a checkout has at each path. A `copy` is one of its extras. */
export type Listing = Map<string, "file" | "folder" | "copy">;

export const WHOLLY = { recursive: true, force: true };

/** Stricter than `git clean`, which leaves repositories within folders, and whatever is in a submodule. */
export async function keepOnly(listing: Listing, changed: Set<string>, top: string, below = ""): Promise<void> {
  const pathOf = (name: string) => Buffer.concat([Buffer.from(`${top}/`), Buffer.from(name, "latin1")]);
  // Git knows nothing of a folder's mode.
  chmodSync(pathOf(below), 0o755);
  if (listing.get(below.slice(0, -1)) === "copy") return;
  for (const entry of await readdir(pathOf(below), { withFileTypes: true, encoding: "latin1" })) {
    const name = below + entry.name;
    const fits = listing.has(name) && entry.isDirectory() === (listing.get(name) !== "file");
    // A changed file may still give the same blob, as with other line endings, and git would then leave it.
    if (!fits || changed.has(name)) await rm(pathOf(name), WHOLLY);
    else if (entry.isDirectory()) await keepOnly(listing, changed, top, `${name}/`);
  }
}

/**
 * Brings the index up to date with the files, and names those that differed.
 * `git add` would start git in any repository that a task has made, on that one's settings.
 */
export async function stage(git: Git, folder: string): Promise<string[]> {
  const pathOf = (name: string) => join(folder, "work", asText(name));
  async function list(which: string[], below = "", env = {}): Promise<string[]> {
    const names = namesIn(await git(["ls-files", "-z", "--exclude-standard", ...which], { cwd: pathOf(below), env }));
    const found: string[] = [];
    for (const name of new Set(names)) {
      // Git names such a repository and does not look into it.
      const inner = { GIT_WORK_TREE: ".", GIT_INDEX_FILE: join(folder, "git/none") };
      for (const each of name.endsWith("/") ? await list(["--others"], below + name, inner) : [below + name])
        found.push(each);
    }
    return found;
  }
  async function update(how: string[], some: string[]): Promise<void> {
    if (some.length > 0) await git(["update-index", ...how, "-z", "--stdin"], { input: `${some.join("\0")}\0` });
  }
  const isBehindLink = (name: string) => realPath(dirname(pathOf(name))) !== dirname(pathOf(name));

  // Sorted, a file goes before the folder that took its place comes.
  const names = (await list(["--others", "--modified"])).sort();
  const gone = new Set(names.filter(isBehindLink));
  await update(["--force-remove"], [...gone]);
  await update(
    ["--add", "--remove", "--replace"],
    names.filter((name) => !gone.has(name)),
  );
  return names;
}
