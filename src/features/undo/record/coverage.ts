// Which folders are looked into, and which files are too large to copy.
import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isWithin } from "../../../base/files.ts";
import type { Services } from "../../../plugin/plugin.ts";
import { findRepository } from "../store/git.ts";
import { inFolder, onDisk, statOf, toRaw } from "../store/paths.ts";
import { MB } from "../store/store.ts";

const words = (text: string) => new Set(text.split(" "));

/** Tools remake these unasked, so nobody needs to hear of them. */
const CACHES = words("__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .parcel-cache .turbo");
export const isCache = (name: string): boolean => CACHES.has(name);
const REPOSITORIES = words(".git .hg .svn .jj");
const DEPENDENCIES = words("node_modules bower_components .tox .nox .gradle .terraform .pnpm-store .cache");
/** These are source in some projects, so they count as output only where git ignores them. */
const OUTPUT = words(
  "build dist out target bin obj vendor deps _build coverage Pods DerivedData .build .next .nuxt .output .svelte-kit .angular .dart_tool .yarn zig-out .zig-cache",
);
const MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"];
const LARGEST_IGNORED = MB;

export const REGENERATED = "it is a dependency or build folder";
export const PRIVATE = "it is private";

export type Coverage = ReturnType<typeof coverageFor>;

export function coverageFor({ places, settings, exec }: Pick<Services, "places" | "settings" | "exec">) {
  const home = toRaw(places.home);
  const top = toRaw(findRepository(places.workspace)?.top ?? places.workspace);
  const { max_file_mb } = settings.undo;
  const rules = new Map<string, Ignore | undefined>();
  const isHidden = (path: string) => exec.boundary.accessTo(onDisk(path).toString()) === "hidden";

  function rulesIn(folder: string): Ignore | undefined {
    if (!rules.has(folder)) {
      const file = inFolder(folder, ".gitignore");
      const text = statOf(file)?.isFile() && mayRead(file) && readFileSync(onDisk(file), "latin1");
      rules.set(folder, text ? ignore({ ignorecase: false }).add(text.replace(/^\xef\xbb\xbf/, "")) : undefined);
    }
    return rules.get(folder);
  }

  /** By the nearest .gitignore that speaks of it. A folder's path ends in a slash. */
  function isIgnored(path: string): boolean {
    for (let folder = dirname(path); isWithin(folder, top); folder = dirname(folder)) {
      const relative = path.slice(inFolder(folder, "").length);
      const verdict = ignore.isPathValid(relative) ? rulesIn(folder)?.test(relative) : undefined;
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
      if (folder === top) break;
    }
    return false;
  }

  return {
    isIgnored,

    /** Why a folder is not looked into. One that was looked into before and is `unchanged` need not be probed again. */
    skips(path: string, name: string, unchanged: boolean): string | undefined {
      if (REPOSITORIES.has(name)) return "it is a repository's own data";
      if (path === home || isHidden(path)) return PRIVATE;
      if (!unchanged && !mayRead(path, constants.X_OK)) return "it cannot be read";
      const regenerated =
        DEPENDENCIES.has(name) ||
        (OUTPUT.has(name) && isIgnored(`${path}/`)) ||
        (!unchanged && MARKERS.some((marker) => existsSync(onDisk(inFolder(path, marker)))));
      return regenerated ? REGENERATED : undefined;
    },

    /** Why a file is not copied. */
    refuses(path: string, size: number): string | undefined {
      if (size > max_file_mb * MB) return `it is over undo.max_file_mb, ${max_file_mb} MB`;
      if (size > LARGEST_IGNORED && isIgnored(path)) return "it is ignored by git and over 1 MB";
      return isHidden(path) ? PRIVATE : undefined;
    },
  };
}

function mayRead(path: string, more = 0): boolean {
  try {
    accessSync(onDisk(path), constants.R_OK | more);
    return true;
  } catch {
    return false;
  }
}
