// The plugins that there are, and turning them on and off. What runs is always a folder in the home, where the agent cannot write.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ifExists, messageOf, UsageError, UserError } from "../../base/errors.ts";
import { digest } from "../../base/ids.ts";
import { didYouMean } from "../../base/nearest.ts";
import { type Files, readFolder, withScratch, writeFolder } from "../../config/copy.ts";
import type { Installed } from "../../config/declarations.ts";
import { pluginsFile } from "../../config/found.ts";
import { makePrivateFolder } from "../../config/places.ts";
import { changeStore, readStore } from "../../config/store.ts";
import type { Places } from "../../plugin/services.ts";
import type { View } from "../../protocol/views.ts";
import { inspect, powersOf } from "./inspect.ts";

interface Shelved extends Installed {
  /** The name of its folder in the home. */
  key: string;
  /** Where people edit it. */
  folder: string;
}

export const isPluginName = (name: unknown): name is string =>
  typeof name === "string" && /^\w[\w.-]{0,63}$/.test(name);
export const homeOf = ({ home }: Places, key: string): string => join(home, "plugins", key);

/** The user's plugins, then the project's. */
function shelved(places: Places): Shelved[] {
  const { workspace, home } = places;
  const stored = readStore<Installed>(pluginsFile(places));
  const drafts = join(workspace, ".snaffle/plugins");
  const namesIn = (folder: string) =>
    (ifExists(() => readdirSync(folder)) ?? []).filter(
      (name) => isPluginName(name) && existsSync(`${folder}/${name}/`),
    );
  const namesFor = (folder: string, scope?: string) => [
    ...new Set([
      ...namesIn(folder),
      ...[...stored.values()].flatMap((each) => (each.workspace === scope ? each.name : [])),
    ]),
  ];
  const entry = (name: string, key: string, folder: string) => ({
    name,
    enabled: false,
    ...stored.get(key),
    key,
    folder,
  });
  return [
    ...(places.skipsUserFiles ? [] : namesFor(join(home, "plugins"))).map((name) =>
      entry(name, name, homeOf(places, name)),
    ),
    ...(drafts === join(home, "plugins") ? [] : namesFor(drafts, workspace)).map((name) => ({
      ...entry(name, `${name}@${digest(workspace).slice(0, 16)}`, join(drafts, name)),
      workspace,
    })),
  ];
}

function find(places: Places, name: string): Shelved {
  const all = shelved(places);
  const found = all.findLast((each) => each.name === name);
  if (found) return found;
  const hint = didYouMean(name, all) || " `snaffle plugins list` shows them.";
  throw new UsageError(`There is no plugin called ${name}.${hint}`);
}

export async function listPlugins(places: Places) {
  return Promise.all(
    shelved(places).map(async (plugin) => {
      const { name, key, folder, enabled, from, workspace } = plugin;
      const row = { name, scope: workspace ? "project" : "user", enabled, folder, from, holds: "", changed: false };
      try {
        const files = readFolder(folder);
        row.changed = enabled && !!workspace && !isDeepStrictEqual(files, readFolder(homeOf(places, key)));
        return { ...row, holds: (await inspect(places, name, folder)).holds, fault: undefined };
      } catch (error) {
        return { ...row, fault: messageOf(error) };
      }
    }),
  );
}

export const pluginsView = (rows: Awaited<ReturnType<typeof listPlugins>>): View =>
  rows.length === 0
    ? { type: "text", text: "There are no plugins. Add one: snaffle plugins add FOLDER_OR_GIT_URL" }
    : {
        type: "table",
        columns: ["NAME", "STATE", "SCOPE", "HOLDS"],
        rows: rows.map(({ name, enabled, changed, scope, holds, fault }) => [
          name,
          changed ? "on, changed since" : enabled ? "on" : "off",
          scope,
          fault ?? holds,
        ]),
      };

/** Puts files in the home once they have been found fit and `agrees` has seen what they may do. */
export function place(
  places: Places,
  key: string,
  entry: Installed,
  files: Files,
  agrees?: Agrees,
): Promise<View | undefined> {
  return withScratch(places, async (scratch) => {
    const staged = join(scratch, "new");
    writeFolder(staged, files);
    const view = await powersOf(places, entry.name, staged).catch((error: unknown) => {
      throw new UserError(messageOf(error).replaceAll(staged, entry.name));
    });
    if (agrees && !(await agrees(view))) return undefined;
    await changeStore<Installed, void>(pluginsFile(places), (stored) => {
      makePrivateFolder(join(places.home, "plugins"));
      ifExists(() => renameSync(homeOf(places, key), join(scratch, "old")));
      renameSync(staged, homeOf(places, key));
      stored.set(key, entry);
    });
    return view;
  });
}

type Agrees = (powers: View) => Promise<boolean>;

const setEnabled = (places: Places, { key, name, from, workspace }: Shelved, enabled: boolean) =>
  changeStore(pluginsFile(places), (stored) => stored.set(key, { name, from, workspace, enabled }));

/** Gives what the plugin may now do. A project's is copied as it stands, so later edits wait to be enabled again. */
export async function enablePlugin(places: Places, name: string, agrees?: Agrees): Promise<View | undefined> {
  const plugin = find(places, name);
  const { key, folder, workspace } = plugin;
  // This also refuses links, which may lead to where the agent can write.
  const files = readFolder(folder);
  if (workspace) return place(places, key, { name, workspace, enabled: true }, files, agrees);
  const view = await powersOf(places, name, folder);
  if (agrees && !(await agrees(view))) return undefined;
  await setEnabled(places, plugin, true);
  return view;
}

export async function disablePlugin(places: Places, name: string): Promise<string> {
  find(places, name);
  for (const plugin of shelved(places)) if (plugin.name === name) await setEnabled(places, plugin, false);
  return `${name} is off.`;
}

export async function removePlugin(places: Places, name: string): Promise<string> {
  const { key, workspace, folder } = find(places, name);
  await changeStore(pluginsFile(places), (stored) => stored.delete(key));
  rmSync(homeOf(places, key), { recursive: true, force: true });
  return workspace ? `${name} is off. The project's ${folder} is yours to delete.` : `Removed ${name}.`;
}
