import type { ContentBlockParam, MessageCreateParams } from "@anthropic-ai/sdk/resources/messages";
import { type Block, insist, type Outgoing, type ScriptedWire } from "../types.ts";
import { namedEvent, pieces } from "./events.ts";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const partsOf = <Part>(content: string | Part[] | undefined) =>
  typeof content === "string" ? [{ type: "text" as const, text: content }] : (content ?? []);

function blocksOf(part: ContentBlockParam, role: Block["role"]): Block[] {
  const base = { role, mark: "cache_control" in part && Boolean(part.cache_control) };
  switch (part.type) {
    case "text":
      insist(part.text.trim(), "a text block is empty");
      return [{ ...base, kind: "text", text: part.text }];
    case "thinking":
      insist(part.signature, "a thinking block has no signature");
      return [{ ...base, kind: "thinking", text: part.thinking, signature: part.signature }];
    case "tool_use":
      return [{ ...base, kind: "call", id: part.id, name: part.name, text: JSON.stringify(part.input) }];
    case "tool_result": {
      const inner = (partsOf(part.content) as ContentBlockParam[]).flatMap((each) => blocksOf(each, role));
      const media = inner.filter(({ kind }) => kind === "media");
      insist(!part.is_error || media.length === 0, "a failed result holds more than text");
      const text = inner.flatMap((each) => (each.kind === "text" ? [each.text] : [])).join("\n");
      return [
        { ...base, kind: "result", id: part.tool_use_id, isError: part.is_error ?? false, text },
        ...media.map((each) => ({ ...each, id: part.tool_use_id })),
      ];
    }
    case "image":
    case "document":
      return [{ ...base, kind: "media", text: "data" in part.source ? part.source.data : "" }];
    default:
      return [];
  }
}

function parse(body: MessageCreateParams): Block[] {
  insist(Number.isInteger(body.max_tokens), "max_tokens is required");
  insist(
    body.thinking?.type !== "enabled" || body.thinking.budget_tokens < body.max_tokens,
    "budget_tokens must be less than max_tokens",
  );
  insist(body.messages.at(-1)?.role !== "assistant", "the conversation must end with a user message");
  const blocks = (body.tools ?? []).map(({ cache_control, ...tool }): Block => {
    return {
      role: "tools",
      kind: "tool",
      name: "name" in tool ? tool.name : undefined,
      text: JSON.stringify(tool),
      mark: Boolean(cache_control),
    };
  });
  blocks.push(...partsOf(body.system).flatMap((part) => blocksOf(part, "system")));
  for (const { role, content } of body.messages) {
    insist(content.length > 0, "a message is empty");
    blocks.push(...partsOf(content).flatMap((part) => blocksOf(part, role)));
  }
  if (body.cache_control) blocks.at(-1)!.mark = true;
  insist(blocks.filter(({ mark }) => mark).length <= 4, "there are more than 4 cache breakpoints");
  return blocks;
}

function encode({ serial, text, thinking, signature, calls, cutOff, refusal, usage }: Outgoing): string[] {
  const content: [start: object, deltas: object[]][] = [];
  if (thinking) {
    const deltas = pieces(thinking).map((piece) => ({ type: "thinking_delta", thinking: piece }));
    content.push([
      { type: "thinking", thinking: "", signature: "" },
      [...deltas, { type: "signature_delta", signature }],
    ]);
  }
  if (text)
    content.push([{ type: "text", text: "" }, pieces(text).map((piece) => ({ type: "text_delta", text: piece }))]);
  for (const { id, name, args } of calls) {
    content.push([
      { type: "tool_use", id, name, input: {} },
      pieces(args).map((piece) => ({ type: "input_json_delta", partial_json: piece })),
    ]);
  }
  const counts = {
    input_tokens: usage.input,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
    output_tokens: 1,
  };
  const reason = refusal ? "refusal" : cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
  return [
    {
      type: "message_start",
      message: {
        id: `msg_${serial}`,
        type: "message",
        role: "assistant",
        model: "scripted",
        content: [],
        usage: counts,
      },
    },
    ...content.flatMap(([start, deltas], index) => [
      { type: "content_block_start", index, content_block: start },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: reason }, usage: { output_tokens: usage.output } },
    { type: "message_stop" },
  ].map(namedEvent);
}

export const anthropic: ScriptedWire = {
  name: "anthropic",
  serves: (path) => path.endsWith("/messages"),
  parse,
  encode,
  error: (status, message, code) => ({
    type: "error",
    error: { type: code ?? ERROR_TYPES[status] ?? "api_error", message },
  }),
  overflow: (tokens, window) => `prompt is too long: ${tokens} tokens > ${window} maximum`,
};
