// The model's part, written in advance. Its calls go through the real gate, sandbox and tools.
import { setTimeout as sleep } from "node:timers/promises";
import type { Model } from "../../plugin/model.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import type { ReplyPart } from "../../protocol/content.ts";
import { NO_USAGE, textPart } from "../../protocol/parts.ts";
import { bash, edit, read } from "../../testing/script.ts";
import type { ScriptedCall } from "../../testing/types.ts";
import { CHECK, LEFTOVER, SOURCE } from "./project.ts";

export const MODEL = "demo/scripted";
const WORD_MS = 45;
const PAUSE_WORDS = 20;

/** Each step is told whether the call before it worked. */
function* script(): Generator<[words: string, call?: ScriptedCall], never, boolean> {
  yield ["I'll start with the test.", bash(CHECK)];
  yield ["Three shares of 67 come to 201. Let me see why.", read(SOURCE)];
  yield ["It rounds each share up.", edit(SOURCE, "Math.round", "Math.floor")];
  const removed = yield ["A merge has left a file behind, too.", bash(`rm ${LEFTOVER}`)];
  yield [`${removed ? "" : "I'll leave that file, then. "}All fixed!`];
  const handOut = "  for (let i = 0; i < cents % people; i++) shares[i]++;\n  return shares;";
  yield [
    "I spoke too soon: now a cent goes missing. Someone has to pay it.",
    edit(SOURCE, "  return shares;", handOut),
  ];
  yield ["Shares now round down, and the spare cents go to the first people, so they always add up to the bill."];
  for (;;) yield ["I am only a script, and that was all of it."];
}

/** `paced` gives people time to read along. */
export function scriptedProvider(paced: boolean): Plugin {
  const steps = script();
  const model: Model = {
    name: MODEL,
    facts: { window: 200_000, maxOutput: 8192, vision: false, cacheSeconds: 0 },
    async respond({ messages, signal, onSent, onDelta }) {
      const wait = (words: number) => paced && sleep(words * WORD_MS, undefined, { signal });
      const last = messages.findLast((message) => message.role === "results");
      const [words, call] = steps.next(!last?.results[0]?.isError).value;
      onSent();
      await wait(PAUSE_WORDS);
      for (const text of words.split(/(?<= )/)) {
        onDelta({ type: "text", text });
        await wait(1);
      }
      await wait(PAUSE_WORDS / 2);
      const calls: ReplyPart[] = call
        ? [{ type: "call", id: "", name: call.name, args: JSON.stringify(call.args) }]
        : [];
      return { parts: [textPart(words), ...calls], stop: "end", usage: NO_USAGE, cost: null };
    },
  };
  return {
    name: "demo",
    setup: (api) => void api.provider({ name: "demo", open: async () => model, list: async () => [] }),
  };
}
