// Gathers a search's results up to a cap, the same ones in the same order every time.
import { statSync } from "node:fs";
import { relative } from "node:path";
import { ifExists, UserError } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/files.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ToolContext } from "../../plugin/tool.ts";
import { ripgrep, TIME_LIMIT_MS } from "./ripgrep.ts";
import type { Scope } from "./scope.ts";

export const MOST_BYTES = 30_000;

export interface Search {
  scope: Scope;
  flags: string[];
  /** Left out, each record is only a path. Otherwise it is a line, and this words what follows the path. */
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
  const { root } = search.scope;
  if (!effects.some((effect) => "path" in effect && effect.path === root))
    throw new UserError("The path leads somewhere else than when the call was permitted.");
  const stats = ifExists(() => statSync(root));
  if (!stats?.isFile() && !stats?.isDirectory())
    throw new UserError(`There is no file or folder ${nameOf(api, root)}.`);

  // All cores give results in any order. That is fine while all of them fit. Past the cap, one core in path order
  // decides which are shown, and it stops early because there are so many.
  let { hits, by } = await gather(api, search, [], signal);
  if (by === "enough" && stats.isDirectory()) ({ hits, by } = await gather(api, search, ["--sort=path"], signal));
  const key = (hit: Hit) => hit.name.replaceAll("/", "\0");
  hits.sort((a, b) => (key(a) < key(b) ? -1 : Number(key(a) > key(b))));
  const notes = {
    finishing: undefined,
    enough: `[Only the first ${hits.length} results. Narrow the search.]`,
    time: `[Stopped after ${TIME_LIMIT_MS / 1000} s, so there may be more. Narrow the path.]`,
  };
  return { hits, note: notes[by] };
}

async function gather(api: PluginApi, { scope, flags, describe, limit }: Search, order: string[], signal: AbortSignal) {
  let room = Math.min(MOST_BYTES, (await api.model()).facts.window);
  const hits: Hit[] = [];
  let last = { path: "", name: "" };

  /** The gate has judged the root. Any other file is shown only if it could be read unasked, and was reached by no link. */
  const mayShow = (path: string) =>
    isWithin(path, scope.root) &&
    scope.covers(path) &&
    (path === scope.root || api.gate.mayRead(path)) &&
    realPath(path) === path;

  function take(record: string): boolean {
    // A binary file that was named outright gets a sentence in place of its lines.
    const [path = "", ...rest] = record.split(record.includes("\0") ? "\0" : /: (?=binary file matches \(found)/);
    if (describe && rest.length === 0) return true;
    if (path !== last.path) {
      last = { path, name: mayShow(path) ? nameOf(api, path) : "" };
      room -= last.name.length;
    }
    if (!last.name) return true;
    const detail = describe?.(rest.join("\0")) ?? "";
    room -= Buffer.byteLength(detail) + 1;
    return hits.length < limit && room >= 0 && hits.push({ name: last.name, detail }) > 0;
  }

  const separator = describe ? "\n" : "\0";
  const { by, complaint } = await ripgrep(api, scope, { flags: [...flags, ...order], separator, take, signal });
  if (complaint && hits.length === 0) throw new Complaint(complaint);
  return { hits, by };
}

function nameOf({ places }: PluginApi, path: string): string {
  const name = isWithin(path, places.workspace) ? relative(places.workspace, path) || "." : path;
  return /[\0-\x1f]/.test(name) ? JSON.stringify(name) : name;
}
