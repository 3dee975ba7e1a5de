// What the Review, Workspace and Insight panes ask of the daemon. Each part loads on first use.
import { once } from "../../../base/once.ts";
import { pluginApi } from "../../../host/plugin-api.ts";
import type { Handlers, Residence, Resident } from "../../../host/resident.ts";
import { ProtocolError } from "../../../protocol/errors.ts";
import type { WORKSPACE_METHODS } from "../../../protocol/groups/workspace.ts";
import type { Terminals } from "./terminals.ts";

export function workspaceResident({ host: { pool } }: Residence): Resident {
  const servicesOf = async (session: string) => (await pool.find(session)).services;
  const reviewing = () => import("../../../features/undo/revert/review.ts");
  const files = () => import("./files.ts");
  let started: Terminals | undefined;
  const terminals = once(async () => (started = (await import("./terminals.ts")).createTerminals()));

  const handlers: Handlers<keyof typeof WORKSPACE_METHODS> = {
    "review.get": async ({ session, turn }) =>
      (await reviewing()).review(pluginApi("undo", await pool.find(session)), turn),
    async "review.set"({ session, turn, hunk, state }) {
      const [agent, { setHunk }] = await Promise.all([pool.find(session), reviewing()]);
      // A change made while its command runs would be taken for the agent's own.
      if (agent.status().running) throw new ProtocolError("busy", "The agent is working. Wait for it, or stop it.");
      await setHunk(pluginApi("undo", agent), turn, hunk, state);
      return null;
    },
    "files.list": async ({ session, path, limit }) => (await files()).list(await servicesOf(session), path, limit),
    "files.read": async ({ session, path }) => (await files()).read(await servicesOf(session), path),
    "files.marks": async ({ session }) => (await import("./marks.ts")).marksOf(await servicesOf(session)),
    "terminal.open": async ({ session, ...size }) => (await terminals()).open(await servicesOf(session), size),
    "terminal.read": async ({ terminal, after }) => (await terminals()).find(terminal).read(after),
    "terminal.write": async ({ terminal, text }) => (await terminals()).find(terminal).send({ text }),
    "terminal.resize": async ({ terminal, ...size }) => (await terminals()).find(terminal).send({ size }),
    "terminal.close": async ({ terminal }) => (await terminals()).find(terminal).close(),
    "insight.get": async ({ session, subAgent, run }) =>
      (await import("./timeline.ts")).insightOf((await servicesOf(session)).session, subAgent, run),
  };
  return { methods: () => handlers, stop: () => started?.closeAll() };
}
