// A host in this process, with the built-in plugins.
import { once } from "../base/once.ts";
import { openSession, type SessionClient } from "../client/session.ts";
import { createHost } from "../host/host.ts";
import type { Plugin, PluginApi } from "../plugin/plugin.ts";
import type { Connection, Params } from "../protocol/methods.ts";
import { BUILT_IN_PLUGINS } from "./plugins.ts";
import { holdHeap } from "./tuning.ts";

const tune = once(holdHeap);
const tuning: Plugin = { name: "tuning", setup: (api) => void api.on("duringStep", tune) };

/** Runs `work` against a host, and closes the host's sessions afterwards. */
export async function withHost<Value>(
  work: (connection: Connection) => Promise<Value>,
  plugins: Plugin[] = [],
): Promise<Value> {
  const host = createHost({ env: { ...process.env }, plugins: [tuning, ...BUILT_IN_PLUGINS, ...plugins] });
  try {
    return await work(host.connect());
  } finally {
    await host.close();
  }
}

/** Opens a session for a subcommand, which gets it both as a client does and as a plugin does. */
export function withSession<Value>(
  params: Params<"session.open">,
  work: (session: SessionClient, api: PluginApi) => Promise<Value>,
): Promise<Value> {
  let api: PluginApi;
  const subcommand: Plugin = { name: "snaffle", setup: (given) => void (api = given) };
  return withHost(async (connection) => work(await openSession(connection, params), api), [subcommand]);
}
