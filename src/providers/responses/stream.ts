// OpenAI's Responses API: replies. Deltas are only shown, since each item comes again whole.
import type * as Sdk from "openai/resources/responses/responses";
import type { ReplyPart } from "../../protocol/content.ts";
import type { Delta } from "../../protocol/events.ts";
import { streamFailure } from "../transport.ts";
import { type Answer, type Reader, usageOf } from "../wire.ts";

export function reader(onDelta: (delta: Delta) => void): Reader<Sdk.ResponseStreamEvent> {
  const done: Sdk.ResponseOutputItem[] = [];
  return {
    read(event) {
      switch (event.type) {
        case "response.output_text.delta":
        case "response.refusal.delta":
          return void onDelta({ type: "text", text: event.delta });
        case "response.reasoning_summary_text.delta":
        case "response.reasoning_text.delta":
          return void onDelta({ type: "thinking", text: event.delta });
        case "response.reasoning_summary_part.added":
          return event.summary_index > 0 ? void onDelta({ type: "thinking", text: "\n\n" }) : undefined;
        case "response.output_item.added":
          return event.item.type === "function_call"
            ? void onDelta({ type: "call", name: event.item.name })
            : undefined;
        case "response.output_item.done":
          return void done.push(event.item);
        case "response.completed":
        case "response.incomplete":
          return answerOf(event.response, done, event.type === "response.incomplete");
        case "response.failed":
          throw streamFailure(event.response.error ?? { message: "the response failed" });
        case "error":
          throw streamFailure(event);
      }
    },
  };
}

function answerOf(response: Sdk.Response, done: Sdk.ResponseOutputItem[], incomplete: boolean): Answer {
  // An item that was cut off may be in the final list only.
  const items = response.output?.length > done.length ? response.output : done;
  const refused =
    response.incomplete_details?.reason === "content_filter" ||
    items.some((item) => item.type === "message" && item.content?.some(({ type }) => type === "refusal"));
  const cutOff = incomplete || response.status === "incomplete";
  const { input_tokens, input_tokens_details: details, output_tokens } = response.usage ?? {};
  return {
    parts: items.flatMap(partsOf),
    stop: refused ? "refusal" : cutOff ? "length" : "end",
    usage: usageOf(
      input_tokens ?? 0,
      details?.cached_tokens ?? 0,
      details?.cache_write_tokens ?? 0,
      output_tokens ?? 0,
    ),
  };
}

function partsOf(item: Sdk.ResponseOutputItem): ReplyPart[] {
  switch (item.type) {
    case "message": {
      const text = (item.content ?? []).map((part) => (part.type === "refusal" ? part.refusal : part.text)).join("");
      return text
        ? [{ type: "text", text, opaque: { id: item.id, status: item.status, phase: item.phase ?? undefined } }]
        : [];
    }
    case "function_call": {
      const { id, status, call_id, name, arguments: args } = item;
      return [{ type: "call", id: call_id ?? "", name: name ?? "", args: args ?? "", opaque: { id, status } }];
    }
    case "reasoning": {
      const text = [...(item.summary ?? []), ...(item.content ?? [])].map((part) => part.text).join("\n\n");
      // Nothing is stored at the service, so an item that is only an id cannot go back.
      return [
        { type: "thinking", text, opaque: item.encrypted_content || item.content?.length ? { item } : undefined },
      ];
    }
    default:
      return [];
  }
}
