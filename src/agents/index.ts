// The agents' place in the daemon. What reads definitions is loaded only once there is one to read.
import { messageOf } from "../base/errors.ts";
import { once } from "../base/once.ts";
import type { Residence, Resident } from "../host/resident.ts";
import { lineOf } from "../plugin/plugin.ts";
import { AGENT_METHODS } from "../protocol/groups/agents.ts";
import { definingFolders, sitesIn, watchSites } from "./folders.ts";
import type { openHousehold } from "./household.ts";
import { lazyHandlers } from "./lazy.ts";
import { openLedger } from "./runs/ledger.ts";
import { createRuns } from "./runs/runs.ts";
import { createSessions } from "./runs/sessions.ts";
import type { Agents } from "./service.ts";

export function agentsResident(residence: Residence): Resident & Agents {
  const { home, log } = residence;
  const listeners = new Set<() => void>();
  const ledger = openLedger(home);
  const sessions = createSessions(residence, ledger, async (id) => (await household()).registry.runnable(id));
  const runs = createRuns(residence, ledger, sessions);
  const changed = () => listeners.forEach((listener) => listener());
  let loaded: ReturnType<typeof openHousehold> | undefined;
  const household = once(async () => {
    const quarters = { ...residence, ledger, sessions, runs, changed };
    return (loaded = (await import("./household.ts")).openHousehold(quarters));
  });
  const list = async () => (loaded || sitesIn(home).length > 0 ? (await household()).registry.listGently() : []);
  const complain = (error: unknown) => log("error", `Agents: ${messageOf(error)}`);
  let stopWatching: (() => void) | undefined;

  function agentOf(session: string): string | undefined {
    const to = runs.conversationOf(session);
    return to && "agent" in to ? to.agent : undefined;
  }

  return {
    runs,
    list,
    find: async (name) => (await household()).registry.find(name),
    setKeys: async (id, change) => (await household()).setKeys(id, change),
    overBudget: (id) => loaded?.registry.overBudget(id),
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    methods: () => lazyHandlers(AGENT_METHODS, async () => (await household()).methods),
    async personaOf(session) {
      const id = agentOf(session);
      return id ? (await household()).personaOf(id, session) : undefined;
    },
    guardedFrom: (session) => (runs.conversationOf(session) ? definingFolders(home) : []),
    plugins: [
      {
        name: "agent",
        async setup(api) {
          if (agentOf(lineOf(api)[0]!.session.id)) (await household()).inhabit(api);
        },
      },
    ],
    start() {
      stopWatching = watchSites(home, () => void list().catch(complain));
      runs.resume();
    },
    stop() {
      stopWatching?.();
      return runs.suspend();
    },
  };
}
