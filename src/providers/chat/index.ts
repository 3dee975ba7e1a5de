// The Chat Completions API, which most services speak, each in its own way: requests.
import type * as Sdk from "openai/resources/chat/completions";
import type { ReplyPart, ToolSpec } from "../../protocol/content.ts";
import { callsOf, textOf, textPart } from "../../protocol/parts.ts";
import { budgetFor } from "../facts.ts";
import { CACHE_CONTROL } from "../marks.ts";
import { makerOf, presetFor } from "../presets.ts";
import { UNSIGNED_CALL } from "../replay.ts";
import { mapSchema, type Schema } from "../schemas.ts";
import {
  bearer,
  type Content,
  dataUrl,
  type Envelope,
  isPdf,
  type Target,
  unlessEmpty,
  type Wire,
  wordsOf,
} from "../wire.ts";
import { type Chunk, reader, type Reasoning } from "./stream.ts";

type Item = Sdk.ChatCompletionMessageParam;

const marks = ({ preset, id }: Target) => Boolean(preset.marksClaude) && id.includes("claude");

export const wire: Wire<Chunk> = {
  path: () => "/chat/completions",
  headers: bearer,
  envelope(envelope, target): Sdk.ChatCompletionCreateParamsStreaming {
    const { system, tools, cap } = envelope;
    const { id, preset } = target;
    // A gateway passes the cap on to the model's maker under the name that it came by.
    const { capField = "max_tokens" } = preset.baseUrl ? preset : presetFor(makerOf(id) ?? "");
    const marked = [{ ...textPart(system), cache_control: CACHE_CONTROL }];
    return {
      model: id,
      [capField]: cap,
      stream: true,
      stream_options: { include_usage: true },
      ...thinkingOf(envelope, target),
      tools: unlessEmpty(tools.map((tool) => toolOf(tool, target))),
      messages: system.trim() ? [{ role: "system", content: marks(target) ? marked : system }] : [],
    };
  },
  user,
  assistant,
  results(results, target): Item[] {
    const items = results.map((result): Item => {
      const words = wordsOf(result.content);
      return { role: "tool", tool_call_id: result.callId, content: marks(target) ? [textPart(words)] : words };
    });
    // A result takes text only.
    const media = results.flatMap(({ content }) =>
      content.flatMap((part) =>
        part.type === "media" ? [textPart(`From the results above, ${part.label}:`), part] : [],
      ),
    );
    return media.length > 0 ? [...items, ...user(media, target)] : items;
  },
  marks,
  reader,
};

function thinkingOf({ thinking, cap }: Envelope, { preset, facts }: Target): object {
  if (!thinking) return {};
  const effort = thinking === "off" ? "none" : thinking;
  const toggle = { thinking: { type: thinking === "off" ? "disabled" : "enabled" } };
  switch (preset.thinkingField) {
    case undefined:
      return facts.control === "switch" ? toggle : { reasoning_effort: effort };
    case "thinking":
      return thinking === "off" ? toggle : { ...toggle, reasoning_effort: effort };
    case "reasoning":
      return { reasoning: { effort } };
    default:
      return { [preset.thinkingField]: budgetFor(thinking, cap) };
  }
}

function toolOf({ name, description, input }: ToolSpec, { preset }: Target): Sdk.ChatCompletionTool {
  const parameters = (preset.typeInBranches ? mapSchema(input, typeIntoBranches) : input) as Schema;
  return { type: "function", function: { name, description, parameters } };
}

function typeIntoBranches(schema: Schema): Schema {
  const { type, anyOf, ...rest } = schema;
  return type && anyOf ? { ...rest, anyOf: anyOf.map((branch) => ({ type, ...branch })) } : schema;
}

function user(content: Content[], target: Target): Item[] {
  const plain = !marks(target) && content.every(({ type }) => type === "text");
  return [{ role: "user", content: plain ? wordsOf(content) : content.map(block) }];
}

function block(part: Content): Sdk.ChatCompletionContentPart {
  if (part.type === "text") return textPart(part.text);
  return isPdf(part)
    ? { type: "file", file: { filename: "document.pdf", file_data: dataUrl(part) } }
    : { type: "image_url", image_url: { url: dataUrl(part) } };
}

function assistant(parts: ReplyPart[], { preset, id }: Target): Item[] {
  const thought = parts.find((part) => part.type === "thinking");
  const { field, details } = (thought?.opaque ?? {}) as Reasoning;
  const unsigned = /^gemini-(?![12]\.)/.test(id) ? { google: { thought_signature: UNSIGNED_CALL } } : undefined;
  const calls = callsOf(parts).map(({ id, name, args, opaque }, index) => ({
    id,
    type: "function" as const,
    function: { name, arguments: args },
    extra_content: opaque?.extra ?? (index === 0 ? unsigned : undefined),
  }));
  return [
    {
      role: "assistant",
      content: `${field === "inline" ? `<think>${thought!.text}</think>\n\n` : ""}${textOf(parts)}`,
      ...(preset.alwaysReasoning && { reasoning_content: "" }),
      // Reasoning goes back in the field that it came in.
      ...(details ? { reasoning_details: details } : field && field !== "inline" && { [field]: thought!.text }),
      tool_calls: unlessEmpty(calls),
    },
  ];
}
