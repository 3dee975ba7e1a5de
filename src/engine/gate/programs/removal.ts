// Which removals lose nothing that a build or an install cannot make again.
import { lstatSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { isWithin } from "../../../base/files.ts";
import { firstFew } from "../../../base/text.ts";
import { type Concern, grave, hardline } from "../concern.ts";
import { linkFree, type Terrain } from "../paths.ts";
import { type Invocation, isKnown, pathFrom, setOf, shown, UNSET } from "../shell/invocation.ts";

/** Tools make these, wherever they lie. */
const GENERATED = setOf(`node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .eggs
  .hypothesis .ipynb_checkpoints .venv venv .next .nuxt .output .svelte-kit .astro .angular .docusaurus .expo .turbo .nx
  .vite .parcel-cache .cache .nyc_output .pnpm-store .eslintcache .gradle .dart_tool .stack-work dist-newstyle .zig-cache
  zig-out .build _build DerivedData Pods CMakeFiles CMakeCache.txt .terraform .serverless .wrangler htmlcov .coverage
  storybook-static playwright-report test-results .DS_Store Thumbs.db .tmp .temp`);
/** These are usual names for output, but in a source tree they name code. */
const OUTPUT =
  /^(dist|build|out|target|obj|coverage|vendor|te?mp|cmake-build)([-_.].*)?$|[-_.](dist|build|te?mp|cache|venv)$|^(cache|_site)$/;
const SOURCES = setOf("src source lib app internal pkg docs scripts .git");
const GENERATED_FILE = /\.(py[co]|o|class|log|te?mp|rej|swp|tsbuildinfo|egg-info|dSYM)$|\*(~|\.bak|\.orig)$/;
const SYSTEM =
  /^\/(bin|boot|dev|etc|home|lib\w*|opt|root|s?bin|usr|var|Users|System|Library|Applications)$|^\/(home|Users)\/[^/]+$/;
const EVERYTHING = /^(\.?\*+|\*\.\*|\.\[[!^]\.\]\*|\.\?\?\*)$/;
/** Such as `src/*.ts`, which names no file in particular. */
const SOURCE_GLOB = /^(\.\/)?((src|lib|app|tests?)\/([^*]*\/)?\*\.|([^/*]+\/)*\*\*\/)/;
/** Undo keeps no copy of these. A stale lock is not among them. */
const HISTORY = /\/\.git(\/(index|HEAD|packed-refs|(objects|refs|logs)(\/(?!.*\.lock$).*)?))?$/;

/** The folder that a path wipes: `a/*` leaves no more of `a` than `a` does. */
function wiped(path: string): string {
  return EVERYTHING.test(basename(path)) ? wiped(dirname(path)) : path;
}

/** Refuses a recursive change to the root, the home or a system folder. */
export function wipeOf(word: string, cwd: string, { places }: Terrain, verb = "wipe"): Concern | undefined {
  const expanded = word.replaceAll(UNSET, "");
  if (expanded === "" || !isKnown(expanded)) return undefined;
  const written = pathFrom(cwd, expanded);
  const folder = followed(expanded, wiped(written));
  const what =
    folder === "/"
      ? "the root folder"
      : isWithin(places.userHome, folder)
        ? "the home folder"
        : SYSTEM.test(folder) && folder !== places.workspace
          ? "a system folder"
          : undefined;
  const why = expanded === word ? "" : ", since a variable in it is not set";
  return what ? hardline(`It would ${verb} ${what}: the target expands to ${written}${why}.`) : undefined;
}

/** A link is removed itself, unless the word goes on through it. */
const followed = (word: string, path: string) =>
  /[/*]$/.test(word) ? linkFree(path) : pathFrom(linkFree(dirname(path)), basename(path));

function isDisposable(path: string, { roots, temporary }: Terrain): boolean {
  if (roots.some((root) => isWithin(root, wiped(path)))) return false;
  const root = roots.find((each) => isWithin(path, each));
  if (!root && temporary.some((folder) => isWithin(path, folder) && wiped(path) !== folder)) return true;
  if (!root && temporary.includes(wiped(path))) return false;
  const names = (root ? relative(root, path) : path.replace(/^\/(var\/)?tmp\//, "")).split("/");
  const firstSource = names.findIndex((name) => SOURCES.has(name)) >>> 0;
  // Beyond the workspace, a folder far up that happens to be called `build` says nothing.
  const counts = (index: number) => index < firstSource && (root !== undefined || index >= names.length - 2);
  return (
    GENERATED_FILE.test(path) ||
    names.some((name, index) => {
      const stem = name.replace(/(?<=.)\*$/, "");
      return GENERATED.has(stem) || (counts(index) && OUTPUT.test(stem));
    })
  );
}

function isFile(path: string): boolean {
  if (!isKnown(path) || /[*?]/.test(path)) return false;
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return /[^/.]\.[a-z]{1,5}$/.test(path) && !path.endsWith(".git");
  }
}

export function removalOf(
  call: Invocation,
  targets: string[],
  recursive: boolean,
  terrain: Terrain,
): Concern | undefined {
  const lost: string[] = [];
  for (const word of targets) {
    const sweeps = EVERYTHING.test(basename(word));
    if (word === "" || !(recursive || sweeps || call.bulk || SOURCE_GLOB.test(word))) continue;
    const wipe = recursive || sweeps ? wipeOf(word, call.cwd, terrain) : undefined;
    if (wipe) return wipe;
    if (call.adrift && (EVERYTHING.test(word.replace(/^\.\//, "")) || word === "."))
      return grave(
        "It removes everything in the folder that it is in, even if the cd before it fails. Join them with &&.",
      );
    const path = followed(word, pathFrom(call.cwd, word));
    if (!isDisposable(path, terrain) && (word.endsWith("/") || !isFile(path))) lost.push(path);
  }
  if (lost.length === 0) return undefined;
  const named = lost.map((path) => shown(path).replace(/^\/\$…/, "$…"));
  return grave(`It removes ${firstFew(named, 5).join(", ")}, which is not a build, dependency or temp folder.`);
}

export function historyLossOf(targets: string[], cwd: string): Concern | undefined {
  const word = targets.find((each) => HISTORY.test(pathFrom(cwd, each)));
  return word === undefined ? undefined : grave(`It takes ${shown(word)} away from git, which undo cannot put right.`);
}
