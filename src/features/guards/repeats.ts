// The same call with the same result, with nothing new in between: a reminder, then a refusal, then the end of the turn.
import type { CallResult } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { CallPart } from "../../protocol/content.ts";
import { callsOf } from "../../protocol/parts.ts";

/** The longest cycle of calls that is noticed. */
const REMEMBERED = 16;
/** A call that sleeps is waiting for something, and may well see no change for a while. */
const PATIENCE_FOR_WAITING = 10;
const REFUSAL =
  "Not run: this call keeps giving the same result, and nothing has changed since. Do something different, or say what blocks you.";

const keyOf = ({ name, args }: CallPart) => `${name} ${args}`;
/** Temporary files and timings, in which two runs of one failure differ. */
const NOISE = /\/tmp\/[\w./-]+|\b\d+\.\d+ ?m?s\b|duration_ms:? [\d.]+/g;

function contentOf({ parts, isError }: CallResult): string {
  const content = parts.map((part) => (part.type === "text" ? part.text : part.blob)).join();
  return isError ? content.replace(NOISE, "") : content;
}

export function guardRepeats(api: PluginApi): void {
  const recent = new Map<string, { content: string; times: number }>();
  let calls: CallPart[] = [];
  const limitFor = (call: CallPart) =>
    api.settings.guards.repeats * (/\bsleep \d/.test(call.args) ? PATIENCE_FOR_WAITING : 1) || Infinity;

  /** Counts a result. Anything new is progress, which gives every earlier call a fresh start. */
  function tally(call: CallPart, content: string): number {
    const key = keyOf(call);
    const known = recent.get(key);
    if (known && (content === known.content || content === REFUSAL)) return ++known.times;
    for (const each of recent.values()) each.times = 0;
    recent.delete(key);
    recent.set(key, { content, times: 1 });
    if (recent.size > REMEMBERED) recent.delete(recent.keys().next().value!);
    return 1;
  }

  // The results are taken from the context, which also has those of calls that were malformed or denied.
  api.on("beforeStep", () => {
    const last = calls.length > 0 && api.session.prompt.messages.findLast(({ role }) => role === "results");
    const results = last && last.role === "results" ? last.results : [];
    for (const [index, call] of calls.splice(0).entries()) {
      if (results[index]?.callId !== call.id) continue;
      const [times, limit] = [tally(call, contentOf(results[index])), limitFor(call)];
      if (times === Math.max(2, limit))
        api.tell(
          `This ${call.name} call has now given the same result ${times} times. Use what it told you, or try another way. To wait for a change, sleep between tries.`,
        );
      if (times > 3 * limit)
        return { outcome: "error", reason: `The model is stuck: it made the same ${call.name} call ${times} times.` };
    }
  });

  api.on("afterReply", (reply) => void (calls = callsOf(reply.parts)));

  api.on("aroundTool", async ({ id }, next) => {
    const index = calls.findIndex((each) => each.id === id);
    const isWorn = (call: CallPart) => (recent.get(keyOf(call))?.times ?? 0) >= 2 * limitFor(call);
    // A new call earlier in the same reply, such as an edit, may change what this one gives.
    const refused =
      index >= 0 && isWorn(calls[index]!) && calls.slice(0, index).every((call) => recent.has(keyOf(call)));
    return refused ? { content: REFUSAL, isError: true } : next();
  });

  api.on("onInput", () => recent.clear());
  api.on("afterTurn", () => void (calls = []));
}
