// The context fold: from the log's events to what the model is sent.
import type { CallResult, Message, Prompt, UserMessage } from "../plugin/model.ts";
import { estimateTokens, messageTokens } from "../plugin/tokens.ts";
import type { CallPart, Part } from "../protocol/content.ts";
import type { Event, EventOf } from "../protocol/events.ts";
import { callsOf, promptTokens, textOf, textPart } from "../protocol/parts.ts";

export interface Context extends Prompt {
  messages: Message[];
  /** Each section of the system prompt as the model last heard it. Undefined before the first epoch. */
  sections?: Record<string, string>;
  tokens: number;
  callIds: Set<string>;
  open?: OpenStep;
}

/** A reply whose calls are not all answered yet. */
interface OpenStep {
  seq: number;
  calls: CallPart[];
  /** The target of each call that has started. */
  started: Map<string, string>;
  results: Map<string, CallResult>;
  /** Nothing may come between calls and their results, so these wait. */
  held: UserMessage[];
}

export const emptyContext = (): Context => ({ system: "", tools: [], messages: [], tokens: 0, callIds: new Set() });

export function foldContext(context: Context, event: Event): void {
  switch (event.type) {
    case "epoch.started":
      return startEpoch(context, event);
    case "message.added":
      return addMessage(context, event);
    case "model.responded":
      return event.aside ? undefined : addReply(context, event);
    case "tool.started":
      return void context.open?.started.set(event.callId, event.target);
    case "tool.finished":
      return addResult(context, event);
    case "context.edited":
      return edit(context, event);
    case "turn.ended":
      return event.outcome === "interrupted" ? markInterruption(context, event.seq) : undefined;
  }
}

function push(context: Context, message: Message): void {
  context.messages.push(message);
  context.tokens += messageTokens(message);
}

const unbind = (message: Message): Message =>
  message.role === "assistant" && !message.prefixChanged ? { ...message, prefixChanged: true } : message;

function startEpoch(context: Context, { sections, tools }: EventOf<"epoch.started">): void {
  context.sections = { ...sections };
  context.system = Object.values(sections).join("\n\n");
  context.tools = tools;
  context.messages = context.messages.map(unbind);
  context.tokens = estimateTokens(context);
}

function addMessage(context: Context, { seq, source, parts, keep, section }: EventOf<"message.added">): void {
  if (section && context.sections) context.sections[section.name] = section.text;
  const message: UserMessage = { role: "user", seq, source, parts, keep: keep ?? false };
  if (context.open) context.open.held.push(message);
  else push(context, message);
}

const INTERRUPTED = "<notice>\nThat turn was interrupted. Take it up again only if the user asks.\n</notice>";

/** Otherwise a request that the user stopped would stand beside their next one as if it were still open. */
function markInterruption(context: Context, seq: number): void {
  const last = context.messages.at(-1);
  if (last && last.role !== "assistant")
    push(context, { role: "user", seq, source: "snaffle", parts: [textPart(INTERRUPTED)], keep: false });
}

function addReply(context: Context, { seq, model, parts, usage }: EventOf<"model.responded">): void {
  // The provider's own count replaces our estimate. Some servers give none.
  context.tokens = promptTokens(usage) || context.tokens;
  if (parts.length > 0) push(context, { role: "assistant", seq, model, parts, prefixChanged: false });
  const calls = callsOf(parts);
  for (const call of calls) context.callIds.add(call.id);
  if (calls.length > 0) context.open = { seq, calls, started: new Map(), results: new Map(), held: [] };
}

function addResult(context: Context, { callId, target, parts, isError, keep }: EventOf<"tool.finished">): void {
  const { open } = context;
  const call = open?.calls.find(({ id }) => id === callId);
  if (!open || !call) return;
  open.results.set(callId, { callId, name: call.name, target, parts, isError, keep });
  if (open.results.size < open.calls.length) return;
  context.open = undefined;
  push(context, { role: "results", seq: open.seq, results: open.calls.map(({ id }) => open.results.get(id)!) });
  for (const message of open.held) push(context, message);
}

type Edit = EventOf<"context.edited">;

/** Spans are in order and do not overlap. A reply and its results share a `seq`, so no span can part them. */
function edit(context: Context, { seq: editSeq, source, spans, cuts = [] }: Edit): void {
  const countedPerEstimated = context.tokens / estimateTokens(context);
  const shorter = new Map(cuts.map(({ seq, callId, parts }) => [callId ?? seq, parts]));
  const messages: Message[] = [];
  let next = 0;
  let changed = false;
  let entered: object | undefined;
  for (const message of context.messages) {
    while (next < spans.length && spans[next]!.to < message.seq) next++;
    const span = spans[next];
    if (!span || message.seq < span.from) {
      const cut = withCuts(message, shorter);
      changed ||= cut !== message;
      messages.push(changed ? unbind(cut) : cut);
      continue;
    }
    if (span !== entered && span.text)
      messages.push({
        role: "user",
        seq: message.seq,
        source,
        parts: [textPart(span.text)],
        keep: false,
        ledger: editSeq,
      });
    entered = span;
    changed = true;
  }
  context.messages = messages;
  context.tokens = Math.round(estimateTokens(context) * countedPerEstimated);
}

/** The same object where nothing in it is cut. A reply keeps its calls. */
function withCuts(message: Message, shorter: Map<number | string, Part[]>): Message {
  if (message.role === "results") {
    if (!message.results.some(({ callId }) => shorter.has(callId))) return message;
    const results = message.results.map((result) => ({ ...result, parts: shorter.get(result.callId) ?? result.parts }));
    return { ...message, results };
  }
  const parts = shorter.get(message.seq);
  if (!parts) return message;
  if (message.role === "user") return { ...message, parts };
  return { ...message, parts: [textPart(textOf(parts)), ...callsOf(message.parts)] };
}
