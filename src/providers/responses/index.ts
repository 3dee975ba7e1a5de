// OpenAI's Responses API: requests.
import type * as Sdk from "openai/resources/responses/responses";
import type { ReplyPart } from "../../protocol/content.ts";
import { bearer, type Content, dataUrl, isPdf, type Target, unlessEmpty, type Wire, wordsOf } from "../wire.ts";
import { reader } from "./stream.ts";

const SMALLEST_CAP = 16;
/** A ChatGPT plan takes function tools only inside a namespace. */
const NAMESPACE = "snaffle";

export const wire: Wire<Sdk.ResponseStreamEvent> = {
  path: () => "/responses",
  headers: bearer,
  envelope(
    { system, tools, thinking, cap, cacheKey },
    { id, facts, preset, noSummary },
  ): Sdk.ResponseCreateParamsStreaming {
    // Left out, `strict` may turn itself on, and the model then fills in every optional argument.
    const functions = tools.map(({ name, description, input }) => ({
      type: "function" as const,
      name,
      description,
      parameters: input as Record<string, unknown>,
      strict: false,
    }));
    const grouped = preset.planFor && functions.length > 0;
    const reasons = thinking !== undefined || Boolean(facts.thinking?.length);
    return {
      model: id,
      stream: true,
      store: false,
      max_output_tokens: preset.planFor ? undefined : Math.max(cap, SMALLEST_CAP),
      prompt_cache_key: preset.wire === "responses" ? cacheKey.slice(0, 64) : undefined,
      reasoning: reasons
        ? { effort: thinking === "off" ? "none" : thinking, summary: noSummary ? undefined : "auto" }
        : undefined,
      include: reasons ? ["reasoning.encrypted_content"] : undefined,
      instructions: system.trim() ? system : undefined,
      tools: grouped
        ? [{ type: "namespace", name: NAMESPACE, description: "The agent's tools.", tools: functions }]
        : unlessEmpty(functions),
      input: [],
    };
  },
  user: (content): Sdk.ResponseInput => [{ role: "user", content: content.map(block) }],
  assistant,
  results: (results): Sdk.ResponseInput =>
    results.map(({ callId, content }) => ({
      type: "function_call_output",
      call_id: callId,
      output: content.every(({ type }) => type === "text") ? wordsOf(content) : content.map(block),
    })),
  reader,
};

function block(part: Content): Sdk.ResponseInputContent {
  if (part.type === "text") return { type: "input_text", text: part.text };
  return isPdf(part)
    ? { type: "input_file", filename: "document.pdf", file_data: dataUrl(part) }
    : { type: "input_image", detail: "auto", image_url: dataUrl(part) };
}

function assistant(parts: ReplyPart[], { preset }: Target): Sdk.ResponseInput {
  // Reasoning needs the item after it, and an item's id needs the reasoning before it.
  const followed = parts.slice(0, parts.findLastIndex(({ type }) => type !== "thinking") + 1);
  const whole = followed.every((part) => part.type !== "thinking" || part.opaque?.item);
  return followed.flatMap((part): Sdk.ResponseInput => {
    if (part.type === "thinking") return whole ? [part.opaque!.item as Sdk.ResponseReasoningItem] : [];
    const kept = { ...part.opaque, id: whole ? (part.opaque?.id as string) : undefined };
    if (part.type === "call") {
      const namespace = preset.planFor && NAMESPACE;
      return [{ type: "function_call", ...kept, call_id: part.id, namespace, name: part.name, arguments: part.args }];
    }
    const content = [{ type: "output_text" as const, text: part.text, annotations: [] }];
    return [{ type: "message", role: "assistant", status: "completed", ...kept, content } as Sdk.ResponseOutputMessage];
  });
}
