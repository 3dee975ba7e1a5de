// Reads hooks and servers from files. A fault in one file or entry costs only that one.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { ifExists, messageOf, UsageError } from "../base/errors.ts";
import type { Declaration, EnabledPlugin, Found } from "../plugin/found.ts";
import type { Places } from "../plugin/services.ts";
import { type DeclaringFile, nothingFound, type Outfit, pluginPaths, pluginsFile, type Survey } from "./found.ts";
import { isTable, type Table } from "./layers.ts";
import { wantToRun } from "./programs.ts";
import { readTable } from "./sources.ts";
import { readStore } from "./store.ts";

/** An entry of plugins.json, whose key is the name of a folder in the home's `plugins/`. */
export interface Installed {
  name: string;
  enabled: boolean;
  /** The folder or the URL that it was copied from. */
  from?: string;
  /** It is a project's, and holds only there. */
  workspace?: string;
}

const WRAPPERS = ["mcpServers", "mcp_servers", "lspServers", "servers"];
const PLUGIN_PARTS = [
  ["hook", "hooks", "hooks/hooks.json"],
  ["mcp", "mcpServers", ".mcp.json"],
  ["lsp", "lspServers", ".lsp.json"],
] as const;

export const manifestFile = (root: string): string => join(root, ".claude-plugin/plugin.json");

export const isTurnedOff = ({ disabled, enabled }: Table): boolean => disabled === true || enabled === false;

/** The named servers in a file's content. A JSON file may lack the wrapper. */
export function serversIn(content: Table, file: string): [name: string, value: unknown][] {
  const wrapper = WRAPPERS.find((key) => key in content);
  const servers = wrapper ? (content[wrapper] ?? {}) : file.endsWith(".toml") ? {} : content;
  if (!isTable(servers)) throw new UsageError(`${file}: ${wrapper} must be an object with an entry for each server.`);
  return Object.entries(servers).filter(([name]) => !/^(\$|\/\/)/.test(name));
}

function hooksIn(content: Table, file: string): [event: string, value: unknown][] {
  const events = content.hooks ?? {};
  if (!isTable(events)) throw new UsageError(`${file}: hooks must be an object with a list for each event.`);
  return Object.entries(events).flatMap(([event, groups]) =>
    [groups].flat().flatMap((group) => {
      const { hooks = group, matcher } = isTable(group) ? group : {};
      return [hooks].flat().map((hook): [string, unknown] => [event, isTable(hook) ? { ...hook, matcher } : hook]);
    }),
  );
}

function declare(found: Found, file: DeclaringFile, content: Table): void {
  const { kind, source, plugin } = file;
  for (const [name, given] of (kind === "hook" ? hooksIn : serversIn)(content, source)) {
    if (!isTable(given)) {
      found.faults.push({ kind, source, message: `${source}: ${name} must be an object.` });
      continue;
    }
    // A hook gets the folder as a variable, which its shell quotes properly.
    const root = plugin && kind !== "hook" && JSON.stringify(plugin.root).slice(1, -1);
    const value = root ? JSON.parse(JSON.stringify(given).replaceAll("${CLAUDE_PLUGIN_ROOT}", () => root)) : given;
    const off = isTurnedOff(given);
    found.declarations.push({ ...file, name, value, held: () => (off ? `It is turned off in ${source}.` : undefined) });
  }
}

async function tolerating(found: Found, kind: Found["faults"][0]["kind"], source: string, work: () => unknown) {
  try {
    await work();
  } catch (error) {
    found.faults.push({ kind, source, message: messageOf(error) });
  }
}

/** Adds a plugin and what it declares, in its own files or in its manifest. */
export async function readPlugin(found: Found, name: string, root: string): Promise<void> {
  const plugin: EnabledPlugin = { name, root, manifest: (await readTable(manifestFile(root))) ?? {} };
  found.plugins.push(plugin);
  for (const [kind, part, usual] of PLUGIN_PARTS) {
    for (const given of [...pluginPaths(plugin, part, usual), ...[plugin.manifest[part]].flat().filter(isTable)]) {
      const source = isTable(given) ? manifestFile(root) : given;
      await tolerating(found, kind, source, async () => {
        const content = isTable(given) ? (part in given ? given : { [part]: given }) : await readTable(given);
        declare(found, { kind, source, scope: "plugin", plugin }, content ?? {});
      });
    }
  }
}

export async function addOutfit(found: Found, { plugins, servers, skills }: Outfit): Promise<void> {
  for (const { name, root } of plugins)
    if (!found.plugins.some((each) => each.root === root))
      await tolerating(found, "plugin", root, () => readPlugin(found, name, root));
  found.declarations.push(...servers);
  found.skills = skills;
}

export async function readAll(places: Places, files: DeclaringFile[]): Promise<Survey> {
  const { found, wants } = nothingFound();
  await tolerating(found, "plugin", pluginsFile(places), async () => {
    const enabled = [...readStore<Installed>(pluginsFile(places))].filter(
      ([, { enabled, workspace }]) => enabled && (workspace ? workspace === places.workspace : !places.skipsUserFiles),
    );
    // A project's plugin replaces the user's of the same name.
    enabled.sort(([, a], [, b]) => Number("workspace" in a) - Number("workspace" in b));
    for (const [name, folder] of new Map(enabled.map(([key, each]) => [each.name, join(places.home, "plugins", key)])))
      await tolerating(found, "plugin", folder, () => {
        if (ifExists(() => realpathSync(folder)) === folder) return readPlugin(found, name, folder);
        throw new UsageError(`The plugin ${folder} is missing, or is a link. Run: snaffle plugins remove ${name}`);
      });
  });
  const silenced = new Set<Declaration["scope"]>();
  for (const file of files) {
    await tolerating(found, file.kind, file.source, async () => {
      const content = (await readTable(file.source)) ?? {};
      if (content.disableAllHooks === true) silenced.add(file.scope);
      declare(found, file, content);
    });
  }
  for (const each of found.declarations) {
    // A project cannot turn off the user's hooks, which may be guards.
    if (each.kind === "hook" && (silenced.has("user") || silenced.has(each.scope)))
      each.held = () => "disableAllHooks is set.";
    if (each.held() || each.plugin) continue;
    const want = wantToRun(each, places);
    if (each.scope === "project") wants.set(each, want);
    each.held = () =>
      wantToRun(each, places).fingerprint === want.fingerprint
        ? undefined
        : `Its script has changed. Look at it, then run ${each.scope === "project" ? "/trust" : "/reload"}.`;
  }
  return { found, wants };
}
