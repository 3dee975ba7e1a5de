// Folder agents. News of the topic `agents` says that the list, a definition, a memory or a state has changed.
import * as T from "../../base/json-schema.ts";
import { Choice, Dictionary, Nullable } from "../../base/schema.ts";
import { TurnReport } from "../events.ts";
import { method, Nothing, session } from "../method.ts";
import { OUTCOMES } from "../names.ts";
import { FileDiff } from "../views.ts";

const agent = T.String({ description: "An agent's id, or a name that only one agent has" });
const thread = T.Optional(T.String({ pattern: "\\S", maxLength: 200, description: "Left out, the main conversation" }));
const revision = T.String({ description: "As `agents.get` gave it. A stale one is refused with the code `busy`" });
const change = T.String({ description: "An id from `agents.history` or `agents.log`" });

export const AgentFault = T.Object({ file: T.String(), line: T.Integer(), message: T.String() });
export type AgentFault = T.Static<typeof AgentFault>;

export const Widening = T.Object(
  {
    key: T.String({ description: "A key of AGENT.md, or `agent` where the whole agent is new" }),
    from: T.String({ description: "What holds" }),
    to: T.String({ description: "What the file asks for" }),
  },
  { description: "A change that waits for the user" },
);
export type Widening = T.Static<typeof Widening>;

export const AgentSummary = T.Object({
  id: T.String({ description: "Its folder's name. A project's agent has `@` and a mark of the project after it" }),
  name: T.String(),
  title: T.Optional(T.String()),
  description: T.Optional(T.String()),
  icon: T.Optional(T.String()),
  folder: T.String(),
  project: T.Optional(T.String()),
  workspace: T.Optional(T.String()),
  model: T.Optional(T.String()),
  state: Choice(["idle", "working", "asking", "unapproved", "broken"]),
  faults: T.Array(AgentFault, { description: "Why it is broken" }),
  pending: T.Array(Widening),
  hasAvatar: T.Boolean(),
  spentToday: T.Number({ description: "US dollars" }),
});
export type AgentSummary = T.Static<typeof AgentSummary>;

export const AgentDetail = T.Object({
  ...AgentSummary.properties,
  source: T.String({ description: "AGENT.md as it is on disk" }),
  keys: Dictionary(T.Unknown(), { description: "Its front matter, as written" }),
  role: T.String(),
  revision: T.String(),
  memory: T.String(),
  memoryRevision: T.String(),
  notes: T.Array(T.String(), { description: "What is not used and why, such as an avatar that breaks a rule" }),
  plugins: T.Array(T.Object({ name: T.String(), skills: T.Array(T.String()), servers: T.Array(T.String()) })),
});
export type AgentDetail = T.Static<typeof AgentDetail>;

export const AgentVersion = T.Object({
  id: T.String(),
  at: T.Integer(),
  by: Choice(["user", "agent", "unknown"]),
  file: T.String({ description: "AGENT.md, memory.md, mcp.json or avatar.svg" }),
});
export type AgentVersion = T.Static<typeof AgentVersion>;

export const AgentTurn = T.Object({
  id: T.String(),
  at: T.Integer(),
  session,
  thread: T.Optional(T.String()),
  message: T.String({ description: "The start of what it was asked" }),
  outcome: Choice(OUTCOMES),
  result: T.String(),
  reason: T.Optional(T.String()),
  cost: Nullable(T.Number()),
  filesChanged: T.Array(T.String()),
});
export type AgentTurn = T.Static<typeof AgentTurn>;

export const AGENT_METHODS = {
  "agents.list": method("Lists the folder agents, broken ones too", {}, T.Array(AgentSummary)),
  "agents.get": method("One agent, with its files", { agent }, AgentDetail),
  "agents.create": method(
    "Makes an agent",
    {
      name: T.String({ pattern: "\\S", maxLength: 100 }),
      workspace: T.Optional(T.String({ description: "The folder that it works in" })),
      project: T.Optional(T.String({ description: "Keep it in this trusted project, and not in the home" })),
      role: T.Optional(T.String()),
    },
    AgentDetail,
  ),
  "agents.save": method(
    "Changes AGENT.md, and keeps its comments. What would break it is refused",
    {
      agent,
      revision,
      source: T.Optional(T.String({ description: "The whole file" })),
      keys: T.Optional(Dictionary(T.Unknown(), { description: "Keys to set. Null removes one" })),
      role: T.Optional(T.String()),
    },
    AgentDetail,
  ),
  "agents.saveMemory": method("Replaces memory.md", { agent, revision, text: T.String() }, AgentDetail),
  "agents.avatar": method(
    "avatar.svg, if it keeps the rules. Show it only in an <img>",
    { agent },
    Nullable(T.String()),
  ),
  "agents.saveAvatar": method(
    "Replaces avatar.svg, or with null removes it",
    { agent, svg: Nullable(T.String()) },
    AgentDetail,
  ),
  "agents.remove": method("Stops an agent, and moves its folder to `agents-removed` in the home", { agent }, Nothing),
  "agents.review": method(
    "Grants what waits for the user, or puts back what held before",
    { agent, revision, approve: T.Boolean() },
    Nothing,
  ),
  "agents.threads": method(
    "An agent's threads, the latest first",
    { agent },
    T.Array(T.Object({ name: T.String(), session, at: T.Integer(), running: T.Boolean() })),
  ),
  "agents.session": method(
    "Opens the session of a conversation or thread, which is made if need be. `session.*` methods then work on it",
    { agent, thread, fresh: T.Optional(T.Boolean({ description: "Start it afresh" })) },
    T.Object({ session, workspace: T.String() }),
  ),
  "agents.run": method(
    "Runs a message after those that wait, and answers once it has ended. An `inputId` runs once",
    { agent, thread, inputId: T.String(), text: T.String({ pattern: "\\S" }) },
    T.Object({ ...TurnReport.properties, session: T.Optional(session) }),
  ),
  "agents.cancel": method("Ends a run as interrupted, whether it waits or works", { inputId: T.String() }, Nothing),
  "agents.log": method(
    "An agent's runs, the latest first",
    { agent, limit: T.Optional(T.Integer({ minimum: 1 })) },
    T.Array(AgentTurn),
  ),
  "agents.history": method("The changes to an agent's own files, the latest first", { agent }, T.Array(AgentVersion)),
  "agents.diff": method("What a change or a run did to files", { agent, change }, T.Array(FileDiff)),
  "agents.revert": method(
    "Takes back a change, or what a run did to files, and keeps later edits",
    { agent, change, force: T.Optional(T.Boolean({ description: "Overwrite later edits that clash" })) },
    T.Object({ text: T.String(), done: Choice(["wholly", "partly", "not"]) }),
  ),
};
