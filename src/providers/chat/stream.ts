// The Chat Completions API: replies.
import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import type { CompletionUsage } from "openai/resources/completions";
import { parseJson } from "../../base/json.ts";
import type { CallPart, ReplyPart, Usage } from "../../protocol/content.ts";
import type { Delta } from "../../protocol/events.ts";
import { textPart } from "../../protocol/parts.ts";
import { stoppedWith, streamFailure } from "../transport.ts";
import { type Answer, type Reader, usageOf } from "../wire.ts";
import { thinkTags } from "./think-tags.ts";

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;
const STOPS: Record<string, Answer["stop"]> = { length: "length", content_filter: "refusal" };
const VOID_STOPS = ["error", "insufficient_system_resource"];

// OpenAI's types, with what other services add or leave out.
type Counts = CompletionUsage & { prompt_cache_hit_tokens?: number; cached_tokens?: number };
type CallDelta = Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: object };
type Detail = { type?: string; index?: number; text?: string; summary?: string };
type Block = { text?: string; thinking?: Block[] };
interface Choice {
  delta?: Pick<ChatCompletionChunk.Choice.Delta, "refusal"> &
    Partial<Record<(typeof REASONING_FIELDS)[number], unknown>> & {
      content?: string | Block[] | null;
      tool_calls?: CallDelta[];
      reasoning_details?: Detail[];
    };
  finish_reason?: string | null;
  usage?: Counts;
  error?: unknown;
}
export interface Chunk {
  choices?: Choice[];
  usage?: Counts | null;
  x_groq?: { usage?: Counts };
}

/** How reasoning came, and so how it goes back. */
export type Reasoning = { field?: (typeof REASONING_FIELDS)[number] | "inline"; details?: Detail[] };

export function reader(onDelta: (delta: Delta) => void): Reader<Chunk> {
  const said = { text: "", thinking: "" };
  const reasoning: Reasoning = {};
  const calls = callCollector(onDelta);
  let counts: Counts | undefined;
  let finish: string | undefined;
  let refused = false;

  function say(type: "text" | "thinking", text: string): void {
    if (type === "thinking") reasoning.field ??= "inline";
    said[type] += text;
    onDelta({ type, text });
  }
  const content = thinkTags(say);

  return {
    read(chunk) {
      const choice = chunk.choices?.[0];
      counts = chunk.usage ?? choice?.usage ?? chunk.x_groq?.usage ?? counts;
      finish = choice?.finish_reason || finish;
      if (choice?.error) throw streamFailure(choice.error);
      if (VOID_STOPS.includes(finish ?? "")) throw stoppedWith(finish);
      const delta = choice?.delta;
      if (!delta) return;
      const field = REASONING_FIELDS.find((name) => delta[name] && typeof delta[name] === "string");
      reasoning.field ??= field;
      if (field) say("thinking", delta[field] as string);
      for (const detail of delta.reasoning_details ?? []) addDetail((reasoning.details ??= []), detail);
      refused ||= Boolean(delta.refusal);
      const written = delta.content || delta.refusal || [];
      for (const block of typeof written === "string" ? [{ text: written } as Block] : written) {
        // Mistral's reasoning does not go back: its only place would be inside the content.
        for (const { text = "" } of block.thinking ?? []) onDelta({ type: "thinking", text });
        if (block.text) content(block.text);
      }
      for (const call of delta.tool_calls ?? []) calls.add(call);
    },
    end(saidDone) {
      content();
      const parts: ReplyPart[] = [];
      if (said.thinking || reasoning.details) parts.push({ type: "thinking", text: said.thinking, opaque: reasoning });
      if (said.text) parts.push(textPart(said.text));
      parts.push(...calls.all());
      if (!finish && !(saidDone && parts.length > 0)) return undefined;
      return { parts, stop: STOPS[finish ?? ""] ?? (refused ? "refusal" : "end"), usage: usageFrom(counts) };
    },
  };
}

/** Joins the fragments of calls. Some servers give every call the same index, or none. */
function callCollector(onDelta: (delta: Delta) => void) {
  const entries: { index?: number; call: CallPart }[] = [];
  return {
    add({ index, id, function: written, extra_content: extra }: CallDelta): void {
      const { name, arguments: given } = written ?? {};
      const args = typeof given === "string" ? given : given ? JSON.stringify(given) : "";
      let call = entries.findLast(
        (entry) => (index == null || entry.index === index) && (!id || !entry.call.id || entry.call.id === id),
      )?.call;
      // Where ids do not tell calls apart, a name after whole arguments does, unless it is only being repeated.
      const another = name && call?.name && (name !== call.name || args.trim()) && isWhole(call.args);
      if (!call || another) {
        call = { type: "call", id: "", name: "", args: "" };
        entries.push({ index, call });
      }
      if (name && !call.name) onDelta({ type: "call", name });
      call.id ||= id ?? "";
      call.name ||= name ?? "";
      call.args += args;
      if (extra) call.opaque = { extra };
    },
    all: () => entries.map(({ call }) => call).filter(({ name, args }) => name || args),
  };
}

const isWhole = (args: string) => args.trimEnd().endsWith("}") && parseJson(args) !== undefined;

/** OpenRouter streams the text of one detail in pieces. An encrypted one comes whole. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const key = detail.type === "reasoning.text" ? "text" : detail.type === "reasoning.summary" ? "summary" : undefined;
  if (!key || !last || last.type !== detail.type || last.index !== detail.index) return void details.push(detail);
  const filled = Object.entries(detail).filter(([, value]) => value);
  Object.assign(last, Object.fromEntries(filled), { [key]: (last[key] ?? "") + (detail[key] ?? "") });
}

function usageFrom(counts: Partial<Counts> = {}): Usage {
  const prompt = counts.prompt_tokens ?? 0;
  const details = counts.prompt_tokens_details;
  const cached = details?.cached_tokens || counts.prompt_cache_hit_tokens || counts.cached_tokens || 0;
  // xAI and Gemini count reasoning in the total only.
  const output = Math.max(counts.completion_tokens ?? 0, (counts.total_tokens ?? 0) - prompt);
  return usageOf(prompt, cached, details?.cache_write_tokens ?? 0, output);
}
