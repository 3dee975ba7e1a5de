// A server's tools as the model's. Those that are not on its list are found with one tool and called with another.
import * as T from "../../base/json-schema.ts";
import { UserError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { unlessAborted } from "../../base/wait.ts";
import { isTable } from "../../config/layers.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { defineTool, type Tool } from "../../plugin/tool.ts";
import type { Entry } from "./catalogue.ts";
import type { Server } from "./server.ts";

export const toolOf = (api: PluginApi, server: Server, entry: Entry): Tool => ({
  name: entry.name,
  description: entry.description,
  input: entry.input,
  target: (args) =>
    Object.values(args as object)
      .filter((value) => typeof value === "string")
      .join(" "),
  effects: () => [{ kind: "external", name: entry.name, readOnly: entry.readOnly }],
  preview: (args) => ({ type: "text", text: JSON.stringify(args, null, 2) }),
  run: async (args, context) => (await import("./calls.ts")).callTool(api, server, entry, args as object, context),
});

export function searchTools(api: PluginApi, servers: Server[]): [search: Tool, call: Tool] {
  const summary = ({ name, prefix, catalogue }: Server) =>
    catalogue
      ? `${name} (${oneLine(catalogue.tools.map((tool) => tool.name.slice(prefix.length)).join(" "), 300)})`
      : name;
  const search = defineTool({
    name: "mcp_search",
    description: `Finds tools that are not listed here, and gives their schemas. The MCP servers: ${servers.map(summary).join("; ")}`,
    input: T.Object({ query: T.String({ description: "Keywords, a tool's name or a server's name" }) }),
    target: ({ query }) => query,
    effects: () => [],
    run: async ({ query }, { signal }) => (await import("./search.ts")).search(api, servers, query, signal),
  });
  const call = defineTool({
    name: "mcp_call",
    description: "Calls a tool that mcp_search has found.",
    input: T.Object({
      name: T.String(),
      arguments: T.Optional(T.Unsafe<object>({ type: "object", additionalProperties: true })),
    }),
    effects: () => [],
    // Only a call that `route` could not place gets here.
    run: ({ name }) =>
      Promise.reject(new UserError(`There is no MCP tool called "${oneLine(name, 64)}". Use mcp_search.`)),
  });
  return [search, call];
}

/** Gives the engine the real tool behind a call, so that rules, hooks and profiles judge that. */
export async function route(api: PluginApi, servers: Server[], called: string, given: object, signal: AbortSignal) {
  if (!called.startsWith("mcp_") || servers.length === 0) return;
  if (called === "mcp_search") return { tool: searchTools(api, servers)[0], args: given };
  const { name, arguments: inner } =
    called === "mcp_call" ? (given as Record<string, unknown>) : { name: called, arguments: given };
  const args = typeof inner === "string" ? parseJson(inner) : (inner ?? {});
  const server = servers.find(({ prefix }) => String(name).startsWith(prefix));
  if (server && isTable(args)) {
    const find = () => server.catalogue?.tools.find((entry) => entry.name === name);
    if (!find()) await unlessAborted(server.start(), signal);
    const entry = find();
    if (entry) return { tool: toolOf(api, server, entry), args };
    if (server.fault) throw new UserError(`MCP server ${server.name}: ${server.trouble()}`);
  }
  return called === "mcp_call" ? { tool: searchTools(api, servers)[1], args: given } : undefined;
}
