// Installing a newer snaffle so that, wherever that stops, the command starts as the old one or the new.
import { spawnSync } from "node:child_process";
import { lstatSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { UserError } from "../../base/errors.ts";
import { realPath } from "../../base/files.ts";
import { tryLock } from "../../base/lock.ts";
import { type Installation, unbuiltMark } from "./installation.ts";

function run(cwd: string, program: string, ...args: string[]): void {
  const { status, error } = spawnSync(program, args, { cwd, stdio: ["inherit", 2, 2] });
  if (status !== 0)
    throw new UserError(
      `\`${program} ${args[0]}\` failed${error ? ` (${error.message})` : ""}. snaffle stays as it was.`,
    );
}

/** npm spells a git source with `git+` and a scheme. */
const npmSource = (url: string) =>
  url.startsWith("/") ? `git+file://${url}` : url.includes("://") ? `git+${url}` : `git+ssh://${url}`;

/**
 * npm takes the old package away before it puts the new one down. So the new one goes inside the first, where
 * `npm uninstall` will remove it too, and one rename turns the command's link to it.
 */
function installBeside(first: string, { root }: Installation, url: string, commit: string): void {
  const link = process.argv[1]!;
  if (!lstatSync(link).isSymbolicLink())
    throw new UserError("This snaffle was not started through npm's link to it. Update it as you installed it.");
  const updates = join(first, "updates");
  if (attempt(() => (mkdirSync(join(updates, commit), { recursive: true }), true)) === undefined)
    throw new UserError(`You cannot write to ${first}. Run this as the user who installed snaffle.`);
  // The version that is running stays, for a daemon that still uses it.
  for (const old of readdirSync(updates).map((name) => join(updates, name)))
    if (!root.startsWith(`${old}/`)) rmSync(old, { recursive: true });

  const folder = join(updates, commit);
  const bin = join(folder, "node_modules/snaffle/bin/snaffle.js");
  mkdirSync(folder);
  // From version 12, npm takes nothing from git unless it is told to.
  const flags = ["--prefix", ".", "--allow-git=root", "--no-audit", "--no-fund"];
  run(folder, "npm", "install", ...flags, `${npmSource(url)}#${commit}`);
  // From GitHub and its like, npm builds an archive, which knows neither of these.
  writeFileSync(join(dirname(bin), "origin.json"), JSON.stringify({ url, commit }));
  run(folder, process.execPath, bin, "--version");
  rmSync(`${link}.new`, { force: true });
  symlinkSync(relative(realPath(dirname(link)), bin), `${link}.new`);
  renameSync(`${link}.new`, link);
}

export async function install(installed: Installation, url: string, commit: string): Promise<void> {
  const first = installed.root.replace(/\/updates\/\w+\/node_modules\/snaffle$/, "");
  if (!(await tryLock(first))) throw new UserError("Another update is running. Wait for it to end.");
  if (!installed.isCheckout) return installBeside(first, installed, url, commit);
  writeFileSync(unbuiltMark(first), "");
  run(first, "git", "pull", "--ff-only", "--", url, "HEAD");
  run(first, "npm", "run", "--silent", "prepare");
  rmSync(unbuiltMark(first), { force: true });
}
