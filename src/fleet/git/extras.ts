// What a check needs and a commit lacks: the workspace's installed packages and its submodules. A checkout gets copies,
// since through a link a task could change the user's, and a monorepo's packages would lead to the user's source.
import { constants, existsSync, lstatSync, readdirSync } from "node:fs";
import { copyFile, mkdir, readdir, readlink, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { realPath } from "../../base/files.ts";
import { asText, type Git, namesIn } from "../../base/git.ts";

export interface Extras {
  /** The top of the user's checkout. The folders are named from there. */
  from: string;
  packages: string[];
  submodules: string[];
}

/** For each entry at the top of a copied folder, its stamp as it was copied. */
export type Stamps = Map<string, string>;

/** These work wherever they are. A Python environment does not: it would import the user's source. */
const PACKAGES = /(^|\/)(node_modules|vendor)\/$/;
const LEFT_OUT = new Set([".git", ".cache"]);

export async function findExtras(git: Git, from: string): Promise<Extras> {
  const list = async (...which: string[]) => namesIn(asText(await git(["ls-files", "-z", ...which], { cwd: from })));
  const ignored = await list("--others", "--ignored", "--exclude-standard", "--directory");
  const tracked = existsSync(join(from, ".gitmodules")) ? await list("--stage") : [];
  return {
    from,
    packages: ignored.filter((name) => PACKAGES.test(name)).map((name) => name.slice(0, -1)),
    submodules: tracked
      .flatMap((entry) => /^160000 .*?\t(.*)/s.exec(entry)?.[1] ?? [])
      .filter((name) => existsSync(join(from, name, ".git")) && realPath(join(from, name)) === join(from, name)),
  };
}

/** Any change at or below `path` changes this, since no program can set a ctime. */
function stampOf(path: string): string {
  function newest(each: string): number {
    const entry = lstatSync(each);
    const names = entry.isDirectory() ? readdirSync(each) : [];
    return names.reduce((most, name) => Math.max(most, newest(join(each, name))), entry.ctimeMs);
  }
  return `${lstatSync(path).ino} ${newest(path)}`;
}

/** Copies the entries of `from` that `isWanted` picks. */
async function copyEntries(from: string, to: string, isWanted = (_name: string) => true): Promise<void> {
  await mkdir(to, { recursive: true });
  const all = await readdir(from, { withFileTypes: true });
  const entries = all.filter(({ name }) => !LEFT_OUT.has(name) && isWanted(name));
  await Promise.all(
    entries.map(async (entry) => {
      const [source, target] = [join(from, entry.name), join(to, entry.name)];
      if (entry.isSymbolicLink()) await symlink(await readlink(source), target);
      if (entry.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    }),
  );
  // One folder at a time, so that other tasks' reads and writes get their turn.
  for (const entry of entries) if (entry.isDirectory()) await copyEntries(join(from, entry.name), join(to, entry.name));
}

/** Makes `to` a copy of `from`. What an earlier task left as it found it is not copied again. */
export async function mirror(from: string, to: string, stamps: Stamps): Promise<void> {
  const kept = new Set<string>();
  for (const name of existsSync(to) ? readdirSync(to) : []) {
    const path = join(to, name);
    if (stamps.has(name) && stamps.get(name) === stampOf(path)) kept.add(name);
    else await rm(path, { recursive: true, force: true });
    await nextTurn();
  }
  await copyEntries(from, to, (name) => !kept.has(name));
  for (const name of readdirSync(to)) if (!kept.has(name)) stamps.set(name, stampOf(join(to, name)));
}
