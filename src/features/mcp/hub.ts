// A session's servers, and what the model and the user are offered of them.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { attempt } from "../../base/attempt.ts";
import { head } from "../../base/text.ts";
import { type Declared, declaredServers } from "../../config/mcp.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import type { Disposer, Session } from "../../plugin/services.ts";
import { textTokens } from "../../plugin/tokens.ts";
import { prefixOf, safeName } from "./catalogue.ts";
import { learnCredentials } from "./credentials.ts";
import { createServer, type Server } from "./server.ts";
import { route, searchTools, toolOf } from "./tools.ts";

/** Tools past this are found by search. */
const MOST_LISTED_TOKENS = 10_000;
const FRESH_MS = 3_600_000;

export type Hub = ReturnType<typeof createHub>;

/** A sub-agent in its parent's folder uses its parent's servers. */
const shared = new WeakMap<Session, { servers: Server[] }>();

export function createHub(api: PluginApi) {
  const parent = api.parent?.api;
  const lender = parent?.places.workspace === api.places.workspace ? shared.get(parent.session) : undefined;
  const hub = { servers: [] as Server[], skipped: [] as [Declared, reason: string][], faults: [] as string[], look };
  let offered: Disposer[] = [];
  let turn: Turn | undefined;
  /** Catalogues that come together are offered together, so that they cost one cache miss. */
  let awaited = 0;
  let warmed = new WeakSet<Server>();
  let unsaid: string[] = [];

  const offerUnlessAwaiting = () => awaited === 0 && offer();

  function offer(): void {
    for (const dispose of offered) dispose();
    offered = [];
    const size = ({ catalogue }: Server) => textTokens(JSON.stringify(catalogue?.tools ?? []));
    let tokens = 0;
    const bySize = hub.servers.map((server) => ({ server, size: size(server) })).sort((a, b) => a.size - b.size);
    const listed = bySize.filter((each) => (tokens += each.size) <= MOST_LISTED_TOKENS).map(({ server }) => server);
    const unlisted = new Set<Server>();
    for (const server of hub.servers) {
      if (!server.catalogue) unlisted.add(server);
      for (const entry of server.catalogue?.tools ?? []) {
        if (listed.includes(server) && !entry.searchOnly) offered.push(api.tool(toolOf(api, server, entry)));
        else unlisted.add(server);
      }
      for (const prompt of server.catalogue?.prompts ?? [])
        offered.push(
          api.command({
            name: safeName(server.prefix + prompt.name, 128),
            description: head(prompt.description ?? `A prompt from ${server.name}`, 200),
            argument: prompt.arguments?.map(({ name, required }) => (required ? name : `[${name}]`)).join(" "),
            run: async (text, signal) => (await import("./calls.ts")).sendPrompt(api, server, prompt, text, signal),
          }),
        );
    }
    if (unlisted.size > 0) offered.push(...searchTools(api, [...unlisted]).map(api.tool));
    if (turn) turn.toolsChanged = true;
  }

  async function look(files: string[]): Promise<void> {
    if (lender) {
      hub.servers = lender.servers;
      for (const { declared } of hub.servers) learnCredentials(api, declared);
      return offer();
    }
    const { declared, faults } = await declaredServers(api, files);
    const chosen = new Map<string, Declared>();
    hub.skipped = [];
    for (const each of declared.reverse()) {
      const winner = chosen.get(prefixOf(each.name));
      const reason = winner ? `The one in ${winner.source} replaces it.` : each.held();
      if (reason) hub.skipped.push([each, reason]);
      else chosen.set(prefixOf(each.name), each);
    }
    const before = hub.servers;
    const identity = ({ name, scope, value }: Declared) => JSON.stringify([name, scope, value]);
    hub.servers = [...chosen.values()].reverse().map((each) => {
      learnCredentials(api, each);
      const same = before.find((server) => identity(server.declared) === identity(each));
      return same ? Object.assign(same, { declared: each }) : createServer(api, each, offerUnlessAwaiting);
    });
    await Promise.all(before.map((server) => hub.servers.includes(server) || server.stop()));
    unsaid = faults.filter((fault) => !hub.faults.includes(fault) || unsaid.includes(fault));
    hub.faults = faults;
    warmed = new WeakSet();
    offer();
  }

  /** Someone who is writing a server expects its new tools at once. */
  function isStale({ catalogue, declared: { value } }: Server): boolean {
    const changedAt = (word: unknown) => {
      const stats = attempt(() => statSync(resolve(api.places.workspace, String(word)), { throwIfNoEntry: false }));
      return stats?.isFile() ? stats.mtimeMs : 0;
    };
    const files = [value.command, value.args].flat();
    return !catalogue || Date.now() - catalogue.at > FRESH_MS || files.some((word) => changedAt(word) > catalogue.at);
  }

  api.on("duringStep", (current) => {
    turn = current;
    for (const fault of unsaid.splice(0)) api.note(`Skipped: ${fault}`, { level: "warning" });
    for (const server of hub.servers) {
      if (warmed.has(server)) continue;
      warmed.add(server);
      if (!isStale(server) || (lender && server.fault)) continue;
      awaited++;
      void server.start().then(() => {
        if (server.fault) api.note(`MCP server ${server.name}: ${server.trouble()}`, { level: "warning" });
        awaited--;
        offerUnlessAwaiting();
      });
    }
  });
  api.context({
    name: "instructions from MCP servers",
    text: () =>
      hub.servers
        .flatMap(({ name, catalogue }) =>
          catalogue?.instructions ? `The MCP server ${name} says of its tools:\n${catalogue.instructions}` : [],
        )
        .join("\n\n"),
  });
  api.on("routeCall", (name, args, signal) => route(api, hub.servers, name, args, signal));
  api.on("diagnose", async () => (await import("./status.ts")).findings(hub));
  if (!lender) api.on("onClose", async () => void (await Promise.all(hub.servers.map((server) => server.stop()))));
  shared.set(api.session, hub);
  return hub;
}
