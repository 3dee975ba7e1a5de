// The protocol's methods for agents.
import { basename } from "node:path";
import { UserError } from "../base/errors.ts";
import { locate } from "../base/files.ts";
import { digest } from "../base/ids.ts";
import { AGENT_FILE } from "../config/agents.ts";
import { readPlugin } from "../config/declarations.ts";
import { nothingFound, pluginPaths } from "../config/found.ts";
import { grantsIn } from "../config/trust.ts";
import { scan } from "../features/skills/find.ts";
import type { Handlers } from "../host/resident.ts";
import { ProtocolError } from "../protocol/errors.ts";
import type { AGENT_METHODS, AgentDetail, AgentSummary } from "../protocol/groups/agents.ts";
import { avatarProblem } from "./definition/avatar.ts";
import { masksOf } from "./definition/masks.ts";
import { faultText } from "./definition/parse.ts";
import { editSource } from "./definition/source.ts";
import { changeOf, diffOfChange, versionsOf, without } from "./history.ts";
import type { Household } from "./household.ts";
import { chaptersOf, diffOfRun, logOf, revertRun } from "./log.ts";
import { type Known, memoryOf, USER } from "./registry.ts";

const DEFAULT_ROLE = "Help with the work in your workspace.";

const revisionOf = (memory = "") => digest(memory).slice(0, 16);
const isRun = (change: string) => change.includes(":");

function avatarOf({ texts }: Known): string | null {
  const svg = texts["avatar.svg"];
  return svg && !avatarProblem(svg) ? svg : null;
}

function checkFresh(given: string, current: string): void {
  if (given !== current)
    throw new ProtocolError("busy", "It has changed since you read it, so nothing was done. Look at it again.");
}

async function pluginSummary(root: string): Promise<AgentDetail["plugins"][number]> {
  const { found } = nothingFound();
  await readPlugin(found, basename(root), root).catch(() => {});
  const skills = (["skills", "commands"] as const).flatMap((kind) =>
    found.plugins
      .flatMap((plugin) => pluginPaths(plugin, kind))
      .flatMap((path) => [...scan({ path, kind, scope: "plugin", fence: root }).skills.keys()]),
  );
  return {
    name: basename(root),
    skills,
    servers: found.declarations.flatMap(({ kind, name }) => (kind === "mcp" ? name : [])),
  };
}

