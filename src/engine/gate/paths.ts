// Which files may be read or written unasked.
import { basename, join, relative, resolve } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { absolute, displayPath, isWithin, realPath } from "../../base/files.ts";
import type { Boundary, Env, Places } from "../../plugin/services.ts";
import { type Concern, grave, routine } from "./concern.ts";

export interface Terrain {
  places: Places;
  env: Env;
  commandPath?: string;
  boundary: Boundary;
  /** The workspace and the added folders. */
  roots: string[];
  temporary: string[];
  /** The session's saved output, and skills. */
  offered: string[];
  /** Folders that plugins have offered. It grows. */
  readable?: ReadonlySet<string>;
  /** Package stores in the user's home. */
  toolchains: string[];
}

const SKILLS = [".claude/skills", ".agents/skills", ".pi/skills", ".codex/skills"];
const TOOLCHAINS =
  `.cargo/registry .cargo/git .rustup go/pkg .nvm .volta .pyenv .rbenv .asdf/installs .sdkman .bun/install
  .m2/repository .gradle/caches .nuget/packages .pub-cache .local/lib .local/share/pnpm .local/share/uv/python
  .local/share/mise/installs .local/share/virtualenvs .cache/pypoetry/virtualenvs miniconda3 anaconda3`.split(/\s+/);
const SYSTEM =
  /^\/(usr|opt|lib\w*|s?bin|nix\/store|snap|Library\/(Developer|Frameworks)|Applications\/Xcode\.app)(\/|$)/;
const SECRET_FILE = /^(\.env(\..+|\*)?|\.netrc|\.pgpass|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519))$/i;
const TEMPLATE = /[.-](example|sample|template|tmpl|tpl|dist|defaults?|schema)(\.|$)/i;
const GIT_INTERNALS = /\/\.git(\/(?!info\/exclude$|\w+_(EDIT)?MSG$)|$)|\.git\/(hooks\/|config$)/i;

/** The real path, or the path itself where that cannot be found. */
export const linkFree = (path: string): string => attempt(() => realPath(path)) ?? path;

export function terrainFor(places: Places, env: Env, boundary: Boundary, addDirs: string[], blobs: string): Terrain {
  const { workspace, userHome, home } = places;
  const added = addDirs.map((folder) => linkFree(absolute(folder, places)));
  return {
    places,
    env,
    boundary,
    roots: [workspace, ...added],
    temporary: ["/tmp", linkFree("/tmp"), ...(env.TMPDIR ? [resolve(env.TMPDIR), linkFree(resolve(env.TMPDIR))] : [])],
    offered: [blobs, join(home, "skills"), ...SKILLS.map((folder) => join(userHome, folder))],
    toolchains: TOOLCHAINS.map((folder) => join(userHome, folder)),
  };
}

export const isInAny = (path: string, folders: string[]): boolean => folders.some((folder) => isWithin(path, folder));

export const isSecretFile = (path: string): boolean =>
  SECRET_FILE.test(basename(path)) && !TEMPLATE.test(basename(path));

export function hiddenConcern(path: string, { boundary, offered }: Terrain): Concern | undefined {
  if (boundary.accessTo(path) !== "hidden" || isInAny(path, offered)) return undefined;
  return grave(`It touches secrets: ${path} is hidden from the agent.`);
}

export function secretConcern(path: string, terrain: Terrain, verb = "reads"): Concern | undefined {
  if (isSecretFile(path)) return grave(`It ${verb} ${displayPath(path, terrain.places)}, which holds secrets.`);
  return hiddenConcern(path, terrain);
}

export function readConcern(path: string, terrain: Terrain): Concern | undefined {
  const { roots, temporary, offered, toolchains, places, boundary } = terrain;
  const secret = secretConcern(path, terrain);
  if (secret || [roots, temporary, offered, toolchains].some((folders) => isInAny(path, folders))) return secret;
  if ((SYSTEM.test(path) && !isWithin(path, places.userHome)) || boundary.accessTo(path) === "write") return undefined;
  if (isInAny(path, [...(terrain.readable ?? [])])) return undefined;
  return routine(`It reads ${path}, which is outside the workspace.`);
}

export function writeConcern(path: string, terrain: Terrain): Concern | undefined {
  const { places, boundary } = terrain;
  const inHome = isWithin(path, places.home) ? relative(places.home, path) : undefined;
  if (/^(plugins|skills)\//.test(inHome ?? "") && !isWithin(places.workspace, places.home))
    return { level: "extend", reason: `It gives the agent new code or instructions, in ${path}.` };
  const writable = boundary.accessTo(path) === "write";
  if (inHome !== undefined && !(writable && inHome.includes("/")))
    return grave(`It changes snaffle's own file ${path}.`);
  if (GIT_INTERNALS.test(path))
    return grave(`It changes ${displayPath(path, places)}, from where git could later run code outside the sandbox.`);
  const secret = secretConcern(path, terrain, "writes");
  return secret ?? (writable ? undefined : grave(`It writes ${path}, which is outside the workspace.`));
}
