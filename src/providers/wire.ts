// What one wire has to know. Sending, caching of bytes, errors and prices are the same for all.
import type { CallResult, Reply } from "../plugin/model.ts";
import type { Part, ReplyPart, ToolSpec, Usage } from "../protocol/content.ts";
import type { Delta } from "../protocol/events.ts";
import type { Thinking, WireName } from "../protocol/names.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Facts } from "./facts.ts";
import type { Preset } from "./presets.ts";

/** The model that a request goes to. */
export interface Target {
  /** `provider/id` */
  name: string;
  id: string;
  facts: Facts;
  preset: Preset;
  endpoint: Endpoint;
  /** The service has refused to show this account a summary of the model's reasoning. */
  noSummary?: boolean;
}

/** All of a request but its messages. */
export interface Envelope {
  system: string;
  tools: readonly ToolSpec[];
  /** One that the model accepts. */
  thinking?: Thinking;
  cap: number;
  cacheKey: string;
}

/** A part with its bytes at hand, in base64. Text is never blank, and media is of a kind that the model takes. */
export type Content =
  | Extract<Part, { type: "text" }>
  | { type: "media"; mediaType: string; data: string; label: string };

export type Result = Pick<CallResult, "callId" | "name" | "isError"> & { content: Content[] };

export type Answer = Omit<Reply, "cost">;

export interface Reader<Event> {
  /** Gives the answer at the terminal event. Throws a Failure for an error inside the stream. */
  read(event: Event): Answer | void;
  /** The stream has closed, or said `[DONE]`. Gives the answer if it was whole. */
  end?(saidDone: boolean): Answer | undefined;
}

export interface Wire<Event = never> {
  path(id: string): string;
  headers(key: string | undefined, endpoint: Endpoint): Record<string, string>;
  /** The body. Its last key must be the list that the items below are added to. */
  envelope(envelope: Envelope, target: Target): object;
  user(content: Content[], target: Target): object[];
  /** The parts are safe to replay: see `replay.ts`. */
  assistant(parts: ReplyPart[], target: Target): object[];
  results(results: Result[], target: Target): object[];
  /** It caches only at marks. Its user and result items must then end with a list of blocks. */
  marks?(target: Target): boolean;
  reader(onDelta: (delta: Delta) => void): Reader<Event>;
}

export const loadWire = async (name: WireName): Promise<Wire> => (await WIRES[name]()).wire;

const WIRES = {
  anthropic: () => import("./anthropic/index.ts"),
  chat: () => import("./chat/index.ts"),
  responses: () => import("./responses/index.ts"),
  gemini: () => import("./gemini/index.ts"),
};

export const bearer = (key: string | undefined): Record<string, string> =>
  key ? { authorization: `Bearer ${key}` } : {};

export const dataUrl = ({ mediaType, data }: { mediaType: string; data: string }): string =>
  `data:${mediaType};base64,${data}`;

export const isPdf = ({ mediaType }: { mediaType: string }): boolean => mediaType === "application/pdf";

export const wordsOf = (content: Content[]): string =>
  content.map((part) => (part.type === "text" ? part.text : `[${part.label}]`)).join("\n\n");

/** The counts of a service whose figure for the prompt includes what was cached. */
export const usageOf = (prompt = 0, cacheRead = 0, cacheWrite = 0, output = 0): Usage => ({
  input: Math.max(0, prompt - cacheRead - cacheWrite),
  cacheRead,
  cacheWrite,
  output,
});

/** A list that is left out when empty, as `tools` must be. */
export const unlessEmpty = <Item>(list: Item[]): Item[] | undefined => (list.length > 0 ? list : undefined);
