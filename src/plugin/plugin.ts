// The interface that built-in features and users' plugins share.
import type { TSchema } from "typebox";
import type { Part, ToolSpec } from "../protocol/content.ts";
import type { Choices, EventOf, TurnReport } from "../protocol/events.ts";
import type { Attachment, CommandResult, Connection } from "../protocol/methods.ts";
import type { Outcome } from "../protocol/names.ts";
import type { View } from "../protocol/views.ts";
import type { Found } from "./found.ts";
import type { Model, ModelError, Prompt, Provider, Reply } from "./model.ts";
import type { Ask, Disposer, Env, Exec, Gate, Places, Secrets, Session, Verdict } from "./services.ts";
import type { Settings } from "./settings.ts";
import type { Call, Tool, ToolResult } from "./tool.ts";

export interface Plugin {
  name: string;
  /** Runs once for each session, before its first request. Register here, and leave slow work for first use. */
  setup(api: PluginApi): void | Promise<void>;
  /** What it adds to the daemon's HTTP server. */
  routes?: Route[];
}

/** A request reaches a route only with the token, from an allowed host and origin, and within the size limit. */
export interface Route {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** `:name` stands for one segment, which is given in `params`. */
  path: string;
  /** It needs no token: it is public, or checks a signature of its own. */
  open?: boolean;
  handle(
    request: Request,
    context: { params: Record<string, string>; connection: Connection },
  ): Response | Promise<Response>;
}

export interface Command {
  name: string;
  description: string;
  /** A hint at what may follow the name. */
  argument?: string;
  /** It changes the context or the files, so it is refused while a turn runs. */
  needsIdle?: boolean;
  /** Left out, the command is only listed, and `/name argument` is sent as the user's message. */
  run?(argument: string, signal: AbortSignal): CommandOutput | Promise<CommandOutput>;
}
export type CommandOutput = void | string | View | View[] | CommandResult;

/**
 * A section of the system prompt. It is read at the start of each turn. The system prompt is frozen,
 * so a later change reaches the model as an appended message, and the cache holds.
 */
export interface ContextSource {
  name: string;
  text(): string | undefined | Promise<string | undefined>;
}

export interface Input {
  /** `user`, or the plugin that speaks. */
  source: string;
  text: string;
  /** Files that came with it, until a hook takes them and puts them in `parts`. */
  attachments: Attachment[];
  parts: Part[];
}

export interface Turn {
  readonly signal: AbortSignal;
  readonly startedAt: number;
  /** The figures so far. `afterTurn` hooks fill in theirs. */
  readonly report: TurnReport;
  /** Who is asked next. A hook may change it for the rest of the turn. */
  model: Model;
  /** Set it to have the tools listed anew before the next step, which costs a cache miss if they differ. */
  toolsChanged: boolean;
  /** The cap on the next replies, if a hook has set one. */
  maxOutput?: number;
  /** Stops the request or the tool that is running, and ends the turn. */
  abort(ending: Ending): void;
}

export interface Ending {
  outcome: Outcome;
  reason?: string;
}

export interface Finding {
  /** Such as "skills". */
  area: string;
  name: string;
  state: "ok" | "skipped" | "broken";
  /** Where it is, or the cause and the remedy. */
  detail?: string;
}

type Soon<Value> = Value | Promise<Value>;

/** Is shown a reply's text, or its thinking, so far. To stop the reply, it gives the part that is worth keeping. */
export type Watcher = (written: string) => string | undefined;

/** Hooks run in the order in which they were registered. Where one can decide, the first to do so wins. */
export interface Hooks {
  /** A session opens with these choices, or is about to change them. Add to them, or throw a UserError to refuse them. */
  onChoices(choices: Choices): Soon<void>;
  /** Makes the workspace read-only to commands, but for the folders that it gives. */
  readOnly(): string[] | undefined;
  /** Input is about to be queued. Change it in place, or throw a UserError to refuse it. */
  onInput(input: Input): Soon<void>;
  /** Says `true` to keep a tool from the model. It is asked at the start of each turn. */
  hideTool(tool: Tool): boolean;
  /** The system prompt and the tool list are about to be settled for this model. Change them in place. */
  onEpoch(draft: { sections: Record<string, string>; tools: ToolSpec[] }, model: Model): void;
  /** Says which tool a call is for, where that is not on the list that the model was sent. `hideTool` and the gate still apply. */
  routeCall(name: string, args: object, signal: AbortSignal): Soon<{ tool: Tool; args: object } | void>;
  /** A request is about to be made. An ending stops the turn instead. */
  beforeStep(turn: Turn): Soon<Ending | void>;
  /** The request has left. Work started here is free while the model thinks; it is not awaited, so catch its errors. */
  duringStep(turn: Turn): void;
  /** A request is about to be made. A watcher reads the reply as it is written, and may stop it. */
  watchReply(turn: Turn): Soon<Watcher | void>;
  /** A reply has been logged, and its calls have not run yet. */
  afterReply(reply: Reply, turn: Turn): Soon<void>;
  /** A request failed, for the `attempt`th time in a row. Wait or mend, then say `retry`; otherwise the turn fails. */
  onModelError(error: ModelError, attempt: number, turn: Turn): Soon<"retry" | void>;
  /** Tightens the gate's decision. `allow` changes nothing. */
  authorize(call: Call): Soon<Verdict | void>;
  /** Wraps a permitted call. The first hook registered is the outermost. */
  aroundTool(call: Call, next: () => Promise<ToolResult>, turn: Turn): Promise<ToolResult>;
  /** The model has replied without calls. Tell it something and say `continue`, or give another ending than `done`. */
  beforeTurnEnd(reply: Reply, turn: Turn): Soon<"continue" | Ending | void>;
  /** The turn is over, however it ended, and its report is about to be logged. */
  afterTurn(turn: Turn): Soon<void>;
  /** Says what was found, and what was skipped and why, for `snaffle doctor`. */
  diagnose(): Soon<Finding[]>;
  /** The settings have been read again, as by /reload. Look for files anew. */
  onSettings(): Soon<void>;
  /** The session is closing. */
  onClose(): Soon<void>;
}

