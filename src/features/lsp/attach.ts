// Adds the tool and the hooks to a session that has a server. The client itself loads on first use.
import * as T from "../../base/json-schema.ts";
import { locate } from "../../base/files.ts";
import { once } from "../../base/once.ts";
import { Choice } from "../../base/schema.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Session } from "../../plugin/services.ts";
import { findingFor, groundOf } from "./command.ts";
import { readServers } from "./config.ts";
import { watchEdits } from "./edits.ts";
import { createPool, type Pool } from "./pool.ts";

const QueryArgs = T.Object({
  op: Choice(["symbols", "definition", "references", "implementation", "hover"]),
  file_path: T.String(),
  symbol: T.Optional(T.String()),
  line: T.Optional(T.Integer()),
});
export type QueryArgs = T.Static<typeof QueryArgs>;

const querying = once(() => import("./query.ts"));
/** Sub-agents in the same folder use their parent's servers. */
const pools = new WeakMap<Session, Pool>();

export async function attach(api: PluginApi): Promise<() => Promise<void>> {
  const { specs, faults } = await readServers(api.places, api.found);
  const parent = api.parent?.api;
  if (!parent) for (const { detail } of faults) api.note(detail!, { level: "warning" });
  const usable = specs.filter((spec) => !spec.held());
  const shared = parent?.places.workspace === api.places.workspace ? pools.get(parent.session) : undefined;
  const pool = shared ?? createPool(api, usable);
  pools.set(api.session, pool);

  const disposers = [api.on("diagnose", () => [...specs.map((spec) => findingFor(spec, groundOf(api))), ...faults])];
  if (usable.length > 0) {
    const endings = [...new Set(usable.flatMap(({ languages }) => Object.keys(languages)))].join(" ");
    const tool = api.tool({
      name: "lsp",
      description: `Ask the language server (${endings}) about a symbol, named as it is written in the file; a rough line picks among several. symbols outlines the file or, given a symbol, searches the project.`,
      input: QueryArgs,
      repeatable: true,
      target: ({ op, symbol, file_path }) => `${op} ${symbol ? `${symbol} in ` : ""}${file_path}`,
      effects: ({ file_path }) => [{ kind: "read", path: locate(file_path, api.places) }],
      run: async (args, { signal }) => (await querying()).query(api, pool, args, signal),
    });
    disposers.push(tool, ...watchEdits(api, pool));
  }
  return async () => {
    for (const dispose of disposers) dispose();
    if (!shared) await pool.close();
  };
}
