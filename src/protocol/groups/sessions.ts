// The methods of every host, in a daemon or not.
import * as T from "../../base/json-schema.ts";
import { Choice, Dictionary, Nullable } from "../../base/schema.ts";
import { Usage } from "../content.ts";
import { choiceFields } from "../events.ts";
import { method, Nothing, session } from "../method.ts";
import { PERMISSION_MODES, THINKING_LEVELS } from "../names.ts";
import { Answer } from "../questions.ts";
import { View } from "../views.ts";

export const SessionSummary = T.Object({
  id: T.String(),
  title: T.String(),
  workspace: T.String(),
  path: T.String(),
  createdAt: T.Integer(),
  updatedAt: T.Integer(),
  forkOf: T.Optional(T.String()),
  parent: T.Optional(T.String()),
});
export type SessionSummary = T.Static<typeof SessionSummary>;

export const SessionStatus = T.Object({
  id: T.String(),
  path: T.String(),
  workspace: T.String(),
  seq: T.Integer({ description: "The last event" }),
  running: T.Boolean(),
  model: Nullable(T.String(), { description: "Null until one is set up" }),
  thinking: Nullable(Choice(THINKING_LEVELS)),
  permission: Choice(PERMISSION_MODES),
  profile: T.String(),
  theme: Nullable(T.String()),
  sandbox: Choice(["bubblewrap", "seatbelt", "none", "unknown"], { description: "Unknown until it has been started" }),
  window: Nullable(T.Integer()),
  contextTokens: T.Integer(),
  usage: Usage,
  cost: Nullable(T.Number()),
  wantsTrust: T.Boolean({ description: "The workspace has settings that wait for the user's trust" }),
  warnings: T.Array(T.String(), { description: "What went amiss in opening it, such as settings that were skipped" }),
});
export type SessionStatus = T.Static<typeof SessionStatus>;

export const WorkspaceStatus = T.Object({
  branch: Nullable(T.String(), { description: "Or the start of the commit's hash. Null outside a repository" }),
  sandbox: Choice(["bubblewrap", "seatbelt", "none"]),
});
export type WorkspaceStatus = T.Static<typeof WorkspaceStatus>;

export const CommandSummary = T.Object({
  name: T.String(),
  description: T.String(),
  argument: T.Optional(T.String()),
  message: T.Optional(T.Boolean({ description: "It is sent as a message, such as a skill" })),
});
export type CommandSummary = T.Static<typeof CommandSummary>;

export const CommandResult = T.Object({
  views: T.Array(View),
  draft: T.Optional(T.String({ description: "Text for the user's editor, such as a message that was taken back" })),
});
export type CommandResult = T.Static<typeof CommandResult>;

export const Attachment = T.Object({ label: T.String(), base64: T.String() });
export type Attachment = T.Static<typeof Attachment>;

export const DaemonStatus = T.Object({
  version: T.String(),
  pid: T.Integer(),
  uptimeMs: T.Integer(),
  socket: T.String(),
  url: T.String(),
  tcpPort: Nullable(T.Integer()),
  workspace: T.String({ description: "Where sessions that name none work" }),
  sessions: T.Array(SessionStatus, { description: "Those in memory" }),
});
export type DaemonStatus = T.Static<typeof DaemonStatus>;

export const SESSION_METHODS = {
  ping: method(
    "Shows that the host is there. Over TCP it must come first, with the token",
    { token: T.Optional(T.String()) },
    T.Object({ version: T.String() }),
  ),
  "daemon.status": method("How the daemon stands", {}, DaemonStatus),
  "daemon.stop": method("Interrupts every run, and stops the daemon", {}, Nothing),
  "news.subscribe": method(
    "Sends news of these topics as it comes, in place of those named before",
    { topics: T.Array(T.String()) },
    Nothing,
  ),
  "session.open": method(
    "Starts, resumes or forks a session",
    {
      workspace: T.String(),
      resume: T.Optional(
        T.String({ description: "An id or the start of one, or `latest` for this workspace's last session" }),
      ),
      fork: T.Optional(T.Boolean()),
      worktree: T.Optional(
        T.String({ description: "A copy of the workspace to work in. Settings and trust stay the workspace's" }),
      ),
      exclusive: T.Optional(
        T.Boolean({ description: "If another process has the session open, fail rather than fork" }),
      ),
      env: T.Optional(Dictionary(T.String(), { description: "The session's environment, in place of the host's" })),
      attended: T.Optional(T.Boolean({ description: "Someone will answer questions" })),
      trust: T.Optional(T.Boolean({ description: "Trust the workspace for this session" })),
      settings: T.Optional(Dictionary(T.Unknown(), { description: "These win over every other layer" })),
    },
    SessionStatus,
  ),
  "session.subscribe": method(
    "Sends each event after `after` once and in order, then events and deltas as they come",
    { session, after: T.Integer({ minimum: 0 }) },
    Nothing,
  ),
  "session.unsubscribe": method("Stops the updates", { session }, Nothing),
  "session.status": method("How a session stands", { session }, SessionStatus),
  "session.send": method(
    "Queues input, and starts a turn unless one is running. Sending an `inputId` again does nothing",
    {
      session,
      inputId: T.String(),
      text: T.String(),
      attachments: T.Optional(T.Array(Attachment)),
      source: T.Optional(
        Choice(["user", "shell"], { description: "`shell` is a command that the user ran, and its output" }),
      ),
      quiet: T.Optional(T.Boolean({ description: "It joins the context without starting a turn" })),
    },
    Nothing,
  ),
  "session.drop": method(
    "Takes back input that still waits",
    { session, inputId: T.String() },
    T.Object({ dropped: T.Boolean() }),
  ),
  "session.rewind": method(
    "Takes back the conversation from event `to` onwards. Files stay as they are",
    { session, to: T.Integer({ minimum: 2 }) },
    Nothing,
  ),
  "session.interrupt": method("Stops the running turn or command, and returns once it has ended", { session }, Nothing),
  "session.answer": method(
    "Answers an open question",
    { session, questionId: T.String(), answer: Answer },
    T.Object({ first: T.Boolean() }),
  ),
  "session.configure": method(
    "Changes the model, thinking, mode, profile or title",
    { session, ...choiceFields },
    SessionStatus,
  ),
  "session.commands": method("Lists the slash commands", { session }, T.Array(CommandSummary)),
  "session.command": method("Runs a slash command", { session, name: T.String(), argument: T.String() }, CommandResult),
  "session.mask": method(
    "Replaces known secrets in text that a client is about to keep",
    { session, text: T.String() },
    T.String(),
  ),
  "workspace.status": method(
    "The git branch, and what confines commands. It starts the sandbox",
    { session },
    WorkspaceStatus,
  ),
  "workspace.paths": method(
    "Completes a path, the best match first. Folders end in a slash",
    { session, query: T.String() },
    T.Array(T.String()),
  ),
  "session.close": method("Stops a session's work and frees it", { session }, Nothing),
  "sessions.list": method(
    "Lists stored sessions, the latest first",
    {
      workspace: T.Optional(T.String()),
      idPrefix: T.Optional(T.String({ description: "Only those whose id starts with this" })),
      limit: T.Optional(T.Integer()),
    },
    T.Array(SessionSummary),
  ),
};
