// Google's Gemini API: requests.
import type * as Sdk from "@google/genai";
import type { ReplyPart } from "../../protocol/content.ts";
import { budgetFor } from "../facts.ts";
import { UNSIGNED_CALL } from "../replay.ts";
import { mapSchema, type Schema } from "../schemas.ts";
import { type Content, type Envelope, type Result, type Target, type Wire, wordsOf } from "../wire.ts";
import { reader, type Signature } from "./stream.ts";

interface Body {
  systemInstruction?: Sdk.Content;
  tools?: Sdk.Tool[];
  generationConfig: Sdk.GenerationConfig;
  contents: Sdk.Content[];
}

/** A Pro model refuses not to think. */
const LEAST_PRO_BUDGET = 128;

/** Before version 3, calls have no ids and need no signatures, and results hold no media. */
const isOld = ({ id }: Target) => /^gemini-[12]\./.test(id);

export const wire: Wire<Sdk.GenerateContentResponse> = {
  path: (id) => `/models/${encodeURIComponent(id.replace(/^models\//, ""))}:streamGenerateContent?alt=sse`,
  headers: (key): Record<string, string> => (key ? { "x-goog-api-key": key } : {}),
  envelope(envelope, target): Body {
    const functionDeclarations = envelope.tools.map(({ name, description, input }) => ({
      name,
      description,
      parametersJsonSchema: mapSchema(input, constAsEnum),
    }));
    return {
      systemInstruction: envelope.system.trim() ? { parts: [{ text: envelope.system }] } : undefined,
      tools: functionDeclarations.length > 0 ? [{ functionDeclarations }] : undefined,
      generationConfig: { maxOutputTokens: envelope.cap, thinkingConfig: thinkingOf(envelope, target) },
      contents: [],
    };
  },
  user: (content): Sdk.Content[] => [{ role: "user", parts: content.map(block) }],
  assistant(parts, target): Sdk.Content[] {
    const firstCall = parts.find(({ type }) => type === "call");
    return [{ role: "model", parts: parts.flatMap((part) => replyBlocks(part, part === firstCall, target)) }];
  },
  results(results, target): Sdk.Content[] {
    const answers = { role: "user", parts: results.map((result) => resultBlock(result, target)) };
    const media = isOld(target) ? results.flatMap(mediaOf) : [];
    return media.length > 0 ? [answers, { role: "user", parts: media }] : [answers];
  },
  reader,
};

/** Gemini ignores `const`. */
function constAsEnum(schema: Schema): Schema {
  const { const: value, ...rest } = schema;
  return "const" in schema ? { ...rest, enum: [value] } : schema;
}

function thinkingOf({ thinking, cap }: Envelope, { facts, id }: Target): Sdk.ThinkingConfig | undefined {
  if (!thinking) return facts.thinking?.length ? { includeThoughts: true } : undefined;
  if (facts.control === "budget")
    return {
      includeThoughts: thinking !== "off",
      thinkingBudget:
        Math.min(budgetFor(thinking, cap), budgetFor("high", cap)) || (id.includes("-pro") ? LEAST_PRO_BUDGET : 0),
    };
  const level = thinking === "off" ? "low" : thinking === "max" ? "high" : thinking;
  return { includeThoughts: true, thinkingLevel: level.toUpperCase() as Sdk.ThinkingLevel };
}

const block = (part: Content): Sdk.Part =>
  part.type === "text" ? { text: part.text } : { inlineData: { mimeType: part.mediaType, data: part.data } };

const mediaOf = ({ content }: Result) => content.filter(({ type }) => type === "media").map(block);

function resultBlock(result: Result, target: Target): Sdk.Part {
  const { callId, name, isError, content } = result;
  const response = { [isError ? "error" : "output"]: wordsOf(content) };
  if (isOld(target)) return { functionResponse: { name, response } };
  const parts = mediaOf(result);
  return { functionResponse: { id: callId, name, response, parts: parts.length > 0 ? parts : undefined } };
}

function replyBlocks(part: ReplyPart, isFirstCall: boolean, target: Target): Sdk.Part[] {
  if (part.type === "call") {
    const functionCall = { id: isOld(target) ? undefined : part.id, name: part.name, args: JSON.parse(part.args) };
    const standIn = isFirstCall && !isOld(target) ? UNSIGNED_CALL : undefined;
    return [{ functionCall, thoughtSignature: (part.opaque?.signature as string | undefined) ?? standIn }];
  }
  // Each signature goes back on just the text that it came with. Thoughts without one are only summaries.
  const thought = part.type === "thinking" || undefined;
  const blocks: Sdk.Part[] = [];
  const unsigned = (text: string) => text && !thought && blocks.push({ text });
  let at = 0;
  for (const { from, to, signature } of (part.opaque?.signatures ?? []) as Signature[]) {
    unsigned(part.text.slice(at, from));
    blocks.push({ text: part.text.slice(from, to), thought, thoughtSignature: signature });
    at = to;
  }
  unsigned(part.text.slice(at));
  return blocks;
}
