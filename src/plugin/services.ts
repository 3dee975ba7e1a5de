// What the core lends to plugins.
import type { Readable } from "node:stream";
import type { Delta, Denial, Event, EventBody } from "../protocol/events.ts";
import type { Update } from "../protocol/methods.ts";
import type { PermissionMode } from "../protocol/names.ts";
import type { Answer, Question } from "../protocol/questions.ts";
import type { View } from "../protocol/views.ts";
import type { Prompt } from "./model.ts";
import type { SecretRef } from "./settings.ts";
import type { Effect } from "./tool.ts";

export type Disposer = () => void;

export type Env = Readonly<Record<string, string | undefined>>;

/** Where things are. Every path is absolute, with links resolved. */
export interface Places {
  workspace: string;
  /** Where `workspace` is a worktree of snaffle's: the folder that it is a copy of, whose settings, trust and saved rules hold. */
  origin?: string;
  /** `SNAFFLE_HOME` */
  home: string;
  userHome: string;
  /** Settings, instructions and skills in `userHome` are not to be read, as for a program that embeds snaffle. */
  skipsUserFiles?: boolean;
  /** A folder in the home that commands may read, such as an agent's skills. */
  readable?: string;
  /** Folders that stay read-only even in the workspace: agents' definitions, for a session that runs unwatched. */
  guarded?: string[];
  /** The git folder that a batch task's checkout borrows its objects from. */
  repository?: string;
}

export interface Secrets {
  /** Reads the value now. From then on it is masked. Throws a UsageError where it is missing. */
  resolve(reference: string | SecretRef): Promise<string>;
  /** Masks a value from now on, such as a key that was just typed. */
  learn(name: string, value: string): void;
  /** The text with each known secret replaced by `[secret:NAME]`. */
  mask(text: string): string;
  /** A `mask` for text that comes in pieces. It holds back what could be the start of a secret, until called with no piece. */
  masker(): (piece?: string) => string;
  /** The first mask in the text that stands for a known secret. */
  maskIn(text: string): string | undefined;
  /** The user's environment without known secrets, for child processes. */
  childEnv(): Record<string, string>;
}

export interface Blobs {
  /** The model may read the files in here. It is made on first use. */
  folder: string;
  /** Stores bytes under their hash, and gives the name. */
  put(bytes: Uint8Array, extension: string): Promise<string>;
  read(name: string): Buffer;
}

export interface Session {
  id: string;
  path: string;
  /** The session that delegated to this one. */
  parent?: string;
  /** The number of the latest event. */
  readonly seq: number;
  /** What the model would be sent now. */
  readonly prompt: Prompt;
  /** The size of that prompt: the provider's last count, plus an estimate for what has changed since. */
  readonly tokens: number;
  blobs: Blobs;
  /** Masks secrets, writes the event, folds it, and tells clients. */
  append(body: EventBody): Event;
  /** Tells clients without logging. */
  push(delta: Delta): void;
  listen(listener: (update: Update) => void): Disposer;
  /** Reads the log from disk, rewound events included, leaving out the first `after`. */
  events(after?: number): Iterable<Event>;
  /** Keeps `state` up to date with every event that has not been rewound. `step` may change it in place. */
  fold<State>(
    initial: () => State,
    step: (state: State, event: Event) => void,
  ): { readonly current: State; dispose: Disposer };
}

/** Resolves with the first answer, or with `undefined` at once where nobody is there to ask. */
export type Ask = (question: Question, signal?: AbortSignal) => Promise<Answer | undefined>;

export interface Verdict {
  decision: "allow" | "ask" | "deny";
  reason: string;
}

export interface Permit {
  allowed: boolean;
  /** The command is to run outside the sandbox. */
  unsandboxed: boolean;
  /** Why not. */
  reason?: string;
  /** The flag that would allow it. */
  remedy?: string;
}

