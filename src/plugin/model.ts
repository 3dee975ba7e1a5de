// What the engine needs from a model, whatever its wire.
import { UserError } from "../base/errors.ts";
import type { Part, ReplyPart, ToolSpec, Usage } from "../protocol/content.ts";
import type { Delta } from "../protocol/events.ts";
import type { ModelFault, Thinking } from "../protocol/names.ts";
import type { ProviderSettings } from "./settings.ts";

// A message never changes once made, so a wire may keep its bytes in a WeakMap. `seq` is its event in the log.

export interface UserMessage {
  readonly role: "user";
  readonly seq: number;
  /** `user`, or the plugin that speaks. */
  readonly source: string;
  readonly parts: readonly Part[];
  /** Compaction leaves it word for word. */
  readonly keep: boolean;
  /** It stands in for older messages: the `seq` of the `context.edited` that put it here. Cache marks go by this. */
  readonly ledger?: number;
}

export interface AssistantMessage {
  readonly role: "assistant";
  readonly seq: number;
  readonly model: string;
  readonly parts: readonly ReplyPart[];
  /** Something before it has changed since it was written, so thinking that is bound to its prefix must not be replayed. */
  readonly prefixChanged: boolean;
}

export interface CallResult {
  readonly callId: string;
  readonly name: string;
  readonly target: string;
  readonly parts: readonly Part[];
  readonly isError: boolean;
  /** Compaction leaves it word for word, or this text in its place. */
  readonly keep?: true | string;
}

/** The results of all the calls in the message before it, in call order. It shares that message's `seq`. */
export interface ResultsMessage {
  readonly role: "results";
  readonly seq: number;
  readonly results: readonly CallResult[];
}

export type Message = UserMessage | AssistantMessage | ResultsMessage;

/** A message that is in no log, for a request of our own. */
export const messageFrom = (source: string, text: string): UserMessage => ({
  role: "user",
  seq: 0,
  source,
  parts: [{ type: "text", text }],
  keep: false,
});

export interface Prompt {
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
}

/** What the user has said since the last reply, and since `plugin` last spoke. */
export const newFromUser = ({ messages }: Prompt, plugin: string): UserMessage[] =>
  messages
    .slice(messages.findLastIndex((message) => message.role !== "user" || message.source === plugin) + 1)
    .flatMap((message) => (message.role === "user" && message.source === "user" ? message : []));

/** All that decides the body of a request. */
export interface Wording extends Prompt {
  /** Left out, the model's own default. */
  thinking?: Thinking;
  /** Left out, a cap that suits the model. */
  maxOutput?: number;
  /** The same for every request of a session. */
  cacheKey: string;
}

export interface ModelRequest extends Wording {
  signal: AbortSignal;
  /** The request has left this process, so other work no longer delays it. */
  onSent(): void;
  onDelta(delta: Delta): void;
}

export interface Reply {
  parts: ReplyPart[];
  stop: "end" | "length" | "refusal" | "stopped";
  usage: Usage;
  /** US dollars, or null where the price is unknown. */
  cost: number | null;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

export interface ModelFacts {
  window: number;
  maxOutput: number;
  vision: boolean;
  /** It takes a PDF as it is. */
  pdf?: boolean;
  /** The levels that it accepts. Any other becomes the nearest of these. */
  thinking?: readonly Thinking[];
  price?: Price;
  /** How long an unused prompt stays cached. */
  cacheSeconds: number;
}

export interface Model {
  /** `provider/id` */
  name: string;
  facts: ModelFacts;
  /** Slow work before a turn, such as a download. It may correct `facts`. */
  prepare?(signal: AbortSignal): Promise<void>;
  /** One attempt. Throws a ModelError, or the signal's reason. */
  respond(request: ModelRequest): Promise<Reply>;
  /** The body that `respond` would send. */
  bodyOf?(request: Wording): Buffer;
  /** The same model with its provider's own web search as its only tool, where there is one. Replies end with their sources. */
  searching?(): Model;
}

/** What someone who sets a provider up needs to know. */
export interface ProviderFacts {
  title: string;
  /** What it takes to use it, where that is not a key. */
  summary?: string;
  /** The environment variables that may hold its key, the usual one first. */
  keyVariables?: readonly string[];
  /** The page that hands out keys. */
  keyPage?: string;
  /** It is a server on the user's own machine, and needs no key. */
  local?: boolean;
  /** Where it is, by the settings as they stand. */
  baseUrl?: string;
  defaultModel?: string;
}

export interface ListedModel {
  id: string;
  window?: number;
  price?: Price;
}

export interface Provider {
  name: string;
  about?: ProviderFacts;
  /** It has a key, or the user has said where it is. Nothing is asked of the service. */
  configured?(): boolean;
  /** The same provider with settings that beat all others, to try them before they are saved. With a `name`, a new one. */
  with?(settings: ProviderSettings, name?: string): Provider;
  /** Throws a UsageError where something that it needs, such as a key, is missing. */
  open(id: string): Promise<Model>;
  /** The id that it would use for a name without a provider or, given no name, its default model if it has a key. */
  pick?(shortName?: string): string | undefined | Promise<string | undefined>;
  /** The models on offer, from the service itself. One attempt. */
  list(signal?: AbortSignal): Promise<ListedModel[]>;
}

export class ModelError extends UserError {
  readonly fault: ModelFault;
  /** The same request may well succeed later. */
  readonly transient: boolean;
  readonly retryAfterMs?: number;
  /** The window that an overflow error named. */
  readonly window?: number;

  constructor(
    fault: ModelFault,
    message: string,
    more: { transient?: boolean; retryAfterMs?: number; window?: number } = {},
  ) {
    super(message);
    this.fault = fault;
    this.transient = more.transient ?? (fault === "rate_limit" || fault === "outage" || fault === "network");
    this.retryAfterMs = more.retryAfterMs;
    this.window = more.window;
  }
}
