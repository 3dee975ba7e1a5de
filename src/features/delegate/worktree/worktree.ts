// A git worktree that starts as a copy of the workspace, uncommitted work included.
import { constants, existsSync, lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { ifExists, messageOf, UserError } from "../../../base/errors.ts";
import { fileStamp, isWithin, realPath } from "../../../base/files.ts";
import { asText, openGit } from "../../../base/git.ts";
import { randomId } from "../../../base/ids.ts";
import { inParallel } from "../../../base/queue.ts";
import { oneLine } from "../../../base/text.ts";
import type { Services } from "../../../plugin/plugin.ts";

/** Plain data, so that a log can hold it. */
export interface Worktree {
  path: string;
  branch: string;
  /** The commit that it started at, and a copy of the files that it started with. */
  commit: string;
  base: string;
  gitDir: string;
}

/** Those of the session in the workspace that it is a copy of. */
export type Origin = Pick<Services, "places" | "env" | "exec" | "gate">;

const COPIES_AT_ONCE = 32;
/** Ignored folders that tools make again. */
const REGENERATED = /(^|\/)(node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|\.venv)\/$/;

/**
 * Git runs outside the sandbox here, on settings that may be hostile. So it is never asked to read or write a file's
 * content, which would start filters.
 */
function git({ places, env, exec }: Origin, args: string[], tree?: Pick<Worktree, "path" | "gitDir">): Promise<string> {
  const { workspace } = places;
  const PATH =
    env.PATH?.split(":")
      .filter((folder) => folder.startsWith("/") && !isWithin(realPath(folder), workspace))
      .filter((folder) => exec.boundary.accessTo(realPath(folder)) !== "write")
      .join(":") || "/usr/bin:/bin";
  const { HOME, XDG_CONFIG_HOME } = env;
  const run = openGit("git", { PATH, HOME, XDG_CONFIG_HOME, GIT_NO_LAZY_FETCH: "1" }, { timeout: 120_000 });
  const { path: cwd = workspace, gitDir = join(workspace, ".git") } = tree ?? {};
  return run(args, { cwd, env: { GIT_DIR: gitDir, GIT_WORK_TREE: cwd } }).then(asText);
}

/** Tracked files, and untracked ones that are not ignored. */
export async function filesIn(origin: Origin, tree?: Worktree): Promise<string[]> {
  const listed = await git(origin, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], tree);
  return [...new Set(listed.split("\0"))].filter((name) => name && !/(^|\/)(\.\.|\.git)(\/|$)|^\//i.test(name));
}

/** What is at a name below `top`. Nothing counts that is reached through a link. */
export function entryAt(top: string, name: string) {
  const path = join(top, name);
  return realPath(dirname(path)) === dirname(path) ? ifExists(() => lstatSync(path)) : undefined;
}

/** Any change to a file changes this, so a merge need not read the others. */
export function stampOf(path: string): string | undefined {
  const entry = ifExists(() => lstatSync(path));
  return entry && fileStamp(entry);
}

/** Where the stamps of the files that it started with are. No such file has this name. */
export const stampsFile = ({ base }: Worktree): string => join(base, ".git");

async function fill(tree: Worktree, from: string, names: string[]): Promise<void> {
  const stamps: [string, string?][] = [];
  const made = new Set<string>();
  await inParallel(names, COPIES_AT_ONCE, async (name) => {
    const entry = entryAt(from, name);
    let source = join(from, name);
    for (const target of entry ? [join(tree.base, name), join(tree.path, name)] : []) {
      const folder = entry!.isDirectory() ? target : dirname(target);
      if (!made.has(folder)) mkdirSync(folder, { recursive: true });
      made.add(folder);
      if (entry!.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
      else if (entry!.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
      source = target;
    }
    if (entry && !entry.isDirectory()) stamps.push([name, stampOf(source)]);
  });
  writeFileSync(stampsFile(tree), JSON.stringify(stamps));
}

export async function createWorktree(origin: Origin, label: string): Promise<Worktree> {
  const { places, exec, gate } = origin;
  const { workspace } = places;
  const commit =
    existsSync(join(workspace, ".git")) && (await git(origin, ["rev-parse", "--verify", "HEAD"]).catch(() => ""));
  if (!commit)
    throw new UserError(`A worktree needs ${workspace} to be the top of a git repository that has a commit.`);
  // Anyone can write a `.git` file, or a link in that folder, and the worktree's commands will write where it leads.
  const common = resolve(workspace, (await git(origin, ["rev-parse", "--git-common-dir"])).trim());
  const written = ["worktrees", "refs/heads/snaffle", "logs/refs/heads/snaffle"].map((each) =>
    realPath(join(common, each)),
  );
  if (written.some((each) => exec.boundary.accessTo(each) !== "write"))
    throw new UserError(`A worktree cannot be made, because the repository at ${common} is not this workspace's own.`);
  const name = `${label.replace(/[^\w-]/g, "-")}-${randomId()}`;
  const [path, branch] = [join(places.home, "worktrees", name), `snaffle/${name}`];
  const tree = { path, branch, commit: commit.trim(), base: `${path}.base`, gitDir: "" };
  mkdirSync(tree.base, { recursive: true, mode: 0o700 });
  try {
    await git(origin, ["worktree", "add", "--no-checkout", "-b", branch, path, tree.commit]);
    tree.gitDir = (await git(origin, ["rev-parse", "--absolute-git-dir"], { path, gitDir: `${path}/.git` })).trim();
    await Promise.all([git(origin, ["read-tree", tree.commit], tree), gate.warm()]);
    // A copy must not show the agent what it may not see.
    const mayCopy = (file: string) => exec.boundary.accessTo(file) !== "hidden" && gate.mayRead(file);
    const names = (await filesIn(origin)).filter((each) => mayCopy(join(workspace, each)));
    await fill(tree, workspace, names);
    return tree;
  } catch (error) {
    await remove(origin, tree).catch(() => rmSync(tree.base, { recursive: true, force: true }));
    throw new UserError(`The worktree could not be made: ${messageOf(error)}`);
  }
}

async function remove(origin: Origin, { path, branch, commit, base }: Worktree): Promise<void> {
  await git(origin, ["worktree", "remove", "--force", path]);
  await git(origin, ["update-ref", "-d", `refs/heads/${branch}`, commit]);
  await rm(base, { recursive: true, force: true });
}

/** Removes a worktree whose files are all merged, unless it holds other work. Then it says what that is. */
export async function removeUnlessWork(origin: Origin, tree: Worktree): Promise<string | undefined> {
  const ask = (...args: string[]) => git(origin, args, tree);
  const tips = (await ask("rev-parse", "HEAD", `refs/heads/${tree.branch}`)).trim().split("\n");
  if (tips.some((tip) => tip !== tree.commit)) return "it has commits of its own";
  if (await ask("diff-index", "--cached", "--name-only", tree.commit)) return "it has staged changes";
  const ignored = (await ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
    .split("\0")
    // Git also lists a folder that holds nothing but ignored ones.
    .filter(
      (name, index, all) =>
        name && !REGENERATED.test(name) && !(name.endsWith("/") && all[index + 1]?.startsWith(name)),
    )
    .filter((name) => !entryAt(tree.base, name) || name.endsWith("/"));
  if (ignored.length > 0) return `it has files that git ignores: ${oneLine(ignored.join(", "))}`;
  await remove(origin, tree);
}
