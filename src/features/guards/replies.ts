// A reply that is empty, cut off or stopped is asked for again with more room. One that stays so, or is refused, fails the turn.
import { oneLine } from "../../base/text.ts";
import type { Reply } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { callsOf, textOf } from "../../protocol/parts.ts";

const RETRIES = 3;
const FLAWS = {
  cut: {
    notice: "Your reply was cut off at the output limit. Send all of it again, more briefly if you can.",
    reason:
      "The model's replies kept reaching the output limit. Ask for less at a time, lower --thinking, or raise the model's max_output.",
  },
  stopped: {
    notice:
      "Your reply was stopped, since it only repeated what had been said. If the task is not done yet, call the next tool. Else say what you did.",
    reason: "The model kept repeating itself. Try again, or choose another model.",
  },
  empty: {
    notice: "Your reply was empty. Go on with the task, or give your answer.",
    reason: "The model's replies kept coming back empty. Try again, or choose another model.",
  },
};

function flawOf({ stop, parts }: Reply) {
  if (stop === "length") return FLAWS.cut;
  if (stop === "stopped") return FLAWS.stopped;
  if (callsOf(parts).length === 0 && !textOf(parts).trim()) return FLAWS.empty;
}

export function guardReplies(api: PluginApi): void {
  let inARow = 0;

  api.on("afterReply", (reply, turn) => {
    if (reply.stop === "refusal") {
      const words = oneLine(textOf(reply.parts), 300);
      return turn.abort({
        outcome: "error",
        reason: `The model or its provider declined to answer${words ? `: ${words}` : "."}`,
      });
    }
    const flaw = flawOf(reply);
    inARow = flaw ? inARow + 1 : 0;
    if (!flaw) return;
    turn.maxOutput = turn.model.facts.maxOutput;
    if (inARow > RETRIES) turn.abort({ outcome: "error", reason: flaw.reason });
  });

  // A cut-off call needs no notice: its result says so.
  api.on("beforeTurnEnd", (reply, turn) => {
    if (turn.signal.aborted) return { outcome: "error" };
    const flaw = flawOf(reply);
    if (!flaw) return;
    api.tell(flaw.notice);
    return "continue";
  });

  api.on("afterTurn", () => void (inARow = 0));
}
