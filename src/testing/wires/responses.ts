import type { ResponseCreateParams, ResponseInputItem } from "openai/resources/responses/responses";
import { promptTokens } from "../../protocol/parts.ts";
import { type Block, insist, type Outgoing, type ScriptedWire } from "../types.ts";
import { chat, dataOf } from "./chat.ts";
import { namedEvent, pieces } from "./events.ts";

type Content = string | { type: string; text?: string; image_url?: string | null; file_data?: string | null }[];

function contentOf(content: Content, role: Block["role"]): Block[] {
  if (typeof content === "string") return [{ role, kind: "text", text: content }];
  return content.map(({ text, image_url, file_data }) =>
    text === undefined ? { role, kind: "media", text: dataOf(image_url ?? file_data) } : { role, kind: "text", text },
  );
}

function blocksOf(item: ResponseInputItem, index: number, items: ResponseInputItem[]): Block[] {
  switch (item.type) {
    case "function_call":
      return [{ role: "assistant", kind: "call", id: item.call_id, name: item.name, text: item.arguments }];
    case "function_call_output": {
      const id = item.call_id ?? undefined;
      const inner = contentOf(item.output, "user");
      const text = inner.flatMap((each) => (each.kind === "text" ? [each.text] : [])).join("\n");
      return [
        { role: "user", kind: "result", id, text },
        ...inner.filter(({ kind }) => kind === "media").map((each) => ({ ...each, id })),
      ];
    }
    case "reasoning": {
      const next = items[index + 1];
      insist(
        next && !("role" in next && next.role !== "assistant"),
        `reasoning item ${item.id} lacks its following item`,
      );
      insist(item.encrypted_content, `reasoning item ${item.id} was not stored and has no encrypted content`);
      return [
        {
          role: "assistant",
          kind: "thinking",
          text: item.summary.map(({ text }) => text).join(""),
          signature: item.encrypted_content,
        },
      ];
    }
    default:
      if (!("role" in item && "content" in item)) return [];
      return contentOf(
        item.content as Content,
        item.role === "user" || item.role === "assistant" ? item.role : "system",
      );
  }
}

function parse({ tools = [], instructions, input = [], max_output_tokens }: ResponseCreateParams): Block[] {
  insist((max_output_tokens ?? 16) >= 16, "max_output_tokens is below 16");
  return [
    ...tools
      .filter((tool) => tool.type === "function")
      .map((tool): Block => ({ role: "tools", kind: "tool", name: tool.name, text: JSON.stringify(tool) })),
    ...(instructions ? contentOf(instructions, "system") : []),
    ...(typeof input === "string" ? contentOf(input, "user") : input.flatMap(blocksOf)),
  ];
}

function encode({ serial, text, thinking, signature, calls, cutOff, usage }: Outgoing): string[] {
  const items: { item: { id: string } & Record<string, unknown>; empty: object; delta: string; streamed: string }[] =
    [];
  if (thinking) {
    const item = {
      type: "reasoning",
      id: `rs_${serial}`,
      summary: [{ type: "summary_text", text: thinking }],
      encrypted_content: signature,
    };
    items.push({
      item,
      empty: { summary: [], encrypted_content: null },
      delta: "reasoning_summary_text",
      streamed: thinking,
    });
  }
  if (text) {
    const item = {
      type: "message",
      id: `msg_${serial}`,
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text, annotations: [] }],
    };
    items.push({ item, empty: { content: [] }, delta: "output_text", streamed: text });
  }
  for (const { id, name, args } of calls) {
    const item = { type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: args, status: "completed" };
    items.push({ item, empty: { arguments: "" }, delta: "function_call_arguments", streamed: args });
  }
  const status = cutOff ? "incomplete" : "completed";
  const response = {
    id: `resp_${serial}`,
    status,
    incomplete_details: cutOff ? { reason: "max_output_tokens" } : null,
    output: items.map(({ item }) => item),
    usage: {
      input_tokens: promptTokens(usage),
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output,
      total_tokens: promptTokens(usage) + usage.output,
    },
  };
  return [
    { type: "response.created", response: { id: response.id, status: "in_progress", output: [] } },
    ...items.flatMap(({ item, empty, delta, streamed }, output_index) => [
      { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
      ...pieces(streamed).map((piece) => ({
        type: `response.${delta}.delta`,
        output_index,
        item_id: item.id,
        delta: piece,
      })),
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: `response.${status}`, response },
  ].map(namedEvent);
}

export const responses: ScriptedWire = {
  ...chat,
  name: "responses",
  serves: (path) => path.endsWith("/responses"),
  parse,
  encode,
};
