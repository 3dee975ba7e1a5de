// Facts about a git repository, from its files. Starting git there could run what the agent planted.
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ifExists } from "../../base/errors.ts";
import { expandHome, readText } from "../../base/files.ts";
import type { Terrain } from "./paths.ts";
import { isKnown } from "./shell/invocation.ts";

interface Repository {
  top: string;
  /** Holds HEAD. */
  own: string;
  /** Holds the config, the hooks and the refs. It differs from `own` in a linked worktree. */
  common: string;
}

/** Lines of a config that can name a program, or another config. */
const RUNS_SOMETHING =
  /^\s*(\[.*\]\s*)?(\w*(command|cmd|helper|program|path|pager|editor|pack|askpass|proxy|insteadof)|fsmonitor|clean|smudge|process|driver|textconv|external|vcs|allow)\s*=.*|^.*=\s*"?(!|ext::).*/gim;
/** The hooks that hook managers install only pass on to these. */
const HOOK_MANAGERS = [
  ".pre-commit-config.yaml",
  "lefthook.yml",
  "lefthook.yaml",
  ".lefthook.yml",
  "lefthook-local.yml",
  ".huskyrc",
  ".overcommit.yml",
];

export function repositoryAt(folder: string): Repository | undefined {
  const entry = join(folder, ".git");
  const bare = readText(join(folder, "HEAD")) !== undefined && readText(join(folder, "config")) !== undefined;
  const pointer = readText(entry)
    ?.replace(/^gitdir:/, "")
    .trim();
  const own = pointer ? resolve(folder, pointer) : readText(join(entry, "HEAD")) ? entry : bare ? folder : undefined;
  if (own) return { top: folder, own, common: resolve(own, readText(join(own, "commondir"))?.trim() ?? ".") };
  return folder === "/" ? undefined : repositoryAt(dirname(folder));
}

export function branchesAt(folder: string, remote: string): { current?: string; defaults: string[] } {
  const repository = isKnown(folder + remote) ? repositoryAt(folder) : undefined;
  const target = (file: string) => /^ref: refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(readText(file) ?? "")?.[1];
  const named = repository && target(join(repository.common, "refs/remotes", remote, "HEAD"));
  return { current: repository && target(join(repository.own, "HEAD")), defaults: [named ?? "main", "main", "master"] };
}

const valuesOf = (config: string, key: string) =>
  [...config.matchAll(new RegExp(String.raw`^\s*(?:\[.*\]\s*)?${key}\s*=\s*"?([^"#;\r\n]*)`, "gim"))].map((match) =>
    match[1]!.trim(),
  );

function filesIn(folder: string): string[] {
  const names = ifExists(() => readdirSync(folder))?.filter((name) => !name.endsWith(".sample")) ?? [];
  return names.sort().map((name) => join(folder, name));
}

export interface Hook {
  /** A hook's file name, or `config`. */
  name: string;
  text: string;
}

/**
 * All that git would run there that the agent could have written: hooks, and settings that name a program.
 * That includes those of remotes that are folders.
 */
export function hooksAt(folder: string, remotes: string[], terrain: Terrain, nested = false): Hook[] {
  const repository = repositoryAt(folder);
  if (!repository) return [];
  const { top, own, common } = repository;
  const { places, env, boundary } = terrain;
  const local = [join(common, "config"), join(own, "config.worktree")].map((file) => readText(file) ?? "").join("\n");
  const users = [
    join(env.XDG_CONFIG_HOME ?? join(places.userHome, ".config"), "git/config"),
    join(places.userHome, ".gitconfig"),
  ];
  const pathOf = (value: string) => resolve(top, expandHome(value.replace(/^file:\/\//, ""), places.userHome));
  const hooksPath = valuesOf([...users.map(readText), local].join("\n"), "hookspath").at(-1);
  const hooks = hooksPath ? pathOf(hooksPath) : join(common, "hooks");
  // husky keeps stubs in `.husky/_`, and the scripts that they call beside it.
  const files = [...filesIn(hooks), ...(basename(hooks) === "_" ? filesIn(dirname(hooks)) : [])];
  const scripts = (files.length > 0 ? [...files, ...HOOK_MANAGERS.map((name) => join(top, name))] : []).flatMap(
    (file) => {
      const text = readText(file);
      return text === undefined ? [] : { name: basename(file), text: `${statSync(file).mode & 0o100} ${text}` };
    },
  );
  const folders = nested
    ? []
    : [...remotes, ...valuesOf(local, "(?:push)?url")].filter((url) => /^(\.|\/|file:)/.test(url));
  const beyond = [...new Set(folders.map(pathOf))]
    .filter((path) => path !== top && boundary.accessTo(path) === "write")
    .flatMap((path) => hooksAt(path, [], terrain, true));
  const settings = (local.match(RUNS_SOMETHING) ?? []).map((text) => ({ name: "config", text: text.trim() }));
  return [...settings, ...scripts, ...beyond];
}
