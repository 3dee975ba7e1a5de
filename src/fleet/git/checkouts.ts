// A task's own working tree. It borrows the repository's objects but shares no ref or index with it, so the sandbox
// need not open the user's `.git`. A finished task's tree is cleaned and handed on, since few of its files have changed.
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { realPath } from "../../base/files.ts";
import { randomId } from "../../base/ids.ts";
import { type Release, tryLock } from "../../base/lock.ts";
import { asText, type Git, makeGitFolder, namesIn, NO_SETTINGS } from "./git.ts";
import type { Start } from "./repository.ts";

export interface Changes {
  /** Null where nothing changed. */
  tree: string | null;
  files: string[];
  /** Added and removed. */
  lines: number;
}

export type Checkouts = Awaited<ReturnType<typeof openCheckouts>>;
export type Checkout = Awaited<ReturnType<Checkouts["take"]>>;

/** For each path in a commit, whether it is a folder. */
type Listing = Map<string, boolean>;

const isReal = (path: string) => realPath(path) === path;
const WHOLLY = { recursive: true, force: true };
/** A checkout with this file is whole, and holds a task's work. */
const markOf = (folder: string) => join(folder, "git/in-use");

function gitIn(git: Git, folder: string, { repository }: Start): Git {
  const [GIT_DIR, top] = [join(folder, "git"), join(folder, "work")];
  const own = { ...NO_SETTINGS, GIT_DIR, GIT_WORK_TREE: top, GIT_OBJECT_DIRECTORY: join(repository.folder, "objects") };
  return (args, options) => git(args, { cwd: top, ...options, env: { ...own, ...options?.env } });
}

/** Stricter than `git clean`, which leaves repositories within folders, and whatever is in a submodule. */
async function keepOnly(listing: Listing, top: string, below = ""): Promise<void> {
  const pathOf = (name: string) => Buffer.concat([Buffer.from(`${top}/`), Buffer.from(name, "latin1")]);
  for (const entry of await readdir(pathOf(below), { withFileTypes: true, encoding: "latin1" })) {
    const name = below + entry.name;
    if (listing.get(name) !== entry.isDirectory()) await rm(pathOf(name), WHOLLY);
    else if (entry.isDirectory()) await keepOnly(listing, top, `${name}/`);
  }
}

/** Files that differ from the index. `git add` would start git in any repository that a task has made, on that one's settings. */
async function changedIn(git: Git, folder: string): Promise<string[]> {
  async function list(which: string[], below = "", env = {}): Promise<string[]> {
    const names = namesIn(
      await git(["ls-files", "-z", "--exclude-standard", ...which], { cwd: join(folder, "work", asText(below)), env }),
    );
    const found: string[] = [];
    for (const name of new Set(names)) {
      // Git names such a repository and does not look into it.
      const inner = { GIT_WORK_TREE: ".", GIT_INDEX_FILE: join(folder, "git/none") };
      for (const each of name.endsWith("/") ? await list(["--others"], below + name, inner) : [below + name])
        found.push(each);
    }
    return found;
  }
  return list(["--others", "--modified"]);
}

