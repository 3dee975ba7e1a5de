// What schedules, webhooks, chat and POST /message use of the agents. `src/main/residents.ts` hands it to them.
import type { Disposer } from "../plugin/services.ts";
import type { TurnReport } from "../protocol/events.ts";
import type { AgentFault, Widening } from "../protocol/groups/agents.ts";
import type { Attachment } from "../protocol/methods.ts";
import type { PermissionMode, Thinking } from "../protocol/names.ts";

export interface Schedule {
  /** Unique in its agent. It defaults to `cron`. */
  name: string;
  cron: string;
  timezone?: string;
  message: string;
  /** The chat address that the reply goes to. */
  deliver?: string;
  /** Whether one run makes up for those that were missed while the daemon was down. */
  catch_up: boolean;
}

/** What a definition lets an agent do. Paths are absolute, with links resolved. */
export interface Rights {
  workspace: string;
  model?: string;
  permission?: PermissionMode;
  tools?: string[];
  instructions: string[];
  skills: string[];
  plugins: string[];
  /** Each with a digest of its code. */
  extensions: { path: string; digest: string }[];
  /** Each with a digest of the scripts that it names. */
  mcp: { name: string; server: Record<string, unknown>; digest: string }[];
  delegation: { enabled: boolean; maxChildren?: number; model?: string; thinking?: Thinking };
  collaboration: { enabled: boolean; contacts: string[]; acceptTasks: boolean };
  schedule: Schedule[];
  /** US dollars in a day and in a run, model steps in a run, and a day's tokens of unknown price. */
  budget: { daily?: number; run?: number; steps?: number; tokens?: number };
  verify?: string;
  /** In milliseconds. */
  timeout: number;
}

export interface Definition extends Rights {
  name: string;
  title?: string;
  description?: string;
  icon?: string;
  thinking?: Thinking;
  role: string;
}

export interface FolderAgent {
  id: string;
  folder: string;
  project?: string;
  /** What holds: the files, less what waits for the user. One that is broken or not yet approved has none. */
  definition?: Definition;
  faults: AgentFault[];
  pending: Widening[];
}

/** Where a message goes. Each conversation takes its messages one at a time, in order. */
export type Conversation =
  | { agent: string; thread?: string }
  /** A plain session, which is made at the first message for its `key`. `attended` leaves its questions open. */
  | { key: string; workspace?: string; profile?: string; permission?: PermissionMode; attended?: boolean }
  /** A session that exists, such as the one that set a reminder. */
  | { session: string };

export interface RunRequest {
  /** Starting the same id again starts nothing. Begin it with your own name, as in `schedule:…`. */
  id: string;
  to: Conversation;
  text: string;
  attachments?: Attachment[];
  /** For the session, if this is its first message. */
  title?: string;
  /** Who speaks. Only `user`, the default, can invoke skills and mention files. */
  source?: string;
  /** The conversation starts afresh for this message, with an empty context. */
  fresh?: boolean;
  /** In milliseconds. It counts anew after a restart, across which only the settable clock could count. An agent's own holds too. */
  timeout?: number;
  /** Whoever asks waits for it, and would be gone after a restart, so it is not stored. */
  passing?: boolean;
  /** The chat address that it is for. A run that brings back a task's result has that of the run that gave the task. */
  deliver?: string;
  /** In a message between agents: the run that set it all off, and how many messages lie between. */
  relay?: { root: string; hops: number; replyTo?: Conversation; deliver?: string };
}

export interface Run extends RunRequest {
  queuedAt: number;
  /** These two are set once it has begun. */
  session?: string;
  begunAt?: number;
  /** Set once it has ended. A run that could not begin has the outcome `error`, a reason, and no session. */
  report?: TurnReport;
  /** The protocol's code for why it could not begin, where there is one. */
  code?: number;
  /** The size of the conversation's context at its end. */
  tokens?: number;
}

export interface Runs {
  /**
   * Stores the run, which goes on by itself, after a restart too. Once this settles it is on disk.
   * Throws a UserError for an agent that is unknown or cannot run, and a ProtocolError `busy` where 50 messages wait.
   */
  start(request: RunRequest): Promise<Run>;
  /** The latest 5,000 that have ended are known, and all that have not. */
  get(id: string): Run | undefined;
  /** Settles when a known run has ended. It stays open if the daemon stops first: ask the next daemon again. */
  ended(id: string): Promise<Run & { report: TurnReport }>;
  /** Those that have not ended, the oldest first. */
  open(conversation?: Conversation): Run[];
  /** Hears of each run as it is queued, begins and ends. */
  listen(listener: (run: Run) => void): Disposer;
  /** Ends one run as `interrupted`, whether it waits or works. */
  cancel(id: string): Promise<void>;
  /** Interrupts the conversation's work, and ends its waiting runs as `interrupted`. */
  stop(conversation: Conversation): Promise<void>;
  /** The next message starts with an empty context. */
  reset(conversation: Conversation): void;
  sessionOf(conversation: Conversation): string | undefined;
  /** The conversation that a session is, or was. */
  conversationOf(session: string): Conversation | undefined;
  /** Whether a webhook set off what the session is doing, be it through other agents. */
  servesOutsiders(session: string): boolean;
}

export interface Agents {
  /** As they are on disk now. It is empty, and loads nothing, while there are no agent folders. */
  list(): Promise<FolderAgent[]>;
  /** By id, or by a name that only one has. Throws a ProtocolError `invalidParams` where there is none. A `Conversation` needs the id. */
  find(name: string): Promise<FolderAgent>;
  /** Sets keys of AGENT.md for the user, and keeps its comments. Null removes a key. */
  setKeys(id: string, change: (keys: Record<string, unknown>) => Record<string, unknown>): Promise<void>;
  /** Why it can do no more today, if its budget is spent. */
  overBudget(id: string): string | undefined;
  /** Hears, soon after, that an agent has come, gone or been redefined. */
  onChange(listener: () => void): Disposer;
  runs: Runs;
}
