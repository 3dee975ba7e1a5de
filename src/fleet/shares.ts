// What the tasks of a batch have in common: one budget, and a rate limit that holds them all back.
import { setTimeout as sleep } from "node:timers/promises";
import { steadyNow } from "../base/clock.ts";
import { type Budget, reasonFor } from "../features/budget/budget.ts";
import { checkPriced, keep, type Keeper } from "../features/budget/keeper.ts";
import { type Plugin, type PluginApi, SUB_AGENT } from "../plugin/plugin.ts";
import { callsOf, promptTokens } from "../protocol/parts.ts";

export interface Shares {
  budget?: Budget;
  charge(dollars: number): void;
  /** By model, the `steadyNow` before which nobody asks it. */
  pauses: Map<string, number>;
  onPause?(model: string, ms: number): void;
}

export const OUT_OF_MONEY = "The batch's budget is spent. Run it again with a higher --max-budget-usd.";
const USUAL_PAUSE_MS = 2000;
export const LONGEST_PAUSE_MS = 5 * 60_000;

/** A session that draws on it is one deeper, and so may use it all. */
export const batchBudget = (dollars: number, spent: number): Budget => ({
  limits: { steps: Infinity, dollars, ms: Infinity },
  used: { steps: 0, dollars: spent },
  startedAt: 0,
  depth: -1,
});

export const pause = (pauses: Shares["pauses"], model: string, ms: number): void =>
  void pauses.set(model, Math.max(pauses.get(model) ?? 0, steadyNow() + ms));

function shareRateLimits(api: PluginApi, { pauses, onPause }: Shares): void {
  api.on("onModelError", ({ fault, retryAfterMs = USUAL_PAUSE_MS }, _attempt, { model: { name } }) => {
    if (fault !== "rate_limit" || retryAfterMs > LONGEST_PAUSE_MS) return;
    pause(pauses, name, retryAfterMs);
    onPause?.(name, retryAfterMs);
  });
  api.on("beforeStep", async ({ model, signal }) => {
    // The jitter keeps them from all coming back at once.
    for (let ms; (ms = (pauses.get(model.name) ?? 0) - steadyNow()) > 0;)
      await sleep(ms * (1 + Math.random() / 4), undefined, { signal });
  });
}

function shareBudget(api: PluginApi, budget: Budget): void {
  let keeper: Keeper | undefined;
  api.on("onInput", async () => checkPriced(await api.model()));
  api.on("beforeStep", (turn) => (keeper ??= keep(api, turn, budget)).beforeStep());
  api.on("afterReply", ({ usage, parts }) => keeper?.afterReply(promptTokens(usage), callsOf(parts).length > 0));
  api.on("beforeTurnEnd", () => keeper?.ending());
  api.on("afterTurn", ({ report }) => {
    keeper?.close();
    keeper = undefined;
    // The task did not reach a limit of its own, so it is only put off.
    if (!api.parent && report.reason === reasonFor(budget, "dollars"))
      Object.assign(report, { outcome: "interrupted", reason: OUT_OF_MONEY });
  });
}

export const sharing = (shares: Shares): Plugin => ({
  name: "batch",
  setup(api) {
    shareRateLimits(api, shares);
    if (shares.budget) shareBudget(api, shares.budget);
    // A sub-agent has this plugin too, and charges for itself.
    api.session.listen(({ event }) => {
      if (event?.type === "model.responded" && event.aside !== SUB_AGENT && event.cost) shares.charge(event.cost);
    });
  },
});
