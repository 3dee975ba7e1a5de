// Estimates, for the part of a prompt that the provider has not counted yet.
import type { Part, ReplyPart } from "../protocol/content.ts";
import type { Message, Prompt } from "./model.ts";

export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_PART = 4;
const TOKENS_PER_PICTURE = 1600;

export const textTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

function partTokens(part: Part | ReplyPart): number {
  if (part.type === "media") return TOKENS_PER_PICTURE;
  return TOKENS_PER_PART + textTokens(part.type === "call" ? part.args : part.text);
}

export const partsTokens = (parts: readonly (Part | ReplyPart)[]): number =>
  parts.reduce((sum, part) => sum + partTokens(part), 0);

/** A message never changes, so it is measured once. */
const measured = new WeakMap<Message, number>();

export function messageTokens(message: Message): number {
  let tokens = measured.get(message);
  if (tokens === undefined) {
    tokens = partsTokens(message.role === "results" ? message.results.flatMap(({ parts }) => parts) : message.parts);
    measured.set(message, tokens);
  }
  return tokens;
}

export const estimateTokens = ({ system, tools, messages }: Prompt): number =>
  messages.reduce((sum, message) => sum + messageTokens(message), textTokens(system + JSON.stringify(tools)));
