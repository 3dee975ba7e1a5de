// Spending, grouped, for people and for scripts.
import { formatCost, formatCount } from "../../base/format.ts";
import { promptTokens } from "../../protocol/parts.ts";
import type { View } from "../../protocol/views.ts";
import { addSpending, type Cause, nothingSpent, type Spending } from "./tally.ts";

const EXPLANATIONS: Record<Cause, string> = {
  "first request": "Nothing was cached yet",
  "model switch": "Each model has its own cache",
  "new epoch": "The tools changed, and the system prompt with them",
  "thinking switch": "The thinking level changed",
  compaction: "Old steps were collapsed or cut",
  rewind: "The conversation was taken back",
  idle: "The cache expired during a pause",
  unexplained: "The provider dropped the prompt, or reports no cache",
};

export interface Report {
  groups: [name: string, spending: Spending][];
  total: Spending;
}

export function reportOn<Row extends Spending>(rows: Iterable<Row>, nameOf: (row: Row) => string): Report {
  const groups = new Map<string, Spending>();
  const total = nothingSpent();
  for (const row of rows) {
    const name = nameOf(row);
    if (!groups.has(name)) groups.set(name, nothingSpent());
    addSpending(groups.get(name)!, row);
    addSpending(total, row);
  }
  return { groups: [...groups], total };
}

const hitRate = ({ usage }: Spending) => usage.cacheRead / (promptTokens(usage) || 1);

function costText({ requests, cost, unpriced }: Spending): string {
  if (unpriced === requests) return formatCost(null);
  return unpriced > 0 ? `${formatCost(cost)} + ${unpriced} unpriced` : formatCost(cost);
}

export function reportViews({ groups, total }: Report, heading: string): View[] {
  const rows = [...groups, ...(groups.length > 1 ? [["Total", total] as const] : [])].map(([name, spending]) => {
    const { input, cacheRead, cacheWrite, output } = spending.usage;
    const amounts = [input, cacheRead, cacheWrite, output].map(formatCount);
    return [name, String(spending.requests), ...amounts, `${Math.floor(100 * hitRate(spending))}%`, costText(spending)];
  });
  const misses = Object.entries(total.misses)
    .sort(([, a], [, b]) => b.tokens - a.tokens)
    .map(([cause, { requests, tokens }]) => [
      cause,
      String(requests),
      formatCount(tokens),
      EXPLANATIONS[cause as Cause],
    ]);
  const columns = [heading, "REQUESTS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "HITS", "COST"];
  const views: View[] = [{ type: "table", columns, rows }];
  if (misses.length > 0)
    views.push({ type: "table", columns: ["CACHE MISS", "REQUESTS", "TOKENS", "WHY"], rows: misses });
  return views;
}

/** Its names are those of a run's result record. */
export const spendingRecord = (spending: Spending) => ({
  requests: spending.requests,
  input_tokens: spending.usage.input,
  cache_read_input_tokens: spending.usage.cacheRead,
  cache_creation_input_tokens: spending.usage.cacheWrite,
  output_tokens: spending.usage.output,
  cache_hit_rate: hitRate(spending),
  total_cost_usd: spending.unpriced > 0 ? null : spending.cost,
  known_cost_usd: spending.cost,
  cache_misses: spending.misses,
});
