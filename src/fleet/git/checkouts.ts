// A task's own working tree. It borrows the repository's objects but shares no ref or index with it, so the sandbox
// need not open the user's `.git`. A finished task's tree is cleaned and handed on, since few of its files have changed.
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { asRaw, asText, type Git, namesIn } from "../../base/git.ts";
import { randomId } from "../../base/ids.ts";
import { type Release, tryLock } from "../../base/lock.ts";
import { mirror, type Stamps } from "./extras.ts";
import { keepOnly, type Listing, stage, WHOLLY } from "./files.ts";
import { makeGitFolder, NO_SETTINGS } from "./git.ts";
import type { Start } from "./repository.ts";

export interface Changes {
  /** Null where nothing changed. */
  tree: string | null;
  files: string[];
  /** Added and removed. */
  lines: number;
}

export type Checkout = Awaited<ReturnType<Awaited<ReturnType<typeof openCheckouts>>["take"]>>;

/** What a checkout was filled with. */
interface Contents {
  listing: Listing;
  /** By the folder that is a copy. */
  copies: Map<string, Stamps>;
}

type Spare = Contents & { folder: string; start: Start; changed: Set<string>; unlock: Release };

/** A checkout with this file is whole, and holds a task's work. */
const markOf = (folder: string) => join(folder, "git/in-use");

function gitIn(git: Git, folder: string, { repository }: Start): Git {
  const [GIT_DIR, top] = [join(folder, "git"), join(folder, "work")];
  const own = { ...NO_SETTINGS, GIT_DIR, GIT_WORK_TREE: top, GIT_OBJECT_DIRECTORY: join(repository.folder, "objects") };
  // Git would blame the checkout.
  function explain(error: unknown): never {
    if (existsSync(repository.folder)) throw error;
    throw new UserError(`The repository ${repository.folder} is gone. Put it back, and run this again.`);
  }
  return (args, options) => git(args, { cwd: top, ...options, env: { ...own, ...options?.env } }).catch(explain);
}

async function contentsOf(git: Git, { commit, extras }: Start): Promise<Contents> {
  const entries = namesIn(await git(["ls-tree", "-rtz", commit]));
  const listing: Listing = new Map(
    entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), /^(04|16)/.test(entry) ? "folder" : "file"]),
  );
  const hasPlace = (name: string) =>
    !listing.has(name) && (listing.get(dirname(name)) === "folder" || !name.includes("/"));
  const names = [
    ...(extras?.packages ?? []).filter((name) => hasPlace(asRaw(name))),
    ...(extras?.submodules ?? []).filter((name) => listing.get(asRaw(name)) === "folder"),
  ];
  for (const name of names) listing.set(asRaw(name), "copy");
  return { listing, copies: new Map(names.map((name) => [name, new Map()])) };
}

/** The rule that has the user's git ignore a folder of packages may not be committed. */
function filesOf({ repository: { files }, extras }: Start) {
  const patterns = (extras?.packages ?? []).map((name) => `\n/${name.replace(/[\\*?[]/g, "\\$&")}/`);
  return { ...files, "info/exclude": files["info/exclude"] + patterns.join("") };
}

/** Checkouts that an earlier process left are cleared away, but for those that `isWanted` names. */
export async function openCheckouts(plainGit: Git, root: string, isWanted = (_name: string) => false) {
  const spares: Spare[] = [];
  const holdsWork = (name: string) => isWanted(name) && existsSync(markOf(join(root, name)));
  // A task may have left what cannot be removed, such as a read-only folder. That must not cost a result.
  const remove = (folder: string) => rm(folder, WHOLLY).catch(() => {});
  const discard = ({ folder, unlock }: Spare) => remove(folder).finally(unlock);

  mkdirSync(root, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(root)) {
    const unlock = !holdsWork(name) && !name.endsWith(".lock") && (await tryLock(join(root, name)));
    if (unlock) await remove(join(root, name)).finally(unlock);
  }

  /** Moves a spare here if one fits. Otherwise one goes, so that there are never more checkouts than tasks at work. */
  async function reuseSpare(folder: string, { repository, commit, extras }: Start): Promise<Contents | undefined> {
    const index = spares.findIndex(
      ({ start }) => start.repository === repository && start.commit === commit && start.extras === extras,
    );
    const [spare] = spares.splice(Math.max(index, 0), 1);
    if (!spare) return undefined;
    const isClean =
      index >= 0 &&
      (await keepOnly(spare.listing, spare.changed, join(spare.folder, "work")).then(
        () => true,
        () => false,
      ));
    if (isClean) renameSync(spare.folder, folder);
    await discard(spare);
    return isClean ? spare : undefined;
  }

  async function fill(folder: string, start: Start, git: Git): Promise<Contents> {
    const { repository, commit, extras } = start;
    await rm(folder, WHOLLY);
    let contents = await reuseSpare(folder, start);
    if (!contents) {
      makeGitFolder(join(folder, "git"), filesOf(start));
      mkdirSync(join(folder, "work"));
      contents = await contentsOf(git, start);
    }
    await git(["read-tree", "--reset", "-u", commit]);
    for (const [name, stamps] of contents.copies)
      await mirror(join(extras!.from, name), join(folder, "work", name), stamps);
    // This one is the task's to use and to spoil. snaffle never reads it.
    const inner = join(folder, "work/.git");
    makeGitFolder(inner, {
      ...filesOf(start),
      "refs/heads/task": `${commit}\n`,
      "objects/info/alternates": `${repository.folder}/objects\n`,
    });
    copyFileSync(join(folder, "git/index"), join(inner, "index"));
    writeFileSync(markOf(folder), "");
    return contents;
  }

  async function take(name: string, start: Start, patches: string[] = []) {
    const { repository, commit } = start;
    let [folder, unlock] = [join(root, name), await tryLock(join(root, name))];
    // A paused worker on this machine still has it.
    while (!unlock) unlock = await tryLock((folder = join(root, `${name}-${randomId()}`)));
    const git = gitIn(plainGit, folder, start);
    const isResumed = holdsWork(name) || patches.length > 0;
    let contents: Contents | undefined;
    /** What the index held at the last look. */
    let tree = commit;
    try {
      if (holdsWork(name)) {
        rmSync(join(folder, "git/index.lock"), { force: true });
        tree = (await git(["write-tree"])).trim();
      } else contents = await fill(folder, start, git);
      if (patches.length > 0)
        await git(["read-tree", "--reset", "-u", (tree = await repository.treeAfter(commit, patches))]);
    } catch (error) {
      unlock();
      throw error;
    }
    let patchedTo = tree;

    const changed = new Set<string>();

    return {
      ...start,
      top: join(folder, "work"),
      /** An earlier run of the task has had its files. */
      isResumed,
      async look(): Promise<void> {
        const names = await stage(git, folder);
        for (const each of names) changed.add(each);
        if (names.length > 0) tree = (await git(["write-tree"])).trim();
      },
      /** Writes the commit out where the task cannot change it, and gives that folder. */
      async original(): Promise<string> {
        const top = join(folder, "original");
        mkdirSync(top, { recursive: true });
        const env = { GIT_WORK_TREE: top, GIT_INDEX_FILE: `${top}-${randomId()}.index` };
        await git(["read-tree", "--reset", "-u", commit], { cwd: top, env });
        return top;
      },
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
        if (contents && !isResumed) spares.push({ ...contents, folder, start, changed, unlock });
        else await remove(folder).finally(unlock);
      },
    };
  }

  return { take, holdsWork, close: () => Promise.all(spares.splice(0).map(discard)) };
}
