// Finds the folders and files from which git takes things to run. It starts no git, and trusts nothing that it reads.
import { basename, dirname, join, resolve } from "node:path";
import { isWithin } from "../../base/files.ts";
import { entryAt, namesIn, smallText, targetOf } from "./look.ts";

export interface GitControls {
  hooks: Set<string>;
  configs: Set<string>;
}

const unquoted = (value: string) => /^"(.*)"/.exec(value)?.[1] ?? value.replace(/[#;].*/, "").trim();
const valuesOf = (key: string, config: string) =>
  [...config.matchAll(new RegExp(`^[ \\t]*${key}[ \\t]*=[ \\t]*(.+)`, "gim"))].map(([, value]) => unquoted(value!));

/** The git folder of a work tree, which `.git` is or names. */
function gitFolderOf(tree: string): string | undefined {
  const named = /^gitdir: (.+)/.exec(smallText(join(tree, ".git")))?.[1];
  return targetOf(resolve(tree, named ?? ".git"));
}

/**
 * The git folder that a linked worktree or a submodule keeps outside itself.
 * Anyone can write a `.git` file, so the folder counts only if it names this tree in return.
 */
export function outerGitFolder(tree: string): string | undefined {
  const folder = gitFolderOf(tree);
  if (!folder || isWithin(folder, tree)) return undefined;
  const isRepository = (path: string) => entryAt(join(path, "HEAD")) && entryAt(join(path, "objects"));
  if (basename(dirname(folder)) === "worktrees") {
    const common = dirname(dirname(folder));
    const named = resolve(folder, smallText(join(folder, "gitdir")).trim());
    if (targetOf(dirname(named)) === tree && isRepository(common)) return common;
  }
  const named = valuesOf("worktree", smallText(join(folder, "config"))).at(-1);
  return named && targetOf(resolve(folder, named)) === tree && isRepository(folder) ? folder : undefined;
}

/** `follows` says which real paths to go into. `note` is told of each path that the result depends on, before it is read. */
export function gitControls(
  trees: string[],
  follows: (path: string) => boolean,
  note: (path: string) => void = () => {},
): GitControls {
  const found: GitControls = { hooks: new Set(), configs: new Set() };
  const seen = new Set<string>();
  const at = (folder: string, name: string) => (note(join(folder, name)), join(folder, name));

  /** The real path, the first time that it is met in this role. */
  function enter(role: string, path: string | undefined): string | undefined {
    const real = path && targetOf(path);
    if (!real || !follows(real) || seen.has(role + real)) return undefined;
    seen.add(role + real);
    return real;
  }

  function visitTree(path: string): void {
    const tree = enter("tree", path);
    if (!tree) return;
    at(tree, ".git");
    visitFolder(gitFolderOf(tree), tree);
    // Git takes any folder with these for a bare repository.
    if (entryAt(at(tree, "HEAD")) && entryAt(at(tree, "refs"))) visitFolder(tree, tree);
    for (const module of valuesOf("path", smallText(at(tree, ".gitmodules")))) visitTree(at(tree, module));
  }

  function visitFolder(path: string | undefined, tree?: string): void {
    const folder = enter("git", path);
    if (!folder) return;
    found.hooks.add(join(folder, "hooks"));
    for (const name of ["config", "config.worktree"]) visitConfig(at(folder, name), folder, tree ?? folder);
    const common = smallText(at(folder, "commondir")).replace(/[\r\n]+$/, "");
    if (common) visitFolder(resolve(folder, common), tree);
    for (const name of namesIn(at(folder, "worktrees"))) visitFolder(join(folder, "worktrees", name));
    visitModules(at(folder, "modules"));
  }

  function visitConfig(path: string, folder: string, tree: string): void {
    if (found.configs.has(path)) return;
    found.configs.add(path);
    const config = smallText(path);
    // Hooks in the work tree are the project's own files, which a checkout must be able to change.
    for (const hooks of valuesOf("hookspath", config).map((value) => resolve(tree, value))) {
      if (hooks !== folder && isWithin(hooks, folder)) found.hooks.add(hooks);
    }
    const includes = [...config.matchAll(/^[ \t]*\[include[^\]\n]*\]([^[]*)/gim)];
    const included = includes.flatMap(([, body]) => valuesOf("path", body!)).filter((name) => !name.startsWith("~"));
    for (const other of [targetOf(path), ...included.map((name) => resolve(dirname(path), name))]) {
      if (other && follows(other)) visitConfig(other, folder, tree);
    }
  }

  /** A submodule's name may hold slashes. */
  function visitModules(path: string): void {
    const parent = enter("modules", path);
    if (!parent) return;
    for (const name of namesIn(parent)) {
      if (entryAt(join(parent, name, "HEAD"))) visitFolder(join(parent, name));
      else visitModules(at(parent, name));
    }
  }

  trees.forEach(visitTree);
  return found;
}
