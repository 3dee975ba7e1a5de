import type { ChatCompletionCreateParams, ChatCompletionMessageParam } from "openai/resources/chat/completions";
import { promptTokens } from "../../protocol/parts.ts";
import { type Block, insist, type Outgoing, type ScriptedWire } from "../types.ts";
import { bareEvent, pieces } from "./events.ts";

export const dataOf = (url: string | null | undefined): string => url?.slice(url.indexOf(",") + 1) ?? "";

function contentOf({ content }: ChatCompletionMessageParam, role: Block["role"]): Block[] {
  if (typeof content === "string") return content ? [{ role, kind: "text", text: content }] : [];
  return (content ?? []).map((part) => {
    if (part.type === "text") return { role, kind: "text", text: part.text };
    return {
      role,
      kind: "media",
      text: dataOf(part.type === "image_url" ? part.image_url.url : part.type === "file" ? part.file.file_data : ""),
    };
  });
}

function blocksOf(message: ChatCompletionMessageParam & { reasoning_content?: string; reasoning?: string }): Block[] {
  if (message.role === "tool") {
    const content = contentOf(message, "user");
    insist(
      content.every(({ kind }) => kind === "text"),
      "a tool message holds more than text",
    );
    return [
      { role: "user", kind: "result", id: message.tool_call_id, text: content.map(({ text }) => text).join("\n") },
    ];
  }
  if (message.role !== "assistant") return contentOf(message, message.role === "user" ? "user" : "system");
  const thinking = message.reasoning_content || message.reasoning;
  const calls = (message.tool_calls ?? []).filter((call) => call.type === "function");
  insist(message.content || calls.length > 0, "an assistant message has neither content nor calls");
  return [
    ...(thinking ? [{ role: "assistant", kind: "thinking", text: thinking } as const] : []),
    ...contentOf(message, "assistant"),
    ...calls.map(({ id, function: { name, arguments: text } }): Block => ({
      role: "assistant",
      kind: "call",
      id,
      name,
      text,
    })),
  ];
}

function parse({ tools = [], messages }: ChatCompletionCreateParams): Block[] {
  const specs = tools.filter((tool) => tool.type === "function");
  return [
    ...specs.map((tool): Block => ({
      role: "tools",
      kind: "tool",
      name: tool.function.name,
      text: JSON.stringify(tool),
    })),
    ...messages.flatMap(blocksOf),
  ];
}

function encode({ serial, text, thinking, calls, cutOff, usage }: Outgoing): string[] {
  const head = { id: `chatcmpl-${serial}`, object: "chat.completion.chunk", created: 0, model: "scripted" };
  const deltas = [
    { role: "assistant" },
    ...pieces(thinking).map((piece) => ({ reasoning_content: piece })),
    ...pieces(text).map((piece) => ({ content: piece })),
    ...calls.flatMap(({ id, name, args }, index) => [
      { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] },
      ...pieces(args).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  const reason = cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop";
  const counts = {
    prompt_tokens: promptTokens(usage),
    completion_tokens: usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead },
  };
  const chunks = [
    ...deltas.map((delta) => ({ ...head, choices: [{ index: 0, delta, finish_reason: null }] })),
    { ...head, choices: [{ index: 0, delta: {}, finish_reason: reason }] },
    { ...head, choices: [], usage: counts },
  ];
  return [...chunks.map(bareEvent), "data: [DONE]\n\n"];
}

export const chat: ScriptedWire = {
  name: "chat",
  serves: (path) => path.endsWith("/chat/completions"),
  parse,
  encode,
  error: (status, message, code) => ({
    error: { message, type: code ?? (status < 500 ? "invalid_request_error" : "server_error"), code: code ?? null },
  }),
  overflow: (tokens, window) =>
    `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
};
