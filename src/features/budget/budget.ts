// One allowance of steps, money and time. Every session that works for a run charges the same object.
import { steadyNow } from "../../base/clock.ts";
import { formatMs, toMs } from "../../base/duration.ts";
import { formatCost } from "../../base/format.ts";
import { count } from "../../base/text.ts";
import type { Settings } from "../../plugin/settings.ts";

export type Amounts = Record<Kind, number>;
export type Kind = (typeof KINDS)[number];

export interface Budget {
  /** Infinity where there is no limit. */
  readonly limits: Amounts;
  readonly startedAt: number;
  /** A sub-agent's budget has the same object as its parent's. */
  readonly used: { steps: number; dollars: number; ranOutOfTime?: boolean };
  /** The sessions above this one, each of which must still be able to report. */
  readonly depth: number;
}

const KINDS = ["steps", "dollars", "ms"] as const;
const WORDS = {
  steps: { flag: "--max-turns", amount: (steps: number) => count(steps, "step") },
  dollars: { flag: "--max-budget-usd", amount: formatCost },
  ms: { flag: "--timeout", amount: formatMs },
};
const LOW_SHARE = 0.8;
/** Of money and time, for each session above. */
const SPARED_SHARE = 0.1;

export function openBudget({ max_turns, max_budget_usd, timeout }: Settings, startedAt: number): Budget {
  const limits = {
    steps: max_turns ?? Infinity,
    dollars: max_budget_usd ?? Infinity,
    ms: timeout === undefined ? Infinity : toMs(timeout),
  };
  return { limits, startedAt, used: { steps: 0, dollars: 0 }, depth: 0 };
}

export function left({ limits, used, startedAt, depth }: Budget, kind: Kind): number {
  const limit = kind === "steps" ? limits.steps - depth : limits[kind] * (1 - SPARED_SHARE) ** depth;
  return limit - (kind === "ms" ? steadyNow() - startedAt : used[kind]);
}

/** What there is too little of to pay for `amounts`. */
export const shortOf = (budget: Budget, amounts: Amounts): Kind | undefined =>
  KINDS.find((kind) => left(budget, kind) < amounts[kind]);

/** Such as "4 steps and $0.35", once any one limit is mostly used. */
export function whatIsLeftIfLow(budget: Budget): string | undefined {
  const limited = KINDS.filter((kind) => budget.limits[kind] < Infinity);
  if (!limited.some((kind) => budget.limits[kind] - left(budget, kind) >= budget.limits[kind] * LOW_SHARE)) return;
  return limited.map((kind) => WORDS[kind].amount(left(budget, kind))).join(" and ");
}

export const reasonFor = ({ limits }: Budget, kind: Kind): string =>
  `The run reached its limit of ${kind === "dollars" && limits.dollars < 0.01 ? `$${limits.dollars}` : WORDS[kind].amount(limits[kind])}. Raise ${WORDS[kind].flag}, or go on with --continue.`;