/** Checkouts that an earlier process left are cleared away, but for those that `isWanted` names. */
export async function openCheckouts(plainGit: Git, root: string, isWanted = (_name: string) => false) {
  const spares: { folder: string; start: Start; listing: Listing; unlock: Release }[] = [];
  const holdsWork = (name: string) => isWanted(name) && existsSync(markOf(join(root, name)));
  // A task may have left what cannot be removed, such as a read-only folder. That must not cost a result.
  const remove = (folder: string) => rm(folder, WHOLLY).catch(() => {});
  const discard = ({ folder, unlock }: (typeof spares)[number]) => remove(folder).finally(unlock);

  mkdirSync(root, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(root)) {
    const unlock = !holdsWork(name) && !name.endsWith(".lock") && (await tryLock(join(root, name)));
    if (unlock) await remove(join(root, name)).finally(unlock);
  }

  /** Moves a spare here if one fits. Otherwise one goes, so that there are never more checkouts than tasks at work. */
  async function reuseSpare(folder: string, { repository, commit }: Start): Promise<Listing | undefined> {
    const index = spares.findIndex(({ start }) => start.repository === repository && start.commit === commit);
    const [spare] = spares.splice(Math.max(index, 0), 1);
    if (!spare) return undefined;
    const isClean =
      index >= 0 &&
      (await keepOnly(spare.listing, join(spare.folder, "work")).then(
        () => true,
        () => false,
      ));
    if (isClean) renameSync(spare.folder, folder);
    await discard(spare);
    return isClean ? spare.listing : undefined;
  }

  async function fill(folder: string, start: Start, git: Git): Promise<Listing> {
    const { repository, commit, prefix } = start;
    await rm(folder, WHOLLY);
    let listing = await reuseSpare(folder, start);
    if (!listing) {
      makeGitFolder(join(folder, "git"), repository.files);
      mkdirSync(join(folder, "work"));
      const entries = namesIn(await git(["ls-tree", "-rtz", commit]));
      listing = new Map(entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), /^(04|16)/.test(entry)]));
    }
    await git(["read-tree", "--reset", "-u", commit]);
    // This one is the task's to use and to spoil. snaffle never reads it.
    const inner = join(folder, "work/.git");
    makeGitFolder(inner, {
      ...repository.files,
      "refs/heads/task": `${commit}\n`,
      "objects/info/alternates": `${repository.folder}/objects\n`,
    });
    copyFileSync(join(folder, "git/index"), join(inner, "index"));
    mkdirSync(join(folder, "work", prefix), { recursive: true });
    writeFileSync(markOf(folder), "");
    return listing;
  }

  async function take(name: string, start: Start, patches: string[] = []) {
    const { repository, commit } = start;
    let [folder, unlock] = [join(root, name), await tryLock(join(root, name))];
    // A paused worker on this machine still has it.
    while (!unlock) unlock = await tryLock((folder = join(root, `${name}-${randomId()}`)));
    const git = gitIn(plainGit, folder, start);
    let listing: Listing | undefined;
    /** What the index held at the last look. */
    let tree = commit;
    try {
      if (holdsWork(name)) {
        rmSync(join(folder, "git/index.lock"), { force: true });
        tree = (await git(["write-tree"])).trim();
      } else listing = await fill(folder, start, git);
      if (patches.length > 0)
        await git(["read-tree", "--reset", "-u", (tree = await repository.treeAfter(commit, patches))]);
    } catch (error) {
      unlock();
      throw error;
    }
    let patchedTo = tree;

    async function look(): Promise<void> {
      // Sorted, a file goes before the folder that took its place comes.
      const names = (await changedIn(git, folder)).sort();
      if (names.length === 0) return;
      const isBehindLink = (each: string) => !isReal(dirname(join(folder, "work", asText(each))));
      const gone = new Set(names.filter(isBehindLink));
      const update = (how: string[], some: string[]) =>
        git(["update-index", ...how, "-z", "--stdin"], { input: some.map((each) => `${each}\0`).join("") });
      if (gone.size > 0) await update(["--force-remove"], [...gone]);
      await update(
        ["--add", "--remove", "--replace"],
        names.filter((each) => !gone.has(each)),
      );
      tree = (await git(["write-tree"])).trim();
    }

    return {
      ...start,
      top: join(folder, "work"),
      look,
      /** What the looks have found since the last patch. */
      async patch(): Promise<string> {
        const patch = tree === patchedTo ? "" : await git(["diff-tree", "--binary", "--full-index", patchedTo, tree]);
        patchedTo = tree;
        return patch;
      },
      /** What the looks have found in all. */
      async changes(): Promise<Changes> {
        const rows =
          tree === commit ? [] : namesIn(asText(await git(["diff-tree", "-r", "-z", "--numstat", commit, tree])));
        const parts = rows.map((row) => /^(\S+)\t(\S+)\t(.*)/s.exec(row)!);
        // A binary file has dashes for counts.
        const lines = parts.reduce((sum, [, added, removed]) => sum + (Number(added) + Number(removed) || 1), 0);
        return { tree: rows.length > 0 ? tree : null, files: parts.map((part) => part[3]!), lines };
      },
      keep: unlock,
      async release(): Promise<void> {
        rmSync(markOf(folder), { force: true });
        if (listing) spares.push({ folder, start, listing, unlock });
        else await remove(folder).finally(unlock);
      },
    };
  }

  return { take, holdsWork, close: () => Promise.all(spares.splice(0).map(discard)) };
}