export function methodsOf(household: Household): Handlers<keyof typeof AGENT_METHODS> {
  const { home, places, host, registry, edits, runs, sessions } = household;
  const { find } = registry;

  /** The sessions in memory that have a turn, with the agent that each belongs to. */
  const atWork = async () =>
    (await host.pool.all()).flatMap(({ engine: { session } }) =>
      session.standing.turn
        ? { session: session.id, agent: household.worn.get(session.id)?.id, asks: session.standing.questions.size > 0 }
        : [],
    );

  function maskedPending({ id, texts, pending }: Known) {
    const { good } = registry.standingOf(id)!;
    return masksOf(texts, { "mcp.json": `${JSON.stringify(good.mcp)} ${good["mcp.json"]}` }).hide(pending);
  }

  function summaryOf(agent: Known, turns: Awaited<ReturnType<typeof atWork>>): AgentSummary {
    const { id, folder, project, faults } = agent;
    const pending = agent.pending.length > 0 ? maskedPending(agent) : [];
    const {
      name = basename(folder),
      title,
      description,
      icon,
      workspace,
      model,
    } = agent.definition ?? agent.parsed.definition ?? {};
    const own = turns.filter((turn) => turn.agent === id);
    const activity = own.some(({ asks }) => asks) ? "asking" : own.length > 0 ? "working" : "idle";
    const state = faults.length > 0 ? "broken" : agent.definition ? activity : "unapproved";
    const more = { hasAvatar: avatarOf(agent) !== null, spentToday: registry.spentToday(id).dollars };
    return { id, name, title, description, icon, folder, project, workspace, model, state, faults, pending, ...more };
  }

  async function detailOf(agent: Known): Promise<AgentDetail> {
    const { texts, parsed, revision, unread } = agent;
    const { hide } = masksOf(texts);
    const avatarFault = texts["avatar.svg"] !== undefined && avatarProblem(texts["avatar.svg"]);
    return {
      ...summaryOf(agent, await atWork()),
      source: hide(texts[AGENT_FILE] ?? ""),
      keys: hide(parsed.source?.keys ?? {}),
      role: parsed.source?.role ?? "",
      revision,
      memory: texts["memory.md"] ?? "",
      memoryRevision: revisionOf(texts["memory.md"]),
      notes: [...unread.map(faultText), ...(avatarFault ? [avatarFault] : [])],
      plugins: await Promise.all((parsed.definition?.plugins ?? []).map(pluginSummary)),
    };
  }

  return {
    async "agents.list"() {
      const [agents, turns] = [await registry.listGently(), await atWork()];
      return agents.map((agent) => summaryOf(agent, turns));
    },
    "agents.get": ({ agent }) => detailOf(find(agent)),
    "agents.create"({ name, workspace, project, role }) {
      const from = { ...places, workspace: household.workspace };
      const root = project && locate(project, from);
      if (root && !grantsIn(home).has(root))
        throw new UserError(`${root} is not trusted. Run \`snaffle trust\` there first.`);
      const keys = { name: name.trim(), ...(workspace && { workspace: locate(workspace, from) }) };
      const source = editSource("", keys, role?.trim() || DEFAULT_ROLE);
      return detailOf(edits.save(edits.siteFor(name, root), { [AGENT_FILE]: source }, USER));
    },
    "agents.save"({ agent: name, revision, source, keys, role }) {
      const agent = find(name);
      checkFresh(revision, agent.revision);
      source ??= agent.texts[AGENT_FILE] ?? "";
      return detailOf(
        edits.save(agent, { [AGENT_FILE]: keys || role !== undefined ? editSource(source, keys, role) : source }, USER),
      );
    },
    "agents.saveMemory"({ agent: name, revision, text }) {
      const agent = find(name);
      checkFresh(revision, revisionOf(memoryOf(agent)));
      return detailOf(edits.save(agent, { "memory.md": text }, USER));
    },
    "agents.avatar": ({ agent }) => avatarOf(find(agent)),
    "agents.saveAvatar": ({ agent, svg }) =>
      detailOf(edits.save(find(agent), { "avatar.svg": svg ?? undefined }, USER)),
    async "agents.remove"({ agent: name }) {
      const { id } = find(name);
      const all = [...runs.open(), ...chaptersOf(household, id).filter(({ closed }) => !closed)].map(({ to }) => to);
      const own = all.filter((to) => "agent" in to && to.agent === id);
      await Promise.all(own.map(runs.stop));
      edits.remove(find(id));
      own.forEach(runs.reset);
      return null;
    },
    "agents.review"({ agent: name, revision, approve }) {
      const agent = find(name);
      checkFresh(revision, agent.revision);
      if (agent.pending.length > 0) edits[approve ? "approve" : "refuse"](agent);
      return null;
    },
    async "agents.threads"({ agent }) {
      const working = new Set((await atWork()).map(({ session }) => session));
      return chaptersOf(household, find(agent).id).flatMap(({ thread, session, at, closed }) =>
        thread && !closed ? { name: thread, session, at, running: working.has(session) } : [],
      );
    },
    async "agents.session"({ agent: name, thread, fresh }) {
      const { id, definition } = find(name);
      const to = { agent: id, thread };
      // A broken agent's conversation can still be read.
      const session = (!definition && runs.sessionOf(to)) || (await sessions.idFor(to, fresh));
      household.announce();
      return { session, workspace: (await sessions.open(session)).services.places.workspace };
    },
    async "agents.run"({ agent, thread, inputId, text }) {
      const { id } = await runs.start({ id: `client:${inputId}`, to: { agent: find(agent).id, thread }, text });
      const { report, session } = await runs.ended(id);
      return { ...report, session };
    },
    "agents.cancel": async ({ inputId }) => (await runs.cancel(`client:${inputId}`), null),
    "agents.log": ({ agent, limit = 20 }) => logOf(household, find(agent).id, limit),
    "agents.history": ({ agent }) =>
      versionsOf(home, find(agent).id)
        .map(({ id, at, by, file }) => ({ id, at, by, file }))
        .reverse(),
    "agents.diff": ({ agent, change }) =>
      isRun(change)
        ? diffOfRun(household, find(agent).id, change)
        : [diffOfChange(changeOf(home, find(agent).id, change))],
    "agents.revert"({ agent: name, change: id, force }) {
      const agent = find(name);
      if (isRun(id)) return revertRun(household, agent.id, id, force);
      const change = changeOf(home, agent.id, id);
      const { file } = change;
      if (file === AGENT_FILE && change.before === undefined)
        throw new UserError(`${id} made the agent. To retire it, remove it.`);
      const text = without(change, agent.texts[file], force);
      if (text === agent.texts[file]) return { text: `${file} is without that change already.`, done: "not" };
      edits.save(agent, { [file]: text }, USER);
      return { text: `Took back ${id} in ${file}.`, done: "wholly" };
    },
  };
}
