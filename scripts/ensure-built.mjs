// Installs and builds whatever is missing or out of date. It says nothing on stdout, which belongs to the command after it.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

process.chdir(join(import.meta.dirname, ".."));
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

const { dependencies, devDependencies, bin } = manifestOf(".");
const isInstalled = ([name, version]) =>
  existsSync(`node_modules/${name}/package.json`) && manifestOf(`node_modules/${name}`).version === version;
if (!Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  // The flags keep an `npm install --global` or `--omit=dev` that called us from redirecting this install.
  run(
    "npm",
    "ci",
    "--global=false",
    "--prefix",
    ".",
    "--include=dev",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  );
}

const sources = ["src", "scripts"].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
);
if ([...sources, "package.json"].some((path) => changedAt(path) > changedAt(bin.snaffle)))
  run(process.execPath, "scripts/build.mjs");