export interface PermitRequest {
  /** The tool's name and target, to word a question with. */
  tool: string;
  target: string;
  effects: Effect[];
  /** What plugins say. These can only tighten the decision. */
  objections?: Verdict[];
  preview?(): View | undefined | Promise<View | undefined>;
  signal?: AbortSignal;
}

export interface RuleInForce {
  rule: string;
  decision: Verdict["decision"];
  source: string;
  /** It came from an "always", so `forget` can remove it. */
  saved: boolean;
}

export interface Gate {
  rules(): Promise<RuleInForce[]>;
  /** Removes a saved rule, and says whether there was one. */
  forget(rule: string): Promise<boolean>;
  /** The decision in this mode or the given one, asking nobody. Throws a UserError for a command that does not parse. */
  judge(effects: Effect[], mode?: PermissionMode): Promise<Verdict>;
  /** Judges, asks if need be, and saves an "always". Throws as `judge` does. */
  permit(request: PermitRequest): Promise<Permit>;
  /** Whatever the rules say: the command stays in a sandbox, or is known to only read. */
  isContained(effect: Effect & { kind: "run" }): Promise<boolean>;
  /** Whether a file that a search came across may be shown unasked. It says no until the gate is warm. */
  mayRead(path: string): boolean;
  /** Lets a real folder be read unasked, such as a skill's own. Secrets in it are still asked about. */
  offer(folder: string): void;
  /** Loads what judging needs. Call it while the model thinks. */
  warm(): Promise<void>;
}

/** What commands in the sandbox, and so the file tools too, may do with each path. */
export interface Boundary {
  accessTo(realPath: string): "write" | "read" | "hidden";
}

export type SandboxKind = "bubblewrap" | "seatbelt" | "none";

/** Less than commands may do. Paths are absolute, and must exist. What is left out stays as it is for commands. */
export interface Limits {
  /** The rest of the user's home, the workspace and the temp folder is hidden. The system stays readable. */
  read?: string[];
  /** The rest is read-only, but for a `$TMPDIR` of the run's own. */
  write?: string[];
  /** Decides on each host in the gate's stead, so nobody is asked. */
  reaches(host: string, port: number): boolean | Promise<boolean>;
}

/** `limits` overrules `unsandboxed`. Where there is no sandbox, nothing enforces it. */
export interface RunRequest {
  /** A bash script. */
  command: string;
  cwd: string;
  /** More variables. */
  env?: Record<string, string>;
  unsandboxed?: boolean;
  limits?: Limits;
  /** Standard input. With this, `onErrors` or `limits`, the command gets a sandbox of its own, which ends with it. */
  input?: Readable;
  /** Takes standard error, which then does not go to `onOutput`. */
  onErrors?(chunk: Buffer): void;
  /** Resolves once nobody is waiting for the command any more, as for a server. */
  background?: Promise<void>;
  /** Ends the command and all that it started. `run` then resolves with a null `exitCode`. */
  signal?: AbortSignal;
  /** Standard output and standard error, in the order written. */
  onOutput(chunk: Buffer): void;
  /** Is handed a way to list the ports at which the command listens. Other commands can reach those. Linux only. */
  onStart?(ports: () => Promise<number[]>): void;
  /** Told when a question starts and stops holding the command up, so that a timeout can pause. */
  onWaiting?(waiting: boolean): void;
}

export interface RunResult {
  exitCode: number | null;
  /** What the sandbox did that the model should know of, such as refusing a host. */
  notes: string[];
  /** A host that the command was refused. */
  denial?: Denial;
}

export interface Exec {
  boundary: Boundary;
  /** Starts the sandbox if need be, and says what confines commands. */
  sandbox(): Promise<SandboxKind>;
  /** The same, if it is known yet. */
  readonly kind: SandboxKind | undefined;
  /** Gets ready for the next command, if it is not. Call it while the model thinks. */
  warm(): void;
  /** Runs may overlap. Resolves when the command's own shell exits. What it left in the background lives until the session ends. */
  run(request: RunRequest): Promise<RunResult>;
  close(): Promise<void>;
}
