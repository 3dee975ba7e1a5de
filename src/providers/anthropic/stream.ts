// Anthropic's Messages API: replies.
import type * as Sdk from "@anthropic-ai/sdk/resources/messages";
import type { ReplyPart } from "../../protocol/content.ts";
import type { Delta } from "../../protocol/events.ts";
import { NO_USAGE } from "../../protocol/parts.ts";
import { stoppedWith } from "../transport.ts";
import type { Answer, Reader } from "../wire.ts";

const STOPS: Record<string, Answer["stop"]> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "refusal",
};
const VOID_STOPS = ["schema_enforcement_failed", "pause_turn"];

export function reader(onDelta: (delta: Delta) => void): Reader<Sdk.RawMessageStreamEvent> {
  const parts: ReplyPart[] = [];
  const open = new Map<number, ReplyPart | undefined>();
  /** Some compatible servers give a call's arguments at its start, and no deltas. */
  const wholeArgs = new Map<ReplyPart, string>();
  const usage = { ...NO_USAGE };
  let stop = "";

  function count(counts: Partial<Sdk.MessageDeltaUsage> | undefined): void {
    usage.input = counts?.input_tokens ?? usage.input;
    usage.cacheRead = counts?.cache_read_input_tokens ?? usage.cacheRead;
    usage.cacheWrite = counts?.cache_creation_input_tokens ?? usage.cacheWrite;
    usage.output = counts?.output_tokens ?? usage.output;
  }

  function start(block: Sdk.ContentBlock): ReplyPart | undefined {
    switch (block.type) {
      case "text":
        return say({ type: "text", text: "" }, block.text);
      case "thinking":
        return say({ type: "thinking", text: "", opaque: { signature: block.signature ?? "" } }, block.thinking);
      case "redacted_thinking":
        return { type: "thinking", text: "", opaque: { redacted: block.data } };
      case "tool_use": {
        const call: ReplyPart = { type: "call", id: block.id ?? "", name: block.name ?? "", args: "" };
        wholeArgs.set(call, JSON.stringify(block.input ?? {}));
        onDelta({ type: "call", name: call.name });
        return call;
      }
    }
  }

  function say(part: Exclude<ReplyPart, { type: "call" }>, text: string | undefined): ReplyPart {
    if (!text) return part;
    part.text += text;
    onDelta({ type: part.type, text });
    return part;
  }

  function extend(part: ReplyPart, delta: Sdk.RawContentBlockDelta): void {
    if (part.type === "call") part.args += (delta.type === "input_json_delta" && delta.partial_json) || "";
    else if (delta.type === "text_delta") say(part, delta.text);
    else if (delta.type === "thinking_delta") say(part, delta.thinking);
    else if (delta.type === "signature_delta")
      part.opaque = { signature: `${part.opaque?.signature ?? ""}${delta.signature}` };
  }

  function finish(): Answer {
    if (VOID_STOPS.includes(stop)) throw stoppedWith(stop);
    for (const [call, args] of wholeArgs) if (call.type === "call") call.args ||= args;
    const said = parts.filter((part) => part.type !== "text" || part.text);
    return { parts: said, stop: STOPS[stop] ?? "end", usage };
  }

  return {
    read(event) {
      switch (event.type) {
        case "message_start":
          return count(event.message?.usage);
        case "content_block_start": {
          const part = start(event.content_block);
          // A server that gives two blocks one index has finished with the first.
          open.set(event.index, part);
          if (part) parts.push(part);
          return;
        }
        case "content_block_delta": {
          const part = open.get(event.index);
          return part && extend(part, event.delta);
        }
        case "message_delta":
          stop = event.delta?.stop_reason ?? stop;
          return count(event.usage);
        case "message_stop":
          return finish();
      }
    },
  };
}
