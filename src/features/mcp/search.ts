import { firstFew, oneLine } from "../../base/text.ts";
import { unlessAborted } from "../../base/wait.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Entry } from "./catalogue.ts";
import type { Server } from "./server.ts";
import { toolOf } from "./tools.ts";

const MOST_IN_FULL = 5;
const MOST_NAMED = 100;

/** Words without their plural endings. */
const wordsOf = (text: string) =>
  new Set(
    text
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z\d]+|[^\0-\x7f]/g)
      ?.map((word) => word.replace(/e?s$|e$/, "")),
  );

/** The best first. A rare word counts for more than a common one, and one in the name for more than one in the description. */
function ranked(entries: Entry[], query: string): Entry[] {
  const scored = entries.map((entry) => ({
    entry,
    name: wordsOf(entry.name),
    text: wordsOf(entry.description),
    score: query.split(/[\s,]+/).some((word) => word === entry.name || word === entry.original) ? 100 : 0,
  }));
  for (const word of wordsOf(query)) {
    const having = scored.filter(({ name, text }) => name.has(word) || text.has(word));
    for (const each of having)
      each.score += Math.log(1 + entries.length / having.length) * (each.name.has(word) ? 3 : 1);
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}

export async function search(api: PluginApi, servers: Server[], query: string, signal: AbortSignal): Promise<string> {
  await unlessAborted(Promise.all(servers.map((server) => server.catalogue ?? server.fault ?? server.start())), signal);
  const entries = servers.flatMap(
    (server) => server.catalogue?.tools.filter((entry) => !api.isHidden(toolOf(api, server, entry))) ?? [],
  );
  const found = ranked(entries, query);
  const others = found.length > 0 ? found.slice(MOST_IN_FULL) : entries;
  const names = others.map(({ name }) => name);
  return [
    ...found
      .slice(0, MOST_IN_FULL)
      .map(({ name, description, input }) => `${name}: ${description}\n${JSON.stringify(input)}`),
    found.length === 0 && `No tool matches "${oneLine(query)}".`,
    names.length > 0 && `Search by name for the schema of: ${firstFew(names, MOST_NAMED).join(", ")}`,
    ...servers.map((server) => server.trouble() && `${server.name} is not available: ${server.trouble()}`),
  ]
    .filter(Boolean)
    .join("\n\n");
}
