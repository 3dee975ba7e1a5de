// Copies agents from a Gum Drops folder into the home, and says what could not come along.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { messageOf, UsageError, UserError } from "../base/errors.ts";
import { isWithin, locate, readText, realPath } from "../base/files.ts";
import { AGENT_FILE, foldersIn } from "../config/agents.ts";
import { readFolder, writeFolder } from "../config/copy.ts";
import { isTable, type Table } from "../config/layers.ts";
import type { Places } from "../plugin/services.ts";
import { PRESETS } from "../providers/presets.ts";
import { BUILDER } from "./builder.ts";
import { avatarProblem } from "./definition/avatar.ts";
import { faultText, parseAgent } from "./definition/parse.ts";
import { editSource, LineError, readSource } from "./definition/source.ts";
import { siteOf } from "./folders.ts";

export interface Imported {
  name: string;
  /** Left out where it was not imported. */
  folder?: string;
  notes: string[];
}

const OUR_PROVIDERS: Record<string, string> = {
  "openai-codex": "chatgpt",
  google: "gemini",
  xai: "grok",
  moonshotai: "kimi",
};

function modelFor(written: unknown, notes: string[]): unknown {
  const [, theirs, id] = /^([^/]+)\/(.+)/.exec(typeof written === "string" ? written : "") ?? [];
  if (!theirs) return written;
  const ours = Object.hasOwn(OUR_PROVIDERS, theirs) ? OUR_PROVIDERS[theirs]! : theirs;
  const known = Object.hasOwn(PRESETS, ours);
  if (!known) notes.push(`snaffle has no provider ${theirs}, so ${String(written)} gives way to your own model.`);
  else if (ours !== theirs) notes.push(`${String(written)} is ${ours}/${id} here.`);
  return known ? `${ours}/${id}` : undefined;
}

/** Installs the plugins that it names, without turning them on for other sessions. */
function pluginsFor(names: unknown[], root: string, { home }: Places, notes: string[]): unknown[] {
  return names.filter((name) => {
    const [from, to] = [root, home].map((each) => join(each, "plugins", basename(String(name)))) as [string, string];
    if (existsSync(to)) return true;
    if (!existsSync(from))
      return void notes.push(`The plugin ${String(name)} is not in ${dirname(from)}, and was left out.`);
    const files = readFolder(realPath(from));
    // Gum Drops ignored these, so the user has never agreed to run them.
    for (const file of files.keys())
      if (/^(hooks\/hooks\.json|plugin\.m?js|\.lsp\.json)$/.test(file) && files.delete(file))
        notes.push(`${file} of the plugin ${String(name)} was left out.`);
    writeFolder(to, files);
    return true;
  });
}

function convert(keys: Table, from: string, places: Places, notes: string[]): Table {
  const root = dirname(dirname(from));
  const own = locate(places.userHome + "/.gumdrops", places);
  const project = basename(root) === ".gumdrops" && root !== own ? dirname(root) : undefined;
  /** What lies in the folder comes along, and the rest stays where it is. */
  const moved = (path: unknown) => {
    if (typeof path !== "string" || /^[~/]/.test(path)) return path;
    const real = locate(path, { ...places, workspace: from });
    return isWithin(real, from) ? relative(from, real) || "." : real;
  };
  const each = (key: string, change: (items: unknown[]) => unknown) =>
    Array.isArray(keys[key]) ? change(keys[key]) : keys[key];
  if (keys.extensions)
    notes.push(`Its extensions are Pi's, and were left out: ${[keys.extensions].flat().join(", ")}.`);
  if (!keys.workspace && !project) notes.push("It works in the subfolder `workspace`, and not beside its AGENT.md.");
  if (keys.schedule) notes.push("Its schedules run here too. Stop Gum Drops, or they run twice.");
  return {
    workspace: moved(keys.workspace) ?? project,
    instructions: each("instructions", (paths) =>
      keys.workspace || project
        ? paths
        : paths.map((path) => (/^[~/]/.test(String(path)) ? path : join("..", String(path)))),
    ),
    model: modelFor(keys.model, notes) ?? null,
    delegation: isTable(keys.delegation)
      ? { ...keys.delegation, model: modelFor(keys.delegation.model, notes) }
      : keys.delegation,
    skills: each("skills", (paths) => paths.map(moved)),
    plugins: each("plugins", (names) => pluginsFor(names, project ? own : root, places, notes)),
    extensions: null,
  };
}

function importOne(from: string, places: Places): Imported {
  const name = basename(from);
  const notes: string[] = [];
  try {
    const site = siteOf(places.home, name);
    if (name === "gumdrops") throw new UserError(`The built-in ${BUILDER} takes its place.`);
    if (existsSync(site.folder)) throw new UserError(`${site.folder} exists already.`);
    const files = readFolder(from);
    const source = readText(join(from, AGENT_FILE))!;
    const changes = Object.entries(convert(readSource(source).keys, from, places, notes)).filter(
      ([, value]) => value !== undefined,
    );
    const texts = {
      [AGENT_FILE]: editSource(source, Object.fromEntries(changes)),
      "mcp.json": readText(join(from, "mcp.json")),
    };
    // AGENT.md comes last, so that the daemon never sees half an agent.
    files.delete(AGENT_FILE);
    writeFolder(site.folder, files.set(AGENT_FILE, { bytes: Buffer.from(texts[AGENT_FILE]), mode: 0o600 }));

    const avatar = readText(join(from, "avatar.svg"));
    const secrets = new Set(
      Object.values(texts)
        .join()
        .match(/(?<=secret:)\w+/g),
    );
    if (secrets.size > 0)
      notes.push(`Secrets are not copied. Give each to \`snaffle secret set\`: ${[...secrets].join(", ")}.`);
    notes.push(
      ...[(avatar && avatarProblem(avatar)) || []].flat(),
      ...parseAgent(site, texts, places).faults.map(faultText),
    );
    return { name, folder: site.folder, notes };
  } catch (error) {
    const where = error instanceof LineError ? `${join(from, AGENT_FILE)}:${error.line}: ` : "";
    return { name, notes: [where + messageOf(error)] };
  }
}

/** `given` is one agent's folder, a folder of them, a `.gumdrops` folder, or what holds that. */
export function importAgents(given: string, places: Places): Imported[] {
  if (existsSync(join(given, AGENT_FILE))) return [importOne(given, places)];
  const folder = [".gumdrops/agents", "agents", "."].map((each) => join(given, each)).find(existsSync);
  const agents = folder ? foldersIn(folder).filter((name) => existsSync(join(folder, name, AGENT_FILE))) : [];
  const old = folder
    ? readdirSync(folder).filter((name) => basename(folder) === "agents" && /\.ya?ml$/.test(name))
    : [];
  if (!folder || agents.length + old.length === 0)
    throw new UsageError(`${given} holds no agents. Name a .gumdrops folder.`);
  const shared = join(dirname(folder), "mcp.json");
  return [
    ...agents.map((name) => importOne(realPath(join(folder, name)), places)),
    ...old.map((name) => ({ name, notes: ["It is in the old format. Run `gumdrops migrate` first."] })),
    ...(existsSync(shared)
      ? [
          {
            name: shared,
            notes: [`For every session to have these servers, add them to ${join(places.home, "mcp.json")}.`],
          },
        ]
      : []),
  ];
}
