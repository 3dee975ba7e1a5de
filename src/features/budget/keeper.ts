// Holds a run to its budget: a notice when little is left, a last step for a report, then the outcome `limit`.
import { steadyNow } from "../../base/clock.ts";
import { UsageError } from "../../base/errors.ts";
import type { Model } from "../../plugin/model.ts";
import { type Ending, type PluginApi, SUB_AGENT, type Turn } from "../../plugin/plugin.ts";
import { type Budget, type Kind, left, openBudget, reasonFor, shortOf, whatIsLeftIfLow } from "./budget.ts";

const LAST_STEP =
  "The budget is spent. This is your last reply, and no call in it will run. Report where things stand: what is done, what you checked, and what is left. If nothing at all is left, end with the line TASK COMPLETE.";
const COMPLETE = /(^|\n)[\s*]*TASK COMPLETE[.*]*$/;
/** The last step starts with at least this share of the time left. */
const TIME_FOR_REPORT = 0.05;

const unpriced = ({ name }: Model) =>
  `--max-budget-usd cannot be kept, because the price of ${name} is unknown. Set its \`price\` under [providers.NAME.models.ID] in config.toml, or use --max-turns or --timeout.`;

export function checkPriced(model: Model): void {
  if (!model.facts.price) throw new UsageError(unpriced(model));
}

export type Keeper = ReturnType<typeof keep>;

/** One turn's dealings with a budget. */
export function keep(api: PluginApi, turn: Turn, above?: Budget) {
  const budget = above
    ? { ...above, depth: above.depth + 1 }
    : openBudget(api.settings, steadyNow() - Math.max(0, Date.now() - turn.startedAt));
  const { report } = turn;
  const limit = (kind: Kind): Ending => ({ outcome: "limit", reason: reasonFor(budget, kind) });
  function timeOut(): void {
    // What the root has left then is for its report.
    if (budget.depth === 1) budget.used.ranOutOfTime = true;
    turn.abort(limit("ms"));
  }
  const timer = budget.limits.ms < Infinity ? setTimeout(timeOut, left(budget, "ms")) : undefined;
  /** Held back for the request in flight, so that sub-agents that ask at once cannot all spend the same money. */
  let reserved = 0;
  let output = 0;
  let cachedTokens = 0;
  let askedAt = 0;
  let slowestReplyMs = 0;
  let warned = false;
  let ending: Ending | undefined;

  function reserve(dollars: number): void {
    budget.used.dollars += dollars - reserved;
    reserved = dollars;
  }

  // Requests outside the conversation, such as summaries, count too. Sub-agents charge for their own.
  const stopCharging = api.session.listen(({ event }) => {
    if (event?.type !== "model.responded" || event.aside === SUB_AGENT) return;
    budget.used.dollars += event.cost ?? 0;
    if (!event.aside) output += event.usage.output;
  });

  /** What a step costs with the prompt cached, and what the next one adds for the part that is not. */
  function forecast(): { usual: number; next: number } {
    const { price } = turn.model.facts;
    if (!price) return { usual: 0, next: 0 };
    const { tokens } = api.session;
    const usual = (tokens * price.cacheRead + (output / (report.steps || 1)) * price.output) / 1e6;
    const fresh = report.steps > 0 ? Math.max(0, tokens - cachedTokens) : 0;
    return { usual, next: usual + (fresh * (Math.max(price.input, price.cacheWrite) - price.cacheRead)) / 1e6 };
  }

  function beforeStep(): Ending | undefined {
    if (ending) return ending;
    if (budget.limits.dollars < Infinity && (report.cost === null || !turn.model.facts.price))
      return { outcome: "limit", reason: unpriced(turn.model) };
    const { usual, next } = forecast();
    const spent = shortOf(budget, { steps: 1, dollars: next, ms: 0 });
    if (spent) return limit(spent);

    const share = budget.used.ranOutOfTime ? 1 : TIME_FOR_REPORT;
    const ms = Math.max(2 * slowestReplyMs, timer ? budget.limits.ms * share : 0);
    // Before the first step there is nothing to report.
    const ends = report.steps > 0 && shortOf(budget, { steps: 2, dollars: next + Math.max(next, 2 * usual), ms });
    const little = !warned && whatIsLeftIfLow(budget);
    if (ends) {
      ending = limit(ends);
      api.tell(LAST_STEP);
    } else if (little) {
      warned = true;
      api.tell(`This run has ${little} left. Finish what matters most, and leave the work in a sound state.`);
      api.note(`The budget has ${little} left.`);
    }
    budget.used.steps++;
    // A first request finds nothing cached.
    reserve(report.steps > 0 ? next : (api.session.tokens * (turn.model.facts.price?.input ?? 0)) / 1e6);
    askedAt = steadyNow();
  }

  return {
    budget,
    beforeStep,
    afterReply(tokens: number, hasCalls: boolean) {
      reserve(0);
      cachedTokens = tokens;
      // One slow reply counts for less with each quick one after it.
      slowestReplyMs = Math.max(steadyNow() - askedAt, slowestReplyMs / 2);
      if (ending && hasCalls) turn.abort(ending);
    },
    /** Only the model knows whether its last reply is a report or a finished answer. */
    ending(): Ending | undefined {
      if (!ending || !COMPLETE.test(report.result)) return ending;
      report.result = report.result.replace(COMPLETE, "").trim();
    },
    close() {
      clearTimeout(timer);
      reserve(0);
      stopCharging();
    },
  };
}
