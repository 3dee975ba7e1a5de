// Notes in a package which commit it was built from, and where that came from, for `snaffle update`.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const git = (...args) =>
  spawnSync("git", ["--git-dir", join(root, ".git"), ...args], { encoding: "utf8" }).stdout?.trim() || undefined;

// From GitHub and its like, npm builds an archive without .git. It runs this twice, and names the source the first time.
const named = process.env._PACOTE_NO_PREPARE_?.split("\n").at(-1);
const [source, archived] = named?.replace(/^git\+\w+:\/\//, "https://").split("#") ?? [];
// A token in the remote's URL must not travel with the package.
const url = (git("remote", "get-url", "origin") ?? source)?.replace(/^(https?:\/\/)[^/]*@/, "$1");
const commit = git("rev-parse", "HEAD") ?? archived;
if (commit) writeFileSync(join(root, "bin/origin.json"), JSON.stringify({ url, commit }));
