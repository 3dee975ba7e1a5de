import type { Content, Part, Tool } from "@google/genai";
import { parseJson } from "../../base/json.ts";
import { promptTokens } from "../../protocol/parts.ts";
import { type Block, insist, type Outgoing, type ScriptedWire } from "../types.ts";
import { bareEvent, pieces } from "./events.ts";

const STATUSES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

function blocksOf(
  { functionCall, functionResponse, inlineData, thought, text = "", thoughtSignature: signature }: Part,
  role: Block["role"],
): Block[] {
  if (functionCall)
    return [
      {
        role,
        kind: "call",
        id: functionCall.id,
        name: functionCall.name,
        text: JSON.stringify(functionCall.args),
        signature,
      },
    ];
  if (inlineData) return [{ role, kind: "media", text: inlineData.data ?? "" }];
  if (!functionResponse) return [{ role, kind: thought ? "thinking" : "text", text, signature }];
  const { id, response = {}, parts = [] } = functionResponse;
  const media = parts.map((part): Block => ({ role, kind: "media", id, text: part.inlineData?.data ?? "" }));
  return [
    { role, kind: "result", id, isError: "error" in response, text: String(response.error ?? response.output) },
    ...media,
  ];
}

function parse({
  tools = [],
  systemInstruction,
  contents,
}: {
  tools?: Tool[];
  systemInstruction?: Content;
  contents: Content[];
}): Block[] {
  const turnStart = contents.findLastIndex(
    ({ role, parts = [] }) => role === "user" && !parts.some((part) => part.functionResponse),
  );
  const specs = tools.flatMap((tool) => tool.functionDeclarations ?? []);
  return [
    ...specs.map((spec): Block => ({ role: "tools", kind: "tool", name: spec.name, text: JSON.stringify(spec) })),
    ...(systemInstruction?.parts ?? []).flatMap((part) => blocksOf(part, "system")),
    ...contents.flatMap(({ role, parts = [] }, index) => {
      insist(
        parts.length > 0 && (role === "user" || role === "model"),
        "a content has no parts, or a role other than user and model",
      );
      const firstCall = parts.find((part) => part.functionCall);
      insist(
        index < turnStart || !firstCall || firstCall.thoughtSignature,
        "Function call is missing a thought_signature",
      );
      return parts.flatMap((part) => blocksOf(part, role === "model" ? "assistant" : "user"));
    }),
  ];
}

/** Gemini sends arguments as an object, so it has no way to send broken ones. */
const toObject = (args: string) => parseJson(args) ?? {};

function encode({ text, thinking, signature, calls, cutOff, usage }: Outgoing): string[] {
  const parts = [
    ...pieces(thinking).map((piece) => ({ text: piece, thought: true })),
    ...pieces(text).map((piece) => ({ text: piece })),
    ...calls.map(({ id, name, args }, index) => ({
      functionCall: { id, name, args: toObject(args) },
      thoughtSignature: index === 0 ? signature : undefined,
    })),
  ];
  const usageMetadata = {
    promptTokenCount: promptTokens(usage),
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output,
  };
  return [
    ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
    { candidates: [{ finishReason: cutOff ? "MAX_TOKENS" : "STOP" }], usageMetadata },
  ].map(bareEvent);
}

export const gemini: ScriptedWire = {
  name: "gemini",
  serves: (path) => path.endsWith(":streamGenerateContent"),
  parse,
  encode,
  error: (status, message, code) => ({
    error: { code: status, message, status: code ?? STATUSES[status] ?? "INTERNAL" },
  }),
  overflow: (tokens, window) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
};
