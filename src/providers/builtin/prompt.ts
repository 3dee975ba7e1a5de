// A prompt in node-llama-cpp's terms.
import { parseJson } from "../../base/json.ts";
import type { Prompt } from "../../plugin/model.ts";
import type { ToolSpec } from "../../protocol/content.ts";
import { callsOf, wordsOf } from "../../protocol/parts.ts";
import { alternating } from "../replay.ts";
import type { Functions, Item, Piece } from "./llama.ts";

/** There, all the steps between two messages are one response, and a call holds its result. It ends with an open one. */
export function historyOf({ system, messages: given }: Prompt, ownName: string): Item[] {
  const history: Item[] = system.trim() ? [{ type: "system", text: system }] : [];
  const messages = alternating(given);
  function response(): Piece[] {
    const last = history.at(-1);
    return last?.type === "model" ? last.response : (history.push({ type: "model", response: [] }), response());
  }
  for (const [index, message] of messages.entries()) {
    if (message.role === "user") history.push({ type: "user", text: wordsOf(message.parts) });
    if (message.role !== "assistant") continue;
    for (const part of message.parts) {
      if (part.type === "text") response().push(part.text);
      if (part.type === "thinking" && message.model === ownName)
        response().push({ type: "segment", segmentType: "thought", text: part.text, ended: true });
    }
    const next = messages[index + 1];
    for (const [place, { name, args }] of callsOf(message.parts).entries()) {
      const result = wordsOf((next?.role === "results" && next.results[place]?.parts) || []);
      response().push({
        type: "functionCall",
        name,
        params: parseJson(args) ?? {},
        result,
        startsNewChunk: place === 0,
      });
    }
  }
  if (messages.at(-1)?.role === "assistant") history.push({ type: "user", text: "Continue." });
  response();
  return history;
}

export const functionsOf = (tools: readonly ToolSpec[]): Functions | undefined =>
  tools.length === 0
    ? undefined
    : Object.fromEntries(
        tools.map(({ name, description, input }) => [name, { description, params: forGrammar(input) }]),
      );

interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

const SCALARS = ["string", "number", "boolean", "null"];
const ANYTHING = { oneOf: [{ type: SCALARS }, { type: "array" }, { type: "object", additionalProperties: true }] };

/** The part of a schema that the library's grammar can express. The engine checks the rest. */
function forGrammar(schema: Schema): object {
  const { type, description, properties, required = [], items } = schema;
  const branches = schema.anyOf ?? schema.oneOf ?? (Array.isArray(type) && type.map((each) => ({ type: each, items })));
  if (properties) {
    // The grammar demands each property that it is given, and a model then makes values up. Optional ones are only told of.
    const entries = Object.entries(properties);
    const needed = entries.filter(([key]) => required.includes(key)).map(([key, each]) => [key, forGrammar(each)]);
    const optional = entries.filter(([key]) => !required.includes(key));
    const told = optional.length > 0 && `Optional: ${JSON.stringify(Object.fromEntries(optional)).replaceAll('"', "")}`;
    return {
      type: "object",
      description: [description, told].filter(Boolean).join(" ") || undefined,
      properties: Object.fromEntries(needed),
      additionalProperties: optional.length > 0 || undefined,
    };
  }
  if (schema.enum || schema.const !== undefined) return { description, enum: schema.enum ?? [schema.const] };
  if (branches) return { description, oneOf: branches.map(forGrammar) };
  if (type === "array") return { description, type, items: items && forGrammar(items) };
  if (type === "object") return { description, type, additionalProperties: true };
  return type ? { description, type } : { description, ...ANYTHING };
}