export interface ChildRequest {
  /** What its questions are marked with. */
  name: string;
  /** These beat the parent's, which it otherwise follows. */
  settings: Partial<Settings>;
  /** The folder to work in, if not the parent's. */
  worktree?: string;
  /** It is closed, at the latest, as this turn of the parent's ends. */
  turn?: Turn;
}

/** The `aside` of the empty reply with which a log counts one of a sub-agent's. */
export const SUB_AGENT = "sub-agent";

/** A sub-agent's session, as a plugin of that session would see it. */
export type Child = PluginApi & { close(): Promise<void> };

/** What the core lends to every plugin. */
export interface Services {
  places: Places;
  /** The user's environment, keys included. Children get `secrets.childEnv()`. */
  env: Env;
  /** As they stand now, with the session's own choices on top. */
  readonly settings: Settings;
  /** The user has trusted the workspace, so its files may start processes and loosen rules. */
  readonly trusted: boolean;
  /** Enabled plugins, and the hooks and servers that files declare. */
  readonly found: Found;
  /** Commands cannot change the workspace, as a `readOnly` hook has said. */
  readonly readOnly: boolean;
  /** Someone will answer questions. */
  readonly attended: boolean;
  /** It is a folder agent's, whose wakings mostly run no command. Getting ready ahead would be wasted. */
  unhurried: boolean;
  /** In a sub-agent: who started it, and the turn there that outlasts it, if one does. */
  parent?: { api: PluginApi; turn?: Turn };
  secrets: Secrets;
  session: Session;
  exec: Exec;
  gate: Gate;
  ask: Ask;
}

export interface PluginApi extends Services {
  tool<Input extends TSchema>(tool: Tool<Input>): Disposer;
  command(command: Command): Disposer;
  context(source: ContextSource): Disposer;
  provider(provider: Provider): Disposer;
  on<Name extends keyof Hooks>(name: Name, hook: Hooks[Name]): Disposer;
  /** State that outlives the process and follows rewinds: a fold over what this plugin has recorded. */
  state<State, Data>(
    initial: () => State,
    step: (state: State, data: Data, event: EventOf<"plugin.recorded">) => void,
  ): { readonly current: State; record(data: Data): void };

  /** Appends a message for the model. While calls are open, it lands after their results. */
  tell(content: string | Part[], options?: { keep?: boolean }): void;
  /** Says something to people and not to the model. */
  note(text: string, options?: { level?: "info" | "warning"; view?: View }): void;
  /** Queues input from this plugin, which starts a turn unless one is running. */
  send(text: string): Promise<void>;
  /** Keeps a daemon from unloading the session while work goes on between turns. */
  keepAwake(): Disposer;
  /** Changes the session's own choices. */
  configure(choices: Choices): Promise<void>;
  /** Reads the settings files again, after a change to them or to the workspace's trust. */
  reloadSettings(): Promise<void>;

  /** Opens a session below this one, with the same plugins. It asks its questions here, and is stopped when this one is. */
  spawnSession(request: ChildRequest): Promise<Child>;

  /**
   * Runs a tool as the model would, through the gate and into the log. The model does not see the result.
   * A call whose result stands in for another's takes that call's id, with a suffix.
   */
  callTool(name: string, args: object, turn: Turn, id?: string): Promise<ToolResult>;

  /** What every plugin's `diagnose` hook says. */
  diagnose(): Promise<Finding[]>;
  tools(): Tool[];
  /** Whether a `hideTool` hook keeps it from the model. */
  isHidden(tool: Tool): boolean;
  providers(): Provider[];
  /** The model called `provider/id`, or the session's own. */
  model(name?: string): Promise<Model>;
  /** One request outside the conversation. It is logged and billed. */
  askModel(prompt: Prompt, options: { signal: AbortSignal; model?: Model; maxOutput?: number }): Promise<Reply>;
}

/** A session and those above it, the topmost first. */
export const lineOf = (api: PluginApi): PluginApi[] => (api.parent ? [...lineOf(api.parent.api), api] : [api]);

export const definePlugin = (plugin: Plugin): Plugin => plugin;
