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
import type { Finding, Hooks, Plugin, PluginApi, Route } from "../../plugin/plugin.ts";
import type { Disposer, Places } from "../../plugin/services.ts";
import { lampTools, readLamp } from "./lamp.ts";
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

/** Gives `work`'s result, or `recover`'s where it throws. What is synchronous stays so. */
function caught<Value>(work: () => Value, recover: (error: unknown) => unknown): Value {
  try {
    const value = work();
    return (value instanceof Promise ? value.catch(recover) : value) as Value;
  } catch (error) {
    return recover(error) as Value;
  }
}

/** The interface as one plugin gets it: with its state set apart, its faults caught, and all that it registers noted. */
function lend(api: PluginApi, name: string, report: (error: unknown) => void) {
  const disposers: Disposer[] = [];
  const closers: Hooks["onClose"][] = [];
  const noted = (dispose: Disposer) => (disposers.push(dispose), dispose);

  function guarded(event: keyof Hooks, hook: (...args: unknown[]) => unknown) {
    if (event === "aroundTool")
      return async (call: unknown, next: () => Promise<unknown>, turn: unknown) => {
        let running: Promise<unknown> | undefined;
        const once = () => (running ??= next());
        // A fault of the tool itself comes out of `once` again, and is not the plugin's.
        const result = await caught(
          () => hook(call, once, turn),
          (error) => once().then((own) => (report(error), own)),
        );
        return isTable(result) && "content" in result ? result : once();
      };
    return (...args: unknown[]) =>
      caught(
        () => hook(...args),
        (error) => {
          if (event === "onInput" && (error as { refuse?: boolean })?.refuse) throw new UserError(messageOf(error));
          report(error);
          // It may have been a guard.
          if (event === "authorize") return { decision: "ask", reason: `The plugin ${name} failed to check it.` };
        },
      );
  }

  const own: Partial<PluginApi> = {
    tool(tool) {
      // A provider would refuse every request that held such a tool.
      if (!/^[\w-]{1,64}$/.test(tool.name ?? "") || (tool.input as Table)?.type !== "object" || !tool.effects)
        throw new UserError(`Its tool ${tool.name} needs a plain name, an input of type "object", and effects.`);
      return noted(api.tool({ ...tool, offeredTo: (model) => caught(() => tool.offeredTo?.(model) ?? true, report) }));
    },
    command: (command) => noted(api.command(command)),
    provider: (provider) => noted(api.provider(provider)),
    context: (source) => noted(api.context({ name: source.name, text: () => caught(() => source.text(), report) })),
    on(event, hook) {
      const safe = guarded(event, hook as () => unknown) as typeof hook;
      if (event === "onClose") closers.push(safe as Hooks["onClose"]);
      return noted(api.on(event, safe));
    },
    state(initial, step) {
      const folded = api.session.fold(initial, (state, event) => {
        if (event.type === "plugin.recorded" && event.plugin === `plugins.${name}`)
          caught(() => step(state, event.data as Parameters<typeof step>[1], event), report);
      });
      noted(folded.dispose);
      const record = (data: unknown) =>
        void api.session.append({ type: "plugin.recorded", plugin: `plugins.${name}`, data });
      return Object.assign(folded, { record });
    },
  };
  async function unload(): Promise<void> {
    for (const close of closers.splice(0)) await close();
    for (const dispose of disposers.splice(0)) dispose();
  }
  return { lent: Object.assign(Object.create(api) as PluginApi, own), unload };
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
