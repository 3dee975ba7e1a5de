// Brings a stranger's folder or repository into the home, running nothing of it and taking nothing from outside it.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UsageError, UserError } from "../base/errors.ts";
import { isWithin, realPath } from "../base/files.ts";
import { FETCHING, openGit } from "../base/git.ts";
import type { Env, Places } from "../plugin/services.ts";
import { makePrivateFolder } from "./places.ts";

const MOST_ENTRIES = 20_000;
const MOST_MB = 200;
const GIT_TIMEOUT_MS = 300_000;

export const isGitUrl = (text: string): boolean => /^((https?|ssh|file):\/\/[^-]|\w[\w.-]*@\w[\w.-]*:)/.test(text);

/** The URL without a password or a token, fit to be shown and stored. */
export const publicUrl = (url: string): string => url.replace(/(https?:\/\/)[^/\s]*@/g, "$1");

/** Lends a folder that no sandboxed command can reach. */
export async function withScratch<Value>({ home }: Places, work: (folder: string) => Promise<Value>): Promise<Value> {
  makePrivateFolder(home);
  const folder = mkdtempSync(join(home, "incoming-"));
  return work(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}

/** Checks out one commit, without hooks, submodules or filters, in a new folder below `scratch`. */
export async function download(scratch: string, env: Env, url: string, ref = "HEAD"): Promise<string> {
  if (!isGitUrl(url) || !/^\w[\w./-]*$/.test(ref))
    throw new UsageError(`${publicUrl(url)} at ${ref} is not a git URL with a branch, a tag or a commit.`);
  const cwd = mkdtempSync(join(scratch, "git-"));
  const run = openGit("git", env, { timeout: GIT_TIMEOUT_MS });
  const git = (...args: string[]) => run(args, { cwd, env: FETCHING });
  try {
    await git("init", "-q", "--template=");
    mkdirSync(join(cwd, ".git/info"));
    writeFileSync(join(cwd, ".git/info/attributes"), "* -filter\n");
    await git("fetch", "-q", "--depth=1", "--no-recurse-submodules", "--", url, ref);
    await git("checkout", "-q", "--no-recurse-submodules", "FETCH_HEAD");
  } catch (error) {
    throw new UserError(publicUrl(`${url} could not be fetched: ${messageOf(error)}`));
  }
  return cwd;
}

export type Files = Map<string, { bytes: Buffer; mode: number }>;

/** Every file in a folder, by its relative path. A link counts as what it leads to, which must lie in `bounds`. */
export function readFolder(folder: string, bounds = folder): Files {
  const files: Files = new Map();
  let [entries, size] = [0, 0];
  function visit(path: string, name: string): void {
    const real = realPath(path);
    if (!isWithin(real, bounds))
      throw new UserError(`${name || path} leads out of its folder, to ${real}. Put a copy in its place.`);
    const stats = statSync(real, { throwIfNoEntry: false });
    if (++entries > MOST_ENTRIES || (size += stats?.size ?? 0) > MOST_MB * 2 ** 20)
      throw new UserError(
        `${folder} holds over ${MOST_ENTRIES} files or ${MOST_MB} MB, or a link that leads in a circle.`,
      );
    if (stats?.isFile()) files.set(name, { bytes: readFileSync(real), mode: stats.mode & 0o100 ? 0o700 : 0o600 });
    for (const child of stats?.isDirectory() ? readdirSync(real).sort() : [])
      if (child !== ".git") visit(join(real, child), join(name, child));
  }
  visit(folder, "");
  return files;
}

export function writeFolder(folder: string, files: Files): void {
  for (const [name, { bytes, mode }] of files) {
    makePrivateFolder(dirname(join(folder, name)));
    writeFileSync(join(folder, name), bytes, { mode });
  }
}
