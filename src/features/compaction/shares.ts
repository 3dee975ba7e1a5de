// `/context`: what fills the window.
import type { Session } from "../../plugin/services.ts";
import { estimateTokens, textTokens } from "../../plugin/tokens.ts";
import type { View } from "../../protocol/views.ts";
import { piecesOf } from "./cuts.ts";
import { entriesOf, type Kind, tokensOf } from "./history.ts";

const LABELS: Record<Kind, string> = {
  request: "Your messages",
  reply: "Answers",
  step: "Calls and thinking",
  kept: "Instructions and plan",
  notice: "Notices",
  ledger: "Receipts",
  gap: "Receipts",
  summary: "Summaries",
};

export function sharesOf({ prompt, tokens }: Session, window: number): View {
  const amounts = new Map<string, number>();
  const add = (label: string, amount: number) => amounts.set(label, (amounts.get(label) ?? 0) + amount);
  add("System prompt", textTokens(prompt.system));
  add("Tools", prompt.tools.length && textTokens(JSON.stringify(prompt.tools)));
  for (const entry of entriesOf(prompt.messages)) {
    const results = entry.kind === "step" ? piecesOf(entry) : [];
    add(LABELS[entry.kind], entry.tokens - tokensOf(results));
    results.forEach((piece, index) => add(`Results of ${entry.results[index]!.name}`, piece.tokens));
  }
  // The provider counts only the whole, so the parts are scaled to add up to it.
  const scale = tokens / estimateTokens(prompt);
  const parts = [...amounts].map(([label, amount]) => ({ label, amount: Math.round(amount * scale) }));
  return { type: "shares", total: window, unit: "tokens", parts: parts.filter(({ amount }) => amount > 0) };
}
