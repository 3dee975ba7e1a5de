// Notes in a package which commit it was built from, and where that came from, for `snaffle update`.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const git = (...args) =>
  spawnSync("git", ["--git-dir", join(root, ".git"), ...args], { encoding: "utf8" }).stdout?.trim() || undefined;

// A token in the remote's URL must not travel with the package.
const url = git("remote", "get-url", "origin")?.replace(/^(https?:\/\/)[^/]*@/, "$1");
writeFileSync(join(root, "bin/origin.json"), JSON.stringify({ url, commit: git("rev-parse", "HEAD") }));
