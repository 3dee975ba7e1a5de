// A recursive search names no secret file, yet prints any line of one that matches.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../../base/attempt.ts";
import { displayPath } from "../../../base/files.ts";
import { type Concern, grave } from "../concern.ts";
import { isSecretFile, type Terrain } from "../paths.ts";
import { hasFlag, type Invocation, isKnown, type NamedPath, operandsOf } from "../shell/invocation.ts";

export const PATTERN_VALUED = "-e --regexp -A -B -C -m -g --glob --include --exclude --exclude-dir".split(" ");
/** Such files lie near the top of a project, or of a package in it. */
const MOST_FOLDERS = 200;
/** `PORT=3000` and `API_KEY=` give nothing away. */
const HOLDS_SECRET = /^[^=#]*(key|secret|token|pass|credential|private|dsn)[^=]*=\s*\S{8}|:\/\/[^\s:/]*:[^\s@]+@/i;

const valuesOf = (args: string[], ...flags: string[]) =>
  args.flatMap((arg, at) =>
    flags.includes(args[at - 1] ?? "") ? arg : flags.includes(arg.split("=")[0]!) ? (arg.split(/=(.*)/s)[1] ?? []) : [],
  );

/** The agent's patterns are not run. One may match if, in some alternative, each plain word is in the text. */
const mayMatch = (pattern: string, text: string) =>
  pattern
    .replace(/\[[^\]]*\]|\{[\d,\\]*\}|\\[a-z]|\w\\?\?/gi, " ")
    .split("|")
    .some((alternative) => (alternative.match(/\w+/g) ?? []).every((word) => text.includes(word)));

function secretFilesIn(top: string, skipped: string[]): string[] {
  const [folders, files]: [string[], string[]] = [[top], []];
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (entry.isFile() && isSecretFile(entry.name)) files.push(join(folder, entry.name));
      const passed = /^(\.|node_modules$)/.test(entry.name) || skipped.includes(entry.name);
      if (entry.isDirectory() && !passed && folders.length < MOST_FOLDERS) folders.push(join(folder, entry.name));
    }
  }
  return files;
}

export function searchLeakOf(
  { name, args, cwd }: Invocation,
  paths: NamedPath[],
  terrain: Terrain,
): Concern | undefined {
  const sweeps = /^[ef]?grep$/.test(name)
    ? hasFlag(args, "-r", "-R", "--recursive")
    : name === "rg" && args.some((arg) => /^(-uu+|--hidden|-\.)$/.test(arg));
  if (!sweeps || hasFlag(args, "-q", "-c", "-l", "-L", "--files")) return undefined;
  const globs = valuesOf(args, "-g", "--glob");
  const only = [...valuesOf(args, "--include", "-t", "--type"), ...globs.filter((glob) => !glob.startsWith("!"))];
  const except = [...valuesOf(args, "--exclude"), ...globs.filter((glob) => glob.startsWith("!"))];
  const folded = (text: string) => (hasFlag(args, "-i", "--ignore-case") ? text.toLowerCase() : text);
  const given = valuesOf(args, "-e", "--regexp");
  const patterns = given.length > 0 ? given : operandsOf(args, PATTERN_VALUED).slice(0, 1);
  const shows = (line: string) =>
    HOLDS_SECRET.test(line.slice(0, 500)) &&
    (hasFlag(args, "-v") || patterns.some((pattern) => isKnown(pattern) && mayMatch(folded(pattern), folded(line))));

  const tops = paths.filter(({ use, path }) => use === "show" && isKnown(path)).map(({ path }) => path);
  const leaked = (tops.length > 0 ? tops : [cwd])
    .flatMap((top) => secretFilesIn(top, valuesOf(args, "--exclude-dir")))
    .find((file) => {
      const fits = (glob: string) => mayMatch(glob, file.slice(file.lastIndexOf("/")));
      if (except.some(fits) || (only.length > 0 && !only.some(fits))) return false;
      return attempt(() => readFileSync(file, "utf8"))
        ?.split("\n")
        .some(shows);
    });
  if (!leaked) return undefined;
  const remedy = name === "rg" ? "-g '!.env*'" : "--exclude='.env*'";
  return grave(`It would show a secret from ${displayPath(leaked, terrain.places)}. With ${remedy}, it runs.`);
}
