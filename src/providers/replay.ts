// Whatever a model once wrote, and whichever model that was, it must go back as a valid request.
import { ifExists } from "../base/errors.ts";
import { shortHash } from "../base/ids.ts";
import { parseJson } from "../base/json.ts";
import { type AssistantMessage, type Message, messageFrom, type UserMessage } from "../plugin/model.ts";
import type { Part, ReplyPart } from "../protocol/content.ts";
import { textPart } from "../protocol/parts.ts";
import { type Content, isPdf, type Target, type Wire } from "./wire.ts";

export interface Replay {
  wire: Wire;
  target: Target;
  readBlob(name: string): Buffer;
  /** The service has refused the signatures in replies up to this `seq`. */
  refusedUpTo: number;
}

/** Gemini wants a signature on the first call of each step, and takes this for one that it did not make. */
export const UNSIGNED_CALL = "skip_thought_signature_validator";

/** Follows a reply that nothing else follows, since no service goes on from one that it has finished. */
export const GO_ON = messageFrom("snaffle", "Continue.");

/** A message as the wire's items. Results go by the reply before them. */
export function itemsOf(message: Message, before: Message | undefined, replay: Replay): object[] {
  const { wire, target } = replay;
  if (message.role === "user") return wire.user(contentOf(message.parts, replay, "(empty)"), target);
  if (message.role === "assistant") {
    const parts = replayable(message, replay);
    if (parts.every(({ type }) => type === "thinking")) return [];
    return [...(before?.role === "assistant" ? itemsOf(GO_ON, before, replay) : []), ...wire.assistant(parts, target)];
  }
  const own = before?.role === "assistant" && before.model === target.name;
  const results = message.results.map(({ callId, name, isError, parts }) => ({
    callId: own ? callId : safeId(callId),
    name: safeName(name),
    isError,
    content: contentOf(parts, replay, "(no output)"),
  }));
  return wire.results(results, target);
}

function replayable(
  { model, parts, seq, prefixChanged }: AssistantMessage,
  { target, refusedUpTo }: Replay,
): ReplyPart[] {
  const own = model === target.name;
  // Claude refuses thinking whose prefix has changed. Other models take it, or drop it themselves.
  const signed = own && seq > refusedUpTo && !(prefixChanged && target.id.includes("claude"));
  return parts.flatMap((part): ReplyPart[] => {
    const opaque = signed ? part.opaque : undefined;
    if (part.type === "thinking") return signed ? [part] : [];
    if (part.type === "text") return part.text.trim() || opaque?.signatures ? [{ ...part, opaque }] : [];
    return [
      {
        type: "call",
        id: own ? part.id : safeId(part.id),
        name: safeName(part.name),
        args: safeArgs(part.args),
        opaque,
      },
    ];
  });
}

const pairs = new WeakMap<Message, { first: Message; both: UserMessage }>();

/** Many local chat templates refuse two user messages in a row. */
export function alternating(messages: readonly Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const first = joined.at(-1);
    if (first?.role !== "user" || message.role !== "user") {
      joined.push(message);
      continue;
    }
    if (pairs.get(message)?.first !== first)
      pairs.set(message, { first, both: { ...message, parts: [...first.parts, ...message.parts] } });
    joined[joined.length - 1] = pairs.get(message)!.both;
  }
  return joined;
}

const safeId = (id: string) => (/^[\w-]{1,40}$/.test(id) ? id : `call_${shortHash(id)}${shortHash(`/${id}`)}`);

/** A model may call a tool that does not exist, by a name that no wire allows. */
const safeName = (name: string) =>
  name
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![a-zA-Z_])/, "_")
    .slice(0, 64);

/** The text of a JSON object. The call's result has told the model what was wrong with any other. */
function safeArgs(args: string): string {
  const value = parseJson(args);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return "{}";
  return /\\ud/i.test(args) ? toJson(value) : args;
}

/** JSON without lone surrogates, which services refuse. They are the only ones that `stringify` writes as escapes. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length === 2 ? escape : "\ufffd"));
}

function contentOf(parts: readonly Part[], { target: { facts }, readBlob }: Replay, ifBlank: string): Content[] {
  const content = parts.flatMap((part): Content[] => {
    if (part.type === "text") return /\S/.test(part.text) ? [part] : [];
    const { mediaType, label, blob } = part;
    if (!(isPdf(part) ? facts.pdf : facts.vision))
      return [textPart(`[${label}: left out, because this model cannot see ${isPdf(part) ? "PDFs" : "pictures"}]`)];
    const data = ifExists(() => readBlob(blob).toString("base64"));
    return [data ? { type: "media", mediaType, data, label } : textPart(`[${label}: its file is gone]`)];
  });
  return content.length > 0 ? content : [textPart(ifBlank)];
}
