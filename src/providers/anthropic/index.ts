// Anthropic's Messages API: requests.
import type * as Sdk from "@anthropic-ai/sdk/resources/messages";
import type { ReplyPart } from "../../protocol/content.ts";
import { budgetFor } from "../facts.ts";
import { CACHE_CONTROL } from "../marks.ts";
import {
  bearer,
  type Content,
  type Envelope,
  isPdf,
  type Result,
  type Target,
  unlessEmpty,
  type Wire,
  wordsOf,
} from "../wire.ts";
import { reader } from "./stream.ts";

/** The older of the two versions, which gateways and compatible servers also know. */
const VERSION = "2023-06-01";
const SMALLEST_BUDGET = 1024;

export const wire: Wire<Sdk.RawMessageStreamEvent> = {
  path: () => "/messages",
  // Gateways differ over which header they read.
  headers: (key, { vendor, keySetting }) => ({
    "anthropic-version": VERSION,
    ...(key && !keySetting.endsWith("_AUTH_TOKEN") && { "x-api-key": key }),
    ...(!(vendor && key?.startsWith("sk-ant-api")) && bearer(key)),
  }),
  envelope: (envelope, target): Sdk.MessageCreateParamsStreaming => ({
    model: target.id,
    max_tokens: envelope.cap,
    stream: true,
    ...thinkingOf(envelope, target),
    tools: unlessEmpty(
      envelope.tools.map(({ name, description, input }) => ({
        name,
        description,
        input_schema: input as Sdk.Tool.InputSchema,
      })),
    ),
    system: envelope.system.trim()
      ? [{ type: "text", text: envelope.system, cache_control: CACHE_CONTROL }]
      : undefined,
    messages: [],
  }),
  user: (content): Sdk.MessageParam[] => [{ role: "user", content: content.map(block) }],
  assistant: (parts): Sdk.MessageParam[] => [{ role: "assistant", content: parts.flatMap(replyBlock) }],
  results: (results): Sdk.MessageParam[] => [{ role: "user", content: results.map(resultBlock) }],
  marks: () => true,
  reader,
};

function thinkingOf(
  { thinking, cap }: Envelope,
  { facts, id }: Target,
): Pick<Sdk.MessageCreateParams, "thinking" | "output_config"> {
  const adaptive = { type: "adaptive", ...(id.includes("claude") && { display: "summarized" as const }) } as const;
  // A model that always thinks shows none of it unless asked.
  if (!thinking) return facts.thinking?.length && !facts.thinking.includes("off") ? { thinking: adaptive } : {};
  if (thinking === "off") return { thinking: { type: "disabled" } };
  if (facts.control !== "budget")
    return { thinking: adaptive, output_config: { effort: thinking === "minimal" ? "low" : thinking } };
  const budget_tokens = budgetFor(thinking, cap);
  return budget_tokens < SMALLEST_BUDGET ? {} : { thinking: { type: "enabled", budget_tokens } };
}

function block(part: Content): Sdk.TextBlockParam | Sdk.ImageBlockParam | Sdk.DocumentBlockParam {
  if (part.type === "text") return { type: "text", text: part.text };
  const { mediaType, data } = part;
  return isPdf(part)
    ? { type: "document", source: { type: "base64", media_type: "application/pdf", data } }
    : { type: "image", source: { type: "base64", media_type: mediaType as Sdk.Base64ImageSource["media_type"], data } };
}

function replyBlock(part: ReplyPart): Sdk.ContentBlockParam[] {
  if (part.type === "text") return [{ type: "text", text: part.text }];
  if (part.type === "call") return [{ type: "tool_use", id: part.id, name: part.name, input: JSON.parse(part.args) }];
  const { signature, redacted } = (part.opaque ?? {}) as { signature?: string; redacted?: string };
  if (redacted) return [{ type: "redacted_thinking", data: redacted }];
  return signature ? [{ type: "thinking", thinking: part.text, signature }] : [];
}

const resultBlock = ({ callId, isError, content }: Result): Sdk.ToolResultBlockParam => ({
  type: "tool_result",
  tool_use_id: callId,
  is_error: isError || undefined,
  // An error takes text only.
  content: isError || content.every(({ type }) => type === "text") ? wordsOf(content) : content.map(block),
});
