import type { IncomingHttpHeaders } from "node:http";
import type { Usage } from "../protocol/content.ts";
import type { WireName } from "../protocol/names.ts";

/** One piece of a prompt, in a form that is the same for every wire. */
export interface Block {
  role: "tools" | "system" | "user" | "assistant";
  kind: "tool" | "text" | "media" | "thinking" | "call" | "result";
  /** For a call, its arguments. For media, its base64 data. */
  text: string;
  id?: string;
  name?: string;
  isError?: boolean;
  signature?: string;
  /** It carries a cache breakpoint. */
  mark?: boolean;
}

/** A request as the scripted model understood it. */
export interface SeenRequest {
  wire: WireName;
  path: string;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  blocks: Block[];
  /** The names of the tools on offer. */
  tools: string[];
  /** All the words in the prompt. */
  readonly text: string;
  /** `performance.now()` when it came, and when its answer had gone. */
  at: number;
  answeredAt?: number;
  /** The rule that it broke, for which it got a 400. */
  refused?: string;
  usage?: Usage;
}

export interface ScriptedCall {
  name: string;
  /** Text is sent as it is, so it may be broken JSON. */
  args: object | string;
  id?: string;
}

export interface ScriptedReply {
  text?: string;
  thinking?: string;
  calls?: ScriptedCall[];
  /** The reply stops at the output limit. */
  cutOff?: boolean;
  /** The model declines. Only the Anthropic wire says so. */
  refusal?: boolean;
  /** The connection breaks half way. */
  drop?: boolean;
  /** The wait before the first byte, and between events. */
  delayMs?: number;
  paceMs?: number;
}

export interface ScriptedFailure {
  status: number;
  message?: string;
  code?: string;
  headers?: Record<string, string>;
}

type PlainStep = string | ScriptedCall | ScriptedCall[] | ScriptedReply | ScriptedFailure;
/** The answer to one request: words, calls, a whole reply, a failure, or a function that gives one of those. */
export type Step = PlainStep | ((request: SeenRequest) => PlainStep | Promise<PlainStep>);

/** A reply that is ready to be encoded. */
export interface Outgoing {
  serial: number;
  text: string;
  thinking: string;
  signature: string;
  calls: { id: string; name: string; args: string }[];
  cutOff: boolean;
  refusal?: boolean;
  usage: Usage;
}

export interface ScriptedWire {
  name: WireName;
  serves(path: string): boolean;
  /** Throws for what only this wire's service refuses. */
  parse(body: never): Block[];
  /** The stream's events, as server-sent. */
  encode(reply: Outgoing): string[];
  error(status: number, message: string, code?: string): object;
  overflow(tokens: number, window: number): string;
}

export function insist(holds: unknown, rule: string): asserts holds {
  if (!holds) throw new Error(rule);
}
