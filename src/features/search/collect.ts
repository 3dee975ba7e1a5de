// Gathers a search's results up to a cap, the same ones in the same order every time.
import { statSync } from "node:fs";
import { ifExists, UserError } from "../../base/errors.ts";
import { displayPath, realPath } from "../../base/files.ts";
import { moved } from "../../exec/pinned.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ToolContext } from "../../plugin/tool.ts";
import { type Found, ripgrep, TIME_LIMIT_MS } from "./ripgrep.ts";
import type { Scope } from "./scope.ts";

export const MOST_BYTES = 30_000;
/** This many results past the cap are still quicker to sort than to search for again. */
const SPARE_RESULTS = 2000;

export interface Search {
  scope: Scope;
  flags: string[];
  /** Left out, each result is only a path. Otherwise it is a line, and this words what follows the path. */
  describe?(rest: string): string;
  limit: number;
}

export interface Hit {
  /** As the model should write it. */
  name: string;
  detail: string;
}

/** ripgrep refused the arguments, most likely the pattern. */
export class Complaint extends UserError {}

export async function collect(
  api: PluginApi,
  search: Search,
  { effects, signal }: ToolContext,
): Promise<{ hits: Hit[]; note?: string }> {
  const { scope, flags, describe, limit } = search;
  const { root } = scope;
  if (!effects.some((effect) => "path" in effect && effect.path === root)) throw moved("The path");
  const stats = ifExists(() => statSync(root));
  if (!stats?.isFile() && !stats?.isDirectory())
    throw new UserError(`There is no file or folder ${nameOf(api, root)}.`);
  const { hits, show } = startPage(api, search, Math.min(MOST_BYTES, (await api.model()).facts.window));
  const run = (order: string[], take: (found: Found) => boolean) =>
    ripgrep(api, scope, { flags: [...flags, ...order], givesLines: Boolean(describe), take, signal });

  // All cores give results in any order, so they are sorted. Where they are too many for that,
  // one core searches in path order, and stops early because there are so many.
  const all: Found[] = [];
  let { by, complaint } = await run([], (found) => all.push(found) <= limit + SPARE_RESULTS);
  if (by === "enough" && stats.isDirectory()) ({ by, complaint } = await run(["--sort=path"], show));
  else if (!inPathOrder(all).every(show) && by === "finishing") by = "enough";
  if (complaint && hits.length === 0) throw new Complaint(complaint);
  const notes = {
    finishing: undefined,
    enough: `[Only the first ${hits.length} results. Narrow the search.]`,
    time: `[Stopped after ${TIME_LIMIT_MS / 1000} s, so there may be more. Narrow the path.]`,
  };
  return { hits, note: notes[by] };
}

const inPathOrder = (all: Found[]): Found[] =>
  all
    .map((found) => ({ found, key: found.path.replaceAll("/", "\0") }))
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ found }) => found);

/** `show` adds a result to the hits, and gives false once they are full. */
function startPage(api: PluginApi, { scope, describe, limit }: Search, room: number) {
  const hits: Hit[] = [];
  let last = { path: "", name: "" };

  /** The gate has judged the root. Any other file is shown only if it could be read unasked, and was reached by no link. */
  const mayShow = (path: string) => (path === scope.root || api.gate.mayRead(path)) && realPath(path) === path;

  function show({ path, rest }: Found): boolean {
    if (path !== last.path) {
      last = { path, name: mayShow(path) ? nameOf(api, path) : "" };
      room -= last.name.length;
    }
    if (!last.name) return true;
    const detail = describe?.(rest) ?? "";
    room -= Buffer.byteLength(detail) + 1;
    return hits.length < limit && room >= 0 && hits.push({ name: last.name, detail }) > 0;
  }
  return { hits, show };
}

function nameOf({ places }: PluginApi, path: string): string {
  const name = displayPath(path, places);
  return /[\0-\x1f]/.test(name) ? JSON.stringify(name) : name;
}
