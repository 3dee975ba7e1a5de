// Limits on steps, money and time. Nothing more loads for a run that has none.
import type { Plugin } from "../../plugin/plugin.ts";
import { callsOf, promptTokens } from "../../protocol/parts.ts";
import type { Budget } from "./budget.ts";
import type { Keeper } from "./keeper.ts";

/** By session: the budget of its latest turn. */
const budgets = new WeakMap<object, Budget | undefined>();

export const budget: Plugin = {
  name: "budget",
  setup(api) {
    const above = api.parent && budgets.get(api.parent.api.session);
    let keeper: Keeper | undefined;

    api.on("onInput", async () => {
      if (api.settings.max_budget_usd !== undefined) (await import("./keeper.ts")).checkPriced(await api.model());
    });
    api.on("beforeStep", async (turn) => {
      const { max_turns, max_budget_usd, timeout } = api.settings;
      const limited = api.parent ? above : (max_turns ?? max_budget_usd ?? timeout);
      if (limited !== undefined) keeper ??= (await import("./keeper.ts")).keep(api, turn, above);
      budgets.set(api.session, keeper?.budget);
      return keeper?.beforeStep();
    });
    api.on("afterReply", (reply) => keeper?.afterReply(promptTokens(reply.usage), callsOf(reply.parts).length > 0));
    api.on("beforeTurnEnd", () => keeper?.ending());
    api.on("afterTurn", () => {
      keeper?.close();
      keeper = undefined;
    });
  },
};
