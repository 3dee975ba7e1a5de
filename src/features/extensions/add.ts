// Adds plugins from a folder, a git URL or a marketplace file. They arrive turned off.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf, UsageError, UserError } from "../../base/errors.ts";
import { locate } from "../../base/files.ts";
import { didYouMean } from "../../base/nearest.ts";
import { download, isGitUrl, publicUrl, readFolder, withScratch } from "../../config/copy.ts";
import { manifestFile } from "../../config/declarations.ts";
import { isTable, type Table, valueAt } from "../../config/layers.ts";
import { readTable } from "../../config/sources.ts";
import type { Env, Places } from "../../plugin/services.ts";
import { homeOf, isPluginName, place } from "./shelf.ts";

/** A marketplace's entry may say where a plugin's parts are, in place of its manifest. */
const PARTS = ["skills", "commands", "agents", "hooks", "mcpServers", "lspServers"];

/** `names` picks from a marketplace. Without any, those that lie in the marketplace itself are added. Gives whether all went well. */
export function addPlugins(places: Places, env: Env, given: string, names: string[], say: (line: string) => void) {
  return withScratch(places, async (scratch): Promise<boolean> => {
    const [url = "", ref] = given.split("#");
    const path = isGitUrl(url)
      ? await download(scratch, env, url, ref)
      : locate(given, { ...places, workspace: process.cwd() });
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new UsageError(`${given} is not a folder, a marketplace file or a git URL.`);
    const root = stats.isFile() ? dirname(path).replace(/\/\.claude-plugin$/, "") : path;
    const file = stats.isFile() ? path : join(root, ".claude-plugin/marketplace.json");
    const from = isGitUrl(url) ? publicUrl(given) : root;

    async function addOne(name: unknown, folder: string, bounds: string, entry: Table = {}): Promise<void> {
      if (!isPluginName(name))
        throw new UserError(`${JSON.stringify(name)} is no name for a plugin: use letters, digits, . _ and -.`);
      if (existsSync(homeOf(places, name)))
        throw new UserError(`${name} is there already. To replace it, first run: snaffle plugins remove ${name}`);
      const files = readFolder(folder, bounds);
      const parts = Object.fromEntries(Object.entries(entry).filter(([key]) => PARTS.includes(key)));
      if (Object.keys(parts).length > 0) {
        const manifest = JSON.stringify({ name, ...parts, ...(await readTable(manifestFile(folder))) });
        files.set(manifestFile("."), { bytes: Buffer.from(manifest), mode: 0o600 });
      }
      await place(places, name, { name, from, enabled: false }, files);
      say(`Added ${name}. It is off until you run: snaffle plugins enable ${name}`);
    }

    const market = await readTable(file);
    if (!market && !stats.isFile()) {
      const manifest = (await readTable(manifestFile(root))) ?? (await readTable(join(root, "lamp.json")));
      await addOne(names[0] ?? manifest?.name ?? basename(isGitUrl(url) ? url : root, ".git"), root, root);
      return true;
    }
    if (!Array.isArray(market?.plugins))
      throw new UsageError(`${given} is not a marketplace: it has no list of plugins.`);
    const entries = new Map(market.plugins.filter(isTable).map((entry) => [String(entry.name), entry]));
    const isHere = (name: string) => typeof entries.get(name)!.source === "string";

    async function addEntry(name: string): Promise<void> {
      const entry = entries.get(name);
      if (!entry) throw new UserError(`The marketplace has no such plugin.${didYouMean(name, entries.keys())}`);
      const { source } = entry;
      if (typeof source === "string") {
        const base = source.startsWith(".") ? "" : String(valueAt(market, ["metadata", "pluginRoot"]) ?? "");
        return addOne(name, resolve(root, base, source), root, entry);
      }
      const {
        repo,
        url: where = repo,
        sha,
        ref: branch = sha,
        path: below = "",
      } = (source ?? {}) as Record<string, string>;
      const remote = /^[\w.-]+\/[\w.-]+$/.test(where ?? "") ? `https://github.com/${where}` : String(where);
      // A stranger's file must not name a repository on this machine.
      if (!/^(https|ssh):|^\w+@/.test(remote))
        throw new UserError("Its source is not a git repository over https or ssh.");
      const checkout = await download(scratch, env, remote, sha ?? branch);
      return addOne(name, resolve(checkout, below), checkout, entry);
    }

    let failures = 0;
    for (const name of names.length > 0 ? names : [...entries.keys()].filter(isHere))
      await addEntry(name).catch((error: unknown) => (failures++, say(`Not added: ${name}: ${messageOf(error)}`)));
    const elsewhere = names.length > 0 ? [] : [...entries.keys()].filter((name) => !isHere(name));
    if (elsewhere.length > 0)
      say(`These lie in other repositories. To add one, name it after the source: ${elsewhere.join(", ")}`);
    return failures === 0;
  });
}
