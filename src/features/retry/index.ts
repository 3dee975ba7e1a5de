// Waits out failures that pass, and moves on to the models in `fallback`.
import type { Plugin, Turn } from "../../plugin/plugin.ts";
import type { Chain } from "./chain.ts";

export const retry: Plugin = {
  name: "retry",
  setup(api) {
    // Each turn starts with the session's own model again.
    const chains = new WeakMap<Turn, Chain>();

    api.on("onModelError", async (error, attempt, turn) => {
      // Only a smaller prompt mends these.
      if (error.fault === "overflow" || error.fault === "too_large") return;
      // The user may have chosen another model in the middle of the turn.
      if (!chains.get(turn)?.isOn(turn.model)) chains.set(turn, (await import("./chain.ts")).createChain(api, turn));
      return chains.get(turn)!.recover(error, attempt);
    });
    api.on("afterReply", (_reply, turn) => chains.get(turn)?.answered());
  },
};
