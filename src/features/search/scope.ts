// Where a search starts and which files it covers. A path that exists is taken literally, whatever signs are in it.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import picomatch from "picomatch";
import { locate } from "../../base/files.ts";
import type { PluginApi } from "../../plugin/plugin.ts";

export interface Scope {
  /** A real path, which may not exist. */
  root: string;
  covers(path: string): boolean;
  /** A glob that every covered file's name fits, so that ripgrep need not open the others. */
  names?: string;
}

const GLOB_SIGNS = /[*?[{]/;

export function scopeOf({ places }: PluginApi, path = ".", glob = ""): Scope {
  const base = locate(path, places);
  const isGlob = !existsSync(base) && GLOB_SIGNS.test(path);
  const outer = isGlob ? split(path, places) : { root: base, rest: "" };
  const isFolder = glob !== "" && existsSync(`${outer.root}/${glob}/`);
  // A glob without a slash is for names at any depth.
  const isPath = !isGlob && !glob.startsWith("!") && (glob.includes("/") || isFolder);
  const inner = isPath ? split(glob, { ...places, workspace: outer.root }) : { root: outer.root, rest: glob };

  const tests = [
    outer.rest && matcher(outer.root, [outer.rest, `${outer.rest}/**`]),
    inner.rest && matcher(inner.root, [isPath ? inner.rest : atAnyDepth(inner.rest)]),
  ].filter((test) => typeof test === "function");
  const name = basename(inner.rest);
  const plain = /^(?:[\w*?.-]|\{[\w*?.,-]+\})+$/.test(name) && !/\*\*|\.\.|\{,|,[,}]/.test(name);
  return {
    root: inner.root,
    covers: (file) => tests.every((test) => test(file)),
    names: plain && !inner.rest.startsWith("!") ? name : undefined,
  };
}

/** Parts a glob into the longest start that exists, and the rest. */
function split(glob: string, places: PluginApi["places"]): { root: string; rest: string } {
  const names = glob.split("/");
  for (let taken = names.length; taken > 0; taken--) {
    const root = locate(names.slice(0, taken).join("/") || "/", places);
    if (existsSync(root) && !names.slice(0, taken).includes("**")) return { root, rest: names.slice(taken).join("/") };
  }
  return { root: places.workspace, rest: glob };
}

const atAnyDepth = (glob: string) => (glob.includes("/") ? glob : glob.replace(/^!?/, "$&**/"));

function matcher(root: string, globs: string[]): (file: string) => boolean {
  // Bare parentheses are part of a name, as in `(admin)`. Brackets match both as a class and as they stand.
  const literal = globs.map((glob) => glob.replace(/(?<![@!?+*\\])\(([^()]*)\)/g, "\\($1\\)"));
  const fits = picomatch(literal, { dot: true });
  return (file) => fits(file === root ? basename(file) : file.slice(root === "/" ? 1 : root.length + 1));
}
