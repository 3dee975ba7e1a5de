// What the Review, Workspace and Insight panes ask of the daemon. Each part loads on first use.
import { once } from "../../../base/once.ts";
import { pluginApi } from "../../../host/plugin-api.ts";
import type { Handlers, Residence, Resident } from "../../../host/resident.ts";
import { ProtocolError } from "../../../protocol/errors.ts";
import type { WORKSPACE_METHODS } from "../../../protocol/groups/workspace.ts";
import { mapStrings } from "../../../session/events.ts";
import type { Terminals } from "./terminals.ts";

const reviewing = () => import("../../../features/undo/revert/review.ts");
const files = () => import("./files.ts");
const insight = () => import("./insight.ts");

export function workspaceResident(residence: Residence): Resident {
  const lookOn = async (session: string) => (await import("./onlooker.ts")).lookOn(residence, session);
  let started: Terminals | undefined;
  const terminals = once(async () => (started = (await import("./terminals.ts")).createTerminals()));

  const handlers: Handlers<keyof typeof WORKSPACE_METHODS> = {
    async "review.get"({ session, turn }) {
      const [onlooker, { review }] = await Promise.all([lookOn(session), reviewing()]);
      return mapStrings(await review(onlooker, [...onlooker.session().events()], turn), onlooker.secrets.mask);
    },
    async "review.set"({ session, turn, hunk, state }) {
      const [agent, { setHunk }] = await Promise.all([residence.host.pool.find(session), reviewing()]);
      // A change made while its command runs would be taken for the agent's own.
      if (agent.status().running) throw new ProtocolError("busy", "The agent is working. Wait for it, or stop it.");
      await setHunk(pluginApi("undo", agent), turn, hunk, state);
      return null;
    },
    "files.list": async ({ session, path, limit }) => (await files()).list(await lookOn(session), path, limit),
    "files.find": async ({ session, query }) => (await files()).find(await lookOn(session), query),
    "files.read": async ({ session, path }) => (await files()).read(await lookOn(session), path),
    "files.marks": async ({ session }) => (await import("./marks.ts")).marksOf(await lookOn(session)),
    "terminal.open": async ({ session, ...size }) => (await terminals()).open(await lookOn(session), size),
    "terminal.read": async ({ terminal, after }) => (await terminals()).find(terminal).read(after),
    "terminal.write": async ({ terminal, text }) => (await terminals()).find(terminal).send({ text }),
    "terminal.resize": async ({ terminal, ...size }) => (await terminals()).find(terminal).send({ size }),
    "terminal.close": async ({ terminal }) => (await terminals()).find(terminal).close(),
    "insight.get": async ({ session, subAgent, run }) => (await insight()).runsOf(await lookOn(session), subAgent, run),
    "insight.totals": async ({ session }) => (await insight()).totalsOf(await lookOn(session)),
    "insight.subAgents": async ({ session }) => (await insight()).subAgentsOf(await lookOn(session)),
  };
  return { methods: () => handlers, stop: () => started?.closeAll() };
}
