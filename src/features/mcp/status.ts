// How the servers are, for /mcp, `snaffle mcp` and `snaffle doctor`.
import { UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/nearest.ts";
import { count } from "../../base/text.ts";
import { unlessAborted } from "../../base/wait.ts";
import type { Declared } from "../../config/mcp.ts";
import type { Finding, PluginApi } from "../../plugin/plugin.ts";
import type { View } from "../../protocol/views.ts";
import type { Hub } from "./hub.ts";
import type { Server } from "./server.ts";

function rowOf({ name, scope, source }: Declared, state: string, detail: string, tools: string[] = []) {
  return { name, state, scope, source, detail, tools };
}

/** Asks each server now, so that none is called connected on old news. */
export async function statuses({ servers, skipped }: Hub) {
  await Promise.all(servers.map((server) => server.check()));
  const asked = servers.map(({ declared, catalogue, trouble }) => {
    const { tools = [], prompts = [], warnings = [] } = catalogue ?? {};
    const offers = [`${count(tools.length, "tool")}, ${count(prompts.length, "prompt")}.`, ...warnings].join(" ");
    const names = tools.map(({ name }) => name);
    return rowOf(declared, trouble() ? "failed" : "connected", trouble() ?? offers, names);
  });
  return [...asked, ...skipped.map(([declared, reason]) => rowOf(declared, "skipped", reason))];
}

export async function findings(hub: Hub): Promise<Finding[]> {
  return [
    ...(await statuses(hub)).map(({ name, state, source, detail }): Finding => ({
      area: "mcp",
      name,
      state: state === "connected" ? "ok" : state === "skipped" ? state : "broken",
      detail: `${detail} (${source})`,
    })),
    ...hub.faults.map((detail): Finding => ({ area: "mcp", name: "settings", state: "broken", detail })),
  ];
}

export function statusView(rows: Awaited<ReturnType<typeof statuses>>): View {
  if (rows.length === 0) return { type: "text", text: "No MCP servers yet. `snaffle mcp add` adds one." };
  return {
    type: "list",
    items: rows.map(({ name, state, source, detail }) => ({
      text: `${name}: ${state}. ${detail}`,
      detail: source,
      state: state === "connected" ? "done" : state === "failed" ? state : "open",
    })),
  };
}

export function serverCalled(hub: Hub | undefined, name: string): Server {
  const { servers = [], skipped = [] } = hub ?? {};
  const server = servers.find((each) => each.name === name);
  if (server) return server;
  const reason = skipped.find(([each]) => each.name === name)?.[1];
  throw new UsageError(reason ?? `There is no MCP server called "${name}".${didYouMean(name, servers)}`);
}

export async function runSlash(
  api: PluginApi,
  hub: Hub | undefined,
  argument: string,
  signal: AbortSignal,
): Promise<View[]> {
  const [, action, name = ""] = /^(restart|login) +(.+)$/.exec(argument.trim()) ?? [];
  if (!action && argument.trim()) throw new UsageError("Write: /mcp, /mcp restart NAME or /mcp login NAME");
  if (action === "restart") await serverCalled(hub, name).stop();
  if (action === "login") {
    async function show(page: string, over: AbortSignal): Promise<string | undefined> {
      api.note(`Sign in at ${page}`);
      const reason = "If it runs on another machine, paste the address of the page that it ends on.";
      const answer = await api.ask(
        { kind: "choice", title: "Waiting for your browser", reason, choices: [], freeText: true, secret: true },
        over,
      );
      return answer && (answer.text ?? "");
    }
    await (await import("./login.ts")).logIn(api, serverCalled(hub, name), show, signal);
  }
  const faults = (hub?.faults ?? []).map((text): View => ({ type: "text", text }));
  return [statusView(hub ? await unlessAborted(statuses(hub), signal) : []), ...faults];
}
