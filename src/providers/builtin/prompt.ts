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

/**
 * The part of a schema that the library's grammar can express. The engine checks the rest.
 * The grammar writes every property, so an optional argument may be null, which the engine reads as left out.
 */
function forGrammar(schema: Schema, isTop = true): object {
  const { type, description, properties, required = [], items } = schema;
  const inner = (each: Schema) => forGrammar(each, false);
  if (isTop || properties) {
    // Further down, nothing would take a null out again.
    if (!isTop && required.length < Object.keys(properties!).length)
      return { description: description ?? JSON.stringify(schema), type: "object", additionalProperties: true };
    const entries = Object.entries(properties ?? {});
    const all = entries.map(([key, each]) => [key, required.includes(key) ? inner(each) : orNull(inner(each))]);
    return { description, type: "object", properties: Object.fromEntries(all) };
  }
  const branches = schema.anyOf ?? schema.oneOf ?? (Array.isArray(type) && type.map((each) => ({ type: each, items })));
  if (schema.enum || "const" in schema) return { description, enum: schema.enum ?? [schema.const] };
  if (branches) return { description, oneOf: branches.map(inner) };
  if (type === "array") return { description, type, items: items && inner(items) };
  if (type === "object") return { description, type, additionalProperties: true };
  return type ? { description, type } : { description, ...ANYTHING };
}

function orNull({ description, ...schema }: Schema): object {
  const isScalar = typeof schema.type === "string" && Object.keys(schema).length === 1;
  return { description, ...(isScalar ? { type: [schema.type, "null"] } : { oneOf: [schema, { type: "null" }] }) };
}
