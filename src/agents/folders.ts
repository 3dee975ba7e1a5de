// Finds the agents' folders, and hears of changes to them without polling.
import { existsSync, type FSWatcher, readdirSync, realpathSync, statSync, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../base/attempt.ts";
import { shortHash } from "../base/ids.ts";
import { AGENT_FILE, agentsFolderOf, foldersIn } from "../config/agents.ts";
import { grantsIn } from "../config/trust.ts";

export const OWN_FILES = [AGENT_FILE, "memory.md", "mcp.json", "avatar.svg"] as const;
export type OwnFile = (typeof OWN_FILES)[number];

export interface Site {
  id: string;
  folder: string;
  project?: string;
}

export function siteOf(home: string, name: string, project?: string): Site {
  if (!project) return { id: name, folder: join(home, "agents", name) };
  return { id: `${name}@${shortHash(project)}`, folder: join(agentsFolderOf(project), name), project };
}

/** The home's folder of agents, and each trusted project's. */
function rootsOf(home: string): { root: string; project?: string }[] {
  const own = join(home, "agents");
  const projects = [...(attempt(() => grantsIn(home).keys()) ?? [])];
  const roots = projects.map((project) => ({ root: agentsFolderOf(project), project }));
  return [{ root: own }, ...roots.filter(({ root }) => root !== own)];
}

/** Some may not hold an AGENT.md yet. */
export const sitesIn = (home: string): Site[] =>
  rootsOf(home).flatMap(({ root, project }) => foldersIn(root).map((name) => siteOf(home, name, project)));

/** The real folders that hold definitions. An agent's folder may be a link, as into someone's dotfiles. */
export const definingFolders = (home: string): string[] =>
  rootsOf(home).flatMap(({ root }) => {
    const entries = attempt(() => readdirSync(root, { withFileTypes: true }));
    const links = entries?.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(root, name));
    return links ? [root, ...links].flatMap((path) => attempt(() => realpathSync(path)) ?? []) : [];
  });

/** Editors save in several steps. */
const SETTLE_MS = 100;
const WATCHED = new Set<string>([...OWN_FILES, "agents", ".snaffle", "trust.json"]);

const nearest = (path: string): string => (existsSync(path) ? path : nearest(dirname(path)));

/** A folder that cannot be watched costs only the prompt notice: a definition is read again before each run. */
export function watchSites(home: string, changed: () => void): () => void {
  let watchers = new Map<string, FSWatcher | undefined>();
  let timer: NodeJS.Timeout | undefined;

  function soon(): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      cover();
      changed();
    }, SETTLE_MS).unref();
  }

  function start(folder: string, isRoot: boolean): FSWatcher {
    const matters = (name: string | null) => isRoot || !name || WATCHED.has(name) || name === basename(folder);
    return watch(folder, { persistent: false }, (_, name) => matters(name) && soon()).on("error", soon);
  }

  function cover(): void {
    const roots = new Set(rootsOf(home).map(({ root }) => root));
    const folders = [home, ...[...roots].map(nearest), ...sitesIn(home).map(({ folder }) => folder)];
    const before = watchers;
    watchers = new Map();
    for (const folder of new Set(folders)) {
      // A folder that was replaced needs a new watcher.
      const stats = attempt(() => statSync(folder));
      const key = `${stats?.ino} ${stats?.birthtimeMs} ${folder}`;
      watchers.set(key, before.get(key) ?? attempt(() => start(folder, roots.has(folder))));
      before.delete(key);
    }
    before.forEach((watcher) => watcher?.close());
  }

  cover();
  soon();
  return () => {
    clearTimeout(timer);
    watchers.forEach((watcher) => watcher?.close());
  };
}
