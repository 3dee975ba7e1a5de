// The parts of a whole, as the terminal and the web UI show them.
import { formatCount } from "../../base/format.ts";
import type { ViewOf } from "../../protocol/views.ts";

/** The smallest parts all take the last, so that no colour stands for two things far apart. */
const COLOURS = ["name", "accent", "string", "keyword", "type", "error", "muted"] as const;

export const percent = (amount: number, whole: number): string => `${Math.round((100 * amount) / (whole || 1))}%`;

/** The largest part comes first. */
export function sharesOf({ total, unit, parts }: ViewOf<"shares">) {
  const used = parts.reduce((sum, { amount }) => sum + amount, 0);
  const ranked = parts
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount)
    .map((part, rank) => ({ ...part, colour: COLOURS[rank] ?? "muted" }));
  return { used, ranked, heading: `${formatCount(used)} of ${formatCount(total)} ${unit} (${percent(used, total)})` };
}
