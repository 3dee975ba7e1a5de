// From files, the environment and flags to the settings of a session.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { firstFew, oneLine } from "../base/text.ts";
import type { Found } from "../plugin/found.ts";
import type { Env, Places } from "../plugin/services.ts";
import type { Settings, SettingsLayer } from "../plugin/settings.ts";
import { nothingFound, type Outfit, type Survey, survey } from "./found.ts";
import { itemsOf, type Layer, mergeLayers, withAbsolutePaths, withBoundEndpoints, withEntries } from "./layers.ts";
import { configFile, keepHomePrivate } from "./places.ts";
import { checked, fromClaude, fromDotenv, fromToml, fromVariables } from "./sources.ts";
import { type Request, type Want, weigh } from "./trust.ts";
import { wantOf } from "./wants.ts";

export interface ConfigSources {
  outfit?(): Outfit;
  places: Places;
  env: Env;
  /** Trusts the workspace for this run. */
  trust: boolean;
  /** From flags or a client. These win. */
  overrides: Record<string, unknown>;
}

export interface Config {
  settings: Settings;
  found: Found;
  /** What holds, the weakest first. */
  layers: Layer[];
  /** The project's settings that wait for trust. */
  skipped: Layer[];
  /** The user has trusted the workspace, and it has asked for nothing new since. */
  trusted: boolean;
  request: Request;
  /** The wants in `request` that the user has not granted. */
  pending: Want[];
  /** What was skipped and why, for people. */
  warnings: string[];
}

type Source = [file: string, read: (file: string) => Promise<SettingsLayer | undefined>];

const claudeFiles = (folder: string) =>
  ["settings.json", "settings.local.json"].map((name): Source => [join(folder, ".claude", name), fromClaude]);

async function readLayers(sources: Source[], folder: string, places: Places): Promise<Layer[]> {
  const layers: Layer[] = [];
  for (const [source, read] of sources) {
    const values = await read(source);
    if (values) layers.push({ source, values: withAbsolutePaths(values, folder, places) });
  }
  return layers;
}

/** In the user's home folder, the files that would be a project's are the user's own. */
function projectSources(places: Places): Source[] {
  const { workspace, userHome, home } = places;
  const toml: Source = [configFile(places, "project"), fromToml];
  return [
    ...(workspace === userHome ? [] : claudeFiles(workspace)),
    ...(workspace === userHome || join(workspace, ".snaffle") === home ? [] : [toml]),
    [join(workspace, ".env"), fromDotenv],
  ];
}

/** Parts a project's layers into what holds and what waits for trust. */
function screen(project: Layer[], own: Layer[], { found, wants }: Survey, { places, trust }: ConfigSources) {
  const guarded = found.declarations.some(
    ({ name, scope }) => scope !== "project" && /^(PreToolUse|UserPromptSubmit)$/.test(name),
  );
  const context = { workspace: places.workspace, own: mergeLayers(own), guarded };
  const judged = project.map(({ source, values }) => ({
    source,
    entries: itemsOf(values).map((entry) => ({
      ...entry,
      want: wantOf(entry, relative(places.workspace, source), context),
    })),
  }));
  const request: Request = {
    wants: [...judged.flatMap(({ entries }) => entries.flatMap(({ want }) => want ?? [])), ...wants.values()],
    limits: project.flatMap(({ values: { permissions } }) => [
      ...(permissions?.deny ?? []).map((rule) => `deny ${rule}`),
      ...(permissions?.ask ?? []).map((rule) => `ask ${rule}`),
    ]),
  };
  const { known, pending } = trust ? { known: true, pending: [] } : weigh(places, request);
  const waiting = new Set<Want | undefined>(pending);
  const part = (waits: boolean) =>
    judged.map(({ source, entries }) => ({
      source,
      values: withEntries(
        {},
        entries.filter(({ want }) => waiting.has(want) === waits),
      ),
    }));
  return { request, known, pending, held: part(false), skipped: part(true) };
}

const MOST_NAMED = 3;

function skippedWarning(pending: Want[], known: boolean): string {
  const named = pending.map(({ words }) => oneLine(words, 100));
  const cause = known ? "has changed since you trusted it" : "is not trusted";
  return `This folder ${cause}, so it may not ${firstFew(named, MOST_NAMED).join("; ")}. To allow that, run \`snaffle trust\`, or pass --trust for one run.`;
}

export async function loadConfig(sources: ConfigSources): Promise<Config> {
  const { places, env, overrides } = sources;
  keepHomePrivate(places);
  const own = await readLayers(
    [...(places.skipsUserFiles ? [] : claudeFiles(places.userHome)), [configFile(places, "user"), fromToml]],
    places.home,
    places,
  );
  const project = await readLayers(projectSources(places), places.workspace, places);
  const jsonFiles = (layers: Layer[]) => layers.map(({ source }) => source).filter((file) => file.endsWith(".json"));
  const { found, wants } =
    (overrides.bare ?? own.at(-1)?.values.bare)
      ? nothingFound()
      : await survey(places, { user: jsonFiles(own), project: jsonFiles(project) });
  const { request, known, pending, held, skipped } = screen(project, own, { found, wants }, sources);
  for (const [declaration, want] of wants)
    if (pending.includes(want)) declaration.held = () => "It waits for your trust: run `snaffle trust`.";
  // Once a folder is trusted, the daemon holds back what its agents newly ask for, each on its own.
  const agents = join(places.workspace, ".snaffle/agents");
  if (existsSync(agents) && agents !== join(places.home, "agents")) {
    const asked = (await import("./agents.ts")).wantsOfAgents(places.workspace);
    request.wants.push(...asked);
    // A new grant covers them too, so they are shown with whatever else it is for.
    if (!known || pending.length > 0) pending.push(...weigh(places, { ...request, wants: asked }).pending);
  }
  const outfit = sources.outfit?.();
  if (outfit) await (await import("./declarations.ts")).addOutfit(found, outfit);
  const flags = await checked(overrides, () => "The settings given for this run");
  const layers = withBoundEndpoints([
    ...own,
    ...held,
    { source: "environment", values: await fromVariables(env), forThisRun: true },
    ...(outfit ? [{ source: outfit.source, values: outfit.settings, forThisRun: true }] : []),
    { source: "flags", values: withAbsolutePaths(flags, places.workspace, places), forThisRun: true },
  ]);
  const settings = mergeLayers(layers);
  // Nobody watches an agent, and others can write to it, so it runs unchecked only where its definition says so.
  if (outfit && !outfit.settings.permission && settings.permission === "yolo") settings.permission = "ask";
  return {
    settings,
    found: settings.bare ? nothingFound().found : found,
    layers,
    skipped,
    trusted: known && pending.length === 0,
    request,
    pending,
    warnings: [
      ...(pending.length > 0 ? [skippedWarning(pending, known)] : []),
      ...found.faults.map(({ message }) => `Skipped: ${message}`),
    ],
  };
}

/** What holds in a folder without a run's flags. */
export const loadStandingConfig = ({ places, env }: Pick<ConfigSources, "places" | "env">): Promise<Config> =>
  loadConfig({ places, env, trust: false, overrides: {} });
