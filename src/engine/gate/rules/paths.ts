// Path patterns, which follow .gitignore: `//` is the root, `~/` the home, and `/` or `./` the workspace.
import { join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { isWithin } from "../../../base/files.ts";
import { linkFree, type Terrain } from "../paths.ts";
import type { Rule } from "./syntax.ts";

type Matcher = (path: string) => boolean;

const GLOB = /(?<!\\)[*?[{]/;
const unescaped = (text: string) => text.replace(/\\(.)/g, "$1");

/** The pattern that names exactly this path. */
export function patternFor(path: string, { places: { workspace } }: Terrain): string {
  const written = isWithin(path, workspace) ? `./${relative(workspace, path)}` : `/${path}`;
  return written.replace(/[\\*?[{]/g, "\\$&").replace(/\s$/, "[$&]");
}

export function pathMatcher({ pattern = "//**", decision }: Rule, { places, roots }: Terrain): Matcher {
  const tightens = decision !== "allow";
  const trimmed = pattern.replace(/(?<=[^/.~])\/$/, "");
  const below = (folders: string[], rest: string): Matcher => {
    const matchers = folders.map((folder) => matcherBelow(folder, rest, tightens));
    return (path) => matchers.some((matches) => matches(path));
  };
  if (trimmed.startsWith("//")) return below(["/"], trimmed.slice(2));
  if (/^~(\/|$)/.test(trimmed)) return below([places.userHome], trimmed.slice(2));
  // People write `/etc/x` for the absolute path too. A rule that tightens holds for both readings.
  if (trimmed.startsWith("/")) return below(tightens ? [places.workspace, "/"] : [places.workspace], trimmed.slice(1));
  return below(
    tightens ? roots : [places.workspace],
    trimmed.includes("/") || trimmed === "." ? trimmed : `**/${trimmed}`,
  );
}

function matcherBelow(folder: string, pattern: string, tightens: boolean): Matcher {
  const names = pattern.split("/");
  const firstGlob = names.findIndex((name) => GLOB.test(name)) >>> 0;
  const base = resolve(folder, unescaped(names.slice(0, firstGlob).join("/")));
  // The agent can make a link, so one in the workspace must not widen what a rule allows.
  const bases = tightens || folder === "/" ? [base, linkFree(base)] : [base];
  const glob = names
    .slice(firstGlob)
    .join("/")
    .replace(/(?<![\\[])[()!+@|]/g, "\\$&");
  const nocase = tightens && process.platform === "darwin";
  const matches: Matcher = glob && glob !== "**" ? picomatch([glob, `${glob}/**`], { dot: true, nocase }) : () => true;
  // A folder such as `app/[shop]` is also taken as it is written.
  const literal = resolve(join(folder, pattern.replace(/\/\*\*$/, "")));
  return (path) =>
    isWithin(path, literal) || bases.some((each) => isWithin(path, each) && matches(relative(each, path)));
}
