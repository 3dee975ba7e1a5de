// Collapsing old steps into ledgers, and when that pays.
import { formatCount } from "../../base/format.ts";
import { count } from "../../base/text.ts";
import type { Price } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { textTokens } from "../../plugin/tokens.ts";
import { type Entry, entriesOf, runsOf, SOURCE, spanOf, tokensOf } from "./history.ts";
import { type Allowance, allowanceFor, ledgerText, linesOf, overgrown, thin } from "./ledger.ts";

/** Many small steps make one piece of work, so at least this much stays whole however few `keep_steps` is. */
const RECENT_TOKENS = 12_000;
/** A collapse costs the model its earlier thinking too, so none is made for less. */
const LEAST_SAVING = 8000;
/** The usual ratios, for a model whose price is unknown. */
const USUAL_PRICE: Price = { input: 1, cacheRead: 0.1, cacheWrite: 1.25, output: 5 };

/** Where the last `steps` steps start, or further back if they hold fewer than `tokens`. */
export function recentStart(entries: Entry[], steps: number, tokens = 0): number {
  let start = entries.length;
  for (let [seen, size] = [0, 0]; start > 0 && (seen < steps || size < tokens);) {
    const entry = entries[--start]!;
    size += entry.tokens;
    if (entry.results.length > 0) seen++;
  }
  return start;
}

const savings = new WeakMap<object, number>();

export function savingOf(entry: Entry): number {
  if (entry.kind !== "step") return 0;
  if (!savings.has(entry.message)) savings.set(entry.message, entry.tokens - textTokens(linesOf(entry).join("\n")));
  return savings.get(entry.message)!;
}

/**
 * Rent or buy. Each request pays to read the old steps again; a collapse pays once to rewrite the cache of all that follows them.
 * Collapsing when the rent paid reaches that price is never worse than twice the best choice, however long the run goes on.
 */
export function collapseIfItPays(api: PluginApi, room: number, price = USUAL_PRICE, cacheIsCold = false): void {
  const all = entriesOf(api.session.prompt.messages);
  // Earlier ledgers, and all before them, stay as they are cached.
  const from = all.findLastIndex(({ kind }) => kind === "ledger") + 1;
  const to = recentStart(all, api.settings.compaction.keep_steps, RECENT_TOKENS);
  let saving = 0;
  let tokensReread = 0;
  for (const entry of all.slice(from, to)) {
    saving += savingOf(entry);
    if (entry.results.length > 0) tokensReread += saving;
  }
  if (saving < LEAST_SAVING) return;

  const first = all.findIndex(({ kind }, index) => index >= from && kind === "step");
  // The newest entry is not cached yet either way.
  const rewritten = tokensOf(all.slice(first, -1)) - saving;
  const rent = tokensReread * price.cacheRead;
  const purchase = rewritten * (Math.max(price.input, price.cacheWrite) - price.cacheRead);
  // A local model pays no rent, and a rewrite makes its user wait.
  if (cacheIsCold || (rent > 0 && rent >= purchase)) collapse(api, all.slice(0, to), allowanceFor(room), from);
}

/** Collapses the steps among the first entries of the context, from `from` on. Ledgers that outgrow their allowance are thinned. */
export function collapse(api: PluginApi, old: Entry[], allowance: Allowance, from = 0): void {
  const passing = ({ kind }: Entry) => kind === "step" || kind === "notice";
  const thinning = overgrown(
    old.filter((entry) => passing(entry) || entry.kind === "ledger").flatMap(linesOf),
    allowance,
  );
  const runs = (
    thinning ? runsOf(old, (entry) => passing(entry) || entry.kind === "ledger") : runsOf(old.slice(from), passing)
  ).filter((run) => run.some(({ kind }) => kind !== "notice"));
  if (runs.length === 0) return;

  const ledgers = runs.map((run) => run.flatMap(linesOf));
  const spans = (thinning ? thin(ledgers, allowance) : ledgers).map((lines, index) =>
    spanOf(runs[index]!, ledgerText(lines, !api.settings.bare)),
  );
  const steps = runs.flat().filter(({ kind }) => kind === "step").length;
  const freed = tokensOf(runs.flat()) - textTokens(spans.map(({ text }) => text).join(""));
  const summary = `Collapsed ${count(steps, "old step")} into receipts, freeing about ${formatCount(Math.max(0, freed))} tokens.`;
  api.session.append({ type: "context.edited", source: SOURCE, summary, spans });
}
