// Where this snaffle is installed, and whether the repository that it came from has moved on.
import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";

export interface Installation {
  /** The package that is running. */
  root: string;
  /** It is a clone, which git updates in place. */
  isCheckout: boolean;
  url?: string;
  commit?: string;
}

const ASK_MS = 30_000;

function git(root: string, ...args: string[]) {
  const env = { ...process.env, GIT_TERMINAL_PROMPT: "0" };
  const { status, stdout, stderr, error } = spawnSync("git", args, {
    cwd: root,
    env,
    timeout: ASK_MS,
    encoding: "utf8",
  });
  return { ok: status === 0, said: status === 0 ? stdout.trim() : (error?.message ?? stderr.trim()) };
}

export function installation(): Installation {
  const root = dirname(dirname(realpathSync(process.argv[1]!)));
  if (!existsSync(join(root, ".git")))
    return { ...(parseJson(readText(join(root, "bin/origin.json")) ?? "") as object), root, isCheckout: false };
  const [remote, head] = [git(root, "remote", "get-url", "origin"), git(root, "rev-parse", "HEAD")];
  return { root, isCheckout: true, url: remote.ok ? remote.said : undefined, commit: head.said };
}

/** It lies in a clone from before the pull until the build has ended, so that an update that stopped is made again. */
export const unbuiltMark = (root: string): string => join(root, "bin/unbuilt");

/** The commit at the head of `url`, unless this installation has it. */
export function newerCommit({ root, isCheckout, commit }: Installation, url: string): string | undefined {
  const { ok, said } = git(root, "ls-remote", "--exit-code", "--", url, "HEAD");
  if (!ok) throw new UserError(`Could not ask for the latest snaffle. Check the URL and your network.\n${said}`);
  const latest = said.split("\t")[0]!;
  const hasIt = isCheckout ? git(root, "merge-base", "--is-ancestor", latest, "HEAD").ok : latest === commit;
  return hasIt && !existsSync(unbuiltMark(root)) ? undefined : latest;
}
