// Puts the enabled modules and lamps into a session. Whatever one of them throws is reported, and the session goes on.
import { statSync } from "node:fs";
import { Module } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, UserError } from "../../base/errors.ts";
import { readAll } from "../../config/declarations.ts";
import { isTable, type Table } from "../../config/layers.ts";
import type { EnabledPlugin } from "../../plugin/found.ts";
import type { Panel } from "../../plugin/panel.ts";
import type { Finding, Plugin, PluginApi, Route } from "../../plugin/plugin.ts";
import type { Places } from "../../plugin/services.ts";
import { lampTools, readLamp } from "./lamp.ts";
import { lend } from "./lend.ts";
import { type Schema, settingsFor } from "./settings.ts";

interface UserModule {
  /** A JSON Schema for its table under `plugins` in the settings. */
  settings?: Schema;
  setup?(api: PluginApi, settings: Table): unknown;
  routes?: Route[];
  panel?: Panel;
}

export const moduleIn = (root: string): string | undefined =>
  ["plugin.mjs", "plugin.js"].map((name) => join(root, name)).find((file) => statSync(file, { throwIfNoEntry: false }));

export async function importModule(root: string): Promise<UserModule | undefined> {
  const file = moduleIn(root);
  if (!file) return undefined;
  // The bundle's chunks are cached scripts, in which Node allows no `import()`. A module that Node compiles may use it.
  const bridge = new Module(file) as Module & { _compile(code: string, file: string): void };
  bridge._compile("module.exports = (url) => import(url);", `${file}.cjs`);
  const { default: given } = await bridge.exports(`${pathToFileURL(file)}?${statSync(file).ctimeMs}`);
  if (isTable(given) && (given.setup || given.routes || given.panel)) return given;
  throw new UserError(`${file} must say: export default { setup(api) { ... } }`);
}

async function start(api: PluginApi, plugin: EnabledPlugin): Promise<void> {
  const lamp = await readLamp(plugin.root, plugin.name);
  for (const tool of lamp ? lampTools(api, plugin, lamp) : []) api.tool(tool);
  const module = await importModule(plugin.root);
  await module?.setup?.(
    api,
    await settingsFor(module, plugin.name, api.secrets.resolve, api.settings.plugins?.[plugin.name]),
  );
}

/** Gives the function that takes them all out again. */
export async function loadPlugins(api: PluginApi): Promise<() => Promise<void>> {
  const faults = new Map<string, Finding>();
  const untold = new Set<string>();
  const unloaders: (() => unknown)[] = [];
  /** The log cannot be written while a session is being set up, so faults wait for the next step. */
  function tell(): void {
    for (const text of untold) if (untold.delete(text)) api.note(text, { level: "warning" });
  }
  for (const plugin of api.found.plugins) {
    const { name } = plugin;
    function record(words: string): void {
      const detail = `The plugin ${name} ${words}`;
      if (!faults.has(detail)) untold.add(detail);
      faults.set(detail, { area: "plugins", name, state: "broken", detail });
    }
    const { lent, unload } = lend(api, name, (error) => record(`failed: ${messageOf(error)}`));
    unloaders.push(unload);
    await start(lent, plugin).catch((error: unknown) => (record(`did not start: ${messageOf(error)}`), unload()));
  }
  unloaders.push(
    api.on("beforeStep", tell),
    api.on("afterTurn", tell),
    api.on("diagnose", () => [...faults.values()]),
  );
  return async () => {
    for (const unload of unloaders) await unload();
  };
}

/** The routes of the user's own modules, for the daemon. One that does not load is reported by each session. */
export async function routesOfPlugins(places: Places): Promise<Plugin> {
  const { plugins } = (await readAll(places, [])).found;
  const modules = await Promise.all(plugins.map(({ root }) => importModule(root).catch(() => undefined)));
  const routes = modules.flatMap((module) => module?.routes ?? []).filter((route) => route?.method && route.path);
  return { name: "routes", setup() {}, routes };
}
