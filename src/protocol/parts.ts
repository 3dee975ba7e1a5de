import type { CallPart, Part, ReplyPart, TextPart, Usage } from "./content.ts";

export const textPart = (text: string): TextPart => ({ type: "text", text });

export const toParts = (content: string | Part[]): Part[] =>
  typeof content === "string" ? [textPart(content)] : content;

/** The words of a message, without its thinking, calls and pictures. */
export const textOf = (parts: readonly (Part | ReplyPart)[]): string =>
  parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");

/** The words of a message, with a label in place of each picture. */
export const wordsOf = (parts: readonly Part[]): string =>
  parts.map((part) => (part.type === "text" ? part.text : `[${part.label}]`)).join("\n");

export const callsOf = (parts: readonly ReplyPart[]): CallPart[] => parts.filter((part) => part.type === "call");

export const NO_USAGE: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  input: a.input + b.input,
  cacheRead: a.cacheRead + b.cacheRead,
  cacheWrite: a.cacheWrite + b.cacheWrite,
  output: a.output + b.output,
});

/** One unknown price makes the sum unknown. */
export const addCost = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);

export const promptTokens = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite;
