// One declared server: its catalogue, and a connection that is made when it is needed and again when it is lost.
import { messageOf, UserError } from "../../base/errors.ts";
import { bothEnds } from "../../base/text.ts";
import { unlessAborted } from "../../base/wait.ts";
import type { Declared } from "../../config/mcp.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { cacheOf, prefixOf } from "./catalogue.ts";
import type { Caller, Connection, Work } from "./connection.ts";

export type Server = ReturnType<typeof createServer>;

export function createServer(api: PluginApi, declared: Declared, onCatalogue: () => void) {
  const cache = cacheOf(api, declared);
  const closings = new Set<Promise<unknown>>();
  let live: { connection: Promise<Connection>; controller: AbortController } | undefined;
  let listing: Promise<unknown> = Promise.resolve();

  async function list(connection: Connection): Promise<void> {
    const catalogue = await connection.catalogue();
    const known = server.catalogue?.warnings ?? [];
    for (const warning of catalogue.warnings)
      if (!known.includes(warning)) api.note(`MCP server ${server.name}: ${warning}`, { level: "warning" });
    cache.write((server.catalogue = catalogue));
    server.fault = undefined;
    onCatalogue();
  }

  /** Ends the connection, if `which` is still the current one. */
  function drop(which: typeof live, fault?: unknown): void {
    if (!which || which !== live) return;
    live = undefined;
    server.fault = fault;
    which.controller.abort();
    const closing = which.connection.then((connection) => connection.close()).catch(() => {});
    closings.add(closing);
    void closing.then(() => closings.delete(closing));
  }

  function connected(): NonNullable<typeof live> {
    if (live) return live;
    const controller = new AbortController();
    let listsAgain = false;
    async function open(): Promise<Connection> {
      const { connect } = await import("./connection.ts");
      const held = server.declared.held();
      if (held) throw new UserError(held);
      const connection = await connect(api, server.declared, {
        signal: controller.signal,
        onLost: (fault) => drop(own, fault),
        onChanged() {
          if (listsAgain) return;
          listsAgain = true;
          const ready = listing.then(() => own.connection).finally(() => (listsAgain = false));
          listing = ready.then(list).catch(() => {});
        },
      });
      await unlessAborted(list(connection), controller.signal).catch(async (error: unknown) => {
        await connection.close();
        throw error;
      });
      return connection;
    }
    const own = (live = { connection: open(), controller });
    own.connection.catch((error: unknown) => drop(own, error));
    return own;
  }

  async function attempt<Value>(work: Work<Value>, caller: Caller, mayRetry: boolean): Promise<Value> {
    const own = connected();
    const connection = await unlessAborted(own.connection, caller.signal);
    try {
      const value = await connection.request(work, caller);
      // A call may change the list of tools, and the next step should have the new one.
      await unlessAborted(listing, caller.signal);
      return value;
    } catch (error) {
      if (caller.signal.aborted || connection.isRefusal(error)) throw error;
      drop(own, error);
      if (mayRetry && connection.isForgotten(error)) return attempt(work, caller, false);
      throw error;
    }
  }

  const words = (fault: unknown) => bothEnds(api.secrets.mask(messageOf(fault)), 800);
  const server = {
    name: declared.name,
    prefix: prefixOf(declared.name),
    declared,
    catalogue: cache.read(),
    /** Why the last connection failed or ended. */
    fault: undefined as unknown,
    trouble: (): string | undefined => (server.fault ? words(server.fault) : undefined),
    /** Resolves once it has connected or failed. */
    start: (): Promise<unknown> => connected().connection.catch(() => {}),
    /** Finds out whether it answers now. */
    async check(): Promise<void> {
      const own = live;
      await own?.connection.then(list).catch((error: unknown) => drop(own, error));
      await server.start();
    },
    use: <Value>(work: Work<Value>, caller: Caller): Promise<Value> =>
      attempt(work, caller, true).catch((error: unknown) => {
        throw new UserError(`MCP server ${declared.name}: ${words(error)}`);
      }),
    async stop(): Promise<void> {
      drop(live);
      await Promise.all(closings);
    },
  };
  return server;
}
