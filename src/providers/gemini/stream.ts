// Google's Gemini API: replies.
import type * as Sdk from "@google/genai";
import type { ReplyPart } from "../../protocol/content.ts";
import type { Delta } from "../../protocol/events.ts";
import { textPart } from "../../protocol/parts.ts";
import { stoppedWith } from "../transport.ts";
import { type Answer, type Reader, usageOf } from "../wire.ts";

/** A signature, and the stretch of a part's text that it came with. */
export interface Signature {
  from: number;
  to: number;
  signature: string;
}

const STOPS: Record<string, Answer["stop"]> = { STOP: "end", MAX_TOKENS: "length", CONTINUATION: "length" };
const REFUSAL = /SAFETY|RECITATION|PROHIBITED|BLOCKLIST|SPII|LANGUAGE|ARMOR|ESCALATION|PUP_/;

export function reader(onDelta: (delta: Delta) => void): Reader<Sdk.GenerateContentResponse> {
  const parts: ReplyPart[] = [];
  const counts: Sdk.GenerateContentResponseUsageMetadata = {};
  let finish: string | undefined;

  function add({ text = "", thought, thoughtSignature: signature, functionCall }: Sdk.Part): void {
    if (functionCall) {
      const { id = "", name = "", args } = functionCall;
      parts.push({
        type: "call",
        id,
        name,
        args: JSON.stringify(args ?? {}),
        opaque: signature ? { signature } : undefined,
      });
      return onDelta({ type: "call", name });
    }
    if (!text && !signature) return;
    const type = thought ? "thinking" : "text";
    if (parts.at(-1)?.type !== type) parts.push({ type, text: "" });
    const part = parts.at(-1) as Exclude<ReplyPart, { type: "call" }>;
    if (signature) {
      const earlier = (part.opaque?.signatures ?? []) as Signature[];
      part.opaque = {
        signatures: [...earlier, { from: part.text.length, to: part.text.length + text.length, signature }],
      };
    }
    part.text += text;
    if (text) onDelta({ type, text });
  }

  function answer(stop: Answer["stop"] | undefined): Answer {
    // The other reasons, such as MALFORMED_FUNCTION_CALL, mean a spoilt reply that is worth asking for again.
    if (!stop) throw stoppedWith(finish);
    const output = (counts.candidatesTokenCount ?? 0) + (counts.thoughtsTokenCount ?? 0);
    return { parts, stop, usage: usageOf(counts.promptTokenCount, counts.cachedContentTokenCount, 0, output) };
  }
  const end = () => (finish ? answer(STOPS[finish] ?? (REFUSAL.test(finish) ? "refusal" : undefined)) : undefined);

  return {
    read({ candidates, usageMetadata, promptFeedback }) {
      Object.assign(counts, usageMetadata);
      if (promptFeedback?.blockReason) {
        parts.push(textPart(`Gemini blocked the prompt: ${promptFeedback.blockReason}.`));
        return answer("refusal");
      }
      for (const part of candidates?.[0]?.content?.parts ?? []) add(part);
      finish = candidates?.[0]?.finishReason ?? finish;
      return usageMetadata?.candidatesTokenCount ? end() : undefined;
    },
    end,
  };
}
