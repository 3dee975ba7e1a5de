// Where skills are kept, and what was found there the last time.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { attempt } from "../../base/attempt.ts";
import { fileStamp, writeAtomically } from "../../base/files.ts";
import { shortHash } from "../../base/ids.ts";
import { pluginPaths } from "../../config/found.ts";
import type { EnabledPlugin } from "../../plugin/found.ts";
import { claudeHome, codexHome, foldersDownTo, projectTop } from "../../plugin/scopes.ts";
import type { Env, Places } from "../../plugin/services.ts";

/** A folder to look in. */
export interface Shelf {
  path: string;
  kind: "skills" | "commands";
  scope: "built-in" | "plugin" | "user" | "project";
  /** Links stay inside this folder. The user's own may lead anywhere. */
  fence?: string;
  plugin?: Pick<EnabledPlugin, "name" | "root">;
}

export interface Skill extends Omit<Shelf, "kind"> {
  name: string;
  description: string;
  hint?: string;
  /** Where its own files really are. A command has none. */
  folder?: string;
  forModel: boolean;
  forUser: boolean;
}

export interface Catalogue {
  skills: Map<string, Skill>;
  skipped: { name: string; path: string; state: "skipped" | "broken"; reason: string }[];
  /** Each file and folder that was read, as it was then. */
  stamps: [path: string, stamp: string][];
}

const builtIn = (name: string, description: string, hint: string, forModel = true): Skill => ({
  name,
  description,
  hint,
  forModel,
  forUser: true,
  path: "",
  scope: "built-in",
});

/** Each description is paid for at every step. */
const BUILT_IN = [
  builtIn("init", "Write or improve this project's AGENTS.md", "[FOCUS]", false),
  builtIn("summarize", "Sum up this conversation, or a file, folder or range of commits", "[WHAT]", false),
  builtIn("review", "Review a change for faults", "[COMMITS | PR | PATH]"),
  builtIn("debug", "Find the cause of a stubborn fault", "[SYMPTOM]"),
  builtIn("orchestrate", "Split a large task among sub-agents", "TASK"),
  builtIn("snaffle", "snaffle's manual: settings, commands, writing plugins, lamps, hooks and skills", "[QUESTION]"),
];

export const builtInCatalogue = (): Catalogue => ({
  skills: new Map(BUILT_IN.map((skill) => [skill.name, skill])),
  skipped: [],
  stamps: [],
});

/** The package's docs folder, which lies beside both the executable's folder and the library's. */
export const docsFolder = (): string | undefined =>
  foldersDownTo(import.meta.dirname)
    .map((folder) => `${folder}/docs`)
    .findLast((docs) => existsSync(`${docs}/protocol.schema.json`));

/** Raise it when the same files would be read differently. */
const CACHE_VERSION = 1;
const PROJECT_SHELVES = [
  ".pi/prompts",
  ".claude/commands",
  ".snaffle/commands",
  "skills",
  ".pi/skills",
  ".codex/skills",
  ".agents/skills",
  ".claude/skills",
  ".snaffle/skills",
];

/** The weakest first. */
export function shelvesFor(places: Places, env: Env, plugins: EnabledPlugin[]): Shelf[] {
  const { workspace, home, userHome, skipsUserFiles } = places;
  const [claude, codex] = [claudeHome(places, env), codexHome(places, env)];
  const others = [".pi/skills", ".pi/agent/skills", ".agents/skills"].map((name) => `${userHome}/${name}`);
  const own = [
    `${userHome}/.pi/agent/prompts`,
    `${codex}/prompts`,
    `${claude}/commands`,
    `${home}/commands`,
    `${codex}/skills`,
    ...others,
    `${claude}/skills`,
    `${home}/skills`,
  ];
  const top = projectTop(places);
  const projects = foldersDownTo(workspace)
    .filter((folder) => folder.length >= top.length && folder !== userHome)
    .flatMap((folder) => PROJECT_SHELVES.map((name) => `${folder}/${name}`));
  const shelves = (paths: string[], scope: Shelf["scope"], more?: Partial<Shelf>) =>
    paths
      .filter(existsSync)
      .map((path): Shelf => ({ path, kind: path.endsWith("/skills") ? "skills" : "commands", scope, ...more }));
  return [
    ...plugins.flatMap((plugin) =>
      (["commands", "skills"] as const).flatMap((kind) => {
        const { name, root } = plugin;
        return shelves(pluginPaths(plugin, kind), "plugin", {
          kind,
          plugin: { name, root },
          fence: realpathSync(root),
        });
      }),
    ),
    ...shelves(skipsUserFiles ? [] : own, "user"),
    ...shelves(projects, "project", { fence: top }),
  ];
}

export const stampOf = (path: string): string => fileStamp(attempt(() => statSync(path)));

/** What is on the shelves. Reading hundreds of headers would hold up the first request, so they are read only after a change. */
export async function catalogueOf({ home }: Places, shelves: Shelf[]): Promise<Catalogue> {
  if (shelves.length === 0) return builtInCatalogue();
  const key = JSON.stringify([CACHE_VERSION, shelves]);
  // All projects share sixteen files, so there is nothing to clean up.
  const file = `${home}/cache/skills/${shortHash(key)[0]}.json`;
  const cached = attempt((): Catalogue | undefined => {
    const saved = JSON.parse(readFileSync(file, "utf8")) as Omit<Catalogue, "skills"> & { key: string; found: Skill[] };
    if (saved.key !== key || saved.stamps.some((each) => stampOf(each[0]) !== each[1])) return undefined;
    const { skills } = builtInCatalogue();
    saved.found.forEach((skill) => skills.set(skill.name, skill));
    return { ...saved, skills };
  });
  if (cached) return cached;
  const catalogue = (await import("./find.ts")).findSkills(shelves);
  const found = [...catalogue.skills.values()].filter(({ path }) => path);
  attempt(() => writeAtomically(file, JSON.stringify({ ...catalogue, key, found }), 0o600));
  return catalogue;
}
