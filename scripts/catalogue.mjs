// Reduces pi-ai's model data to one small file for each provider, so that a start parses only its own.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "..");
const DATA = join(ROOT, "node_modules/@earendil-works/pi-ai/dist/providers/data");
const SOURCES = {
  anthropic: "anthropic",
  openai: "openai",
  gemini: "google",
  deepseek: "deepseek",
  kimi: "moonshotai",
  groq: "groq",
  grok: "xai",
  minimax: "minimax",
  openrouter: "openrouter",
};

/** A level is on offer unless the map holds null for it. The top two must be named. */
function levelsOf({ reasoning, thinkingLevelMap: map = {} }) {
  if (!reasoning) return [];
  const usual = ["off", "minimal", "low", "medium", "high"].filter((level) => map[level] !== null);
  return [...usual, ...["xhigh", "max"].filter((level) => map[level])];
}

/** The data has 0 where there is no separate rate, and such tokens cost what other input does. */
const ratesOf = ({ input, output, cacheRead, cacheWrite }) => ({
  input,
  cacheRead: cacheRead || input,
  cacheWrite: cacheWrite || input,
  output,
});

function controlOf({ api, compat = {} }) {
  if (compat.supportsReasoningEffort === false) return "switch";
  if (compat.thinkingConfig === "budget") return "budget";
  if (api === "anthropic-messages" && !compat.forceAdaptiveThinking) return "budget";
}

function entryOf(model) {
  // It also has 0 where nobody knows the price, as for a router.
  const priced = model.cost.input > 0 || model.id.endsWith(":free");
  return {
    window: model.contextWindow,
    maxOutput: model.maxTokens,
    vision: model.input.includes("image"),
    thinking: levelsOf(model),
    control: controlOf(model),
    cacheSeconds: model.promptCache?.short,
    price: priced ? ratesOf(model.cost) : undefined,
    tiers: model.cost.tiers?.map((tier) => ({ above: tier.inputTokensAbove, ...ratesOf(tier) })),
  };
}

export function writeCatalogue() {
  for (const [provider, source] of Object.entries(SOURCES)) {
    const byApi = JSON.parse(readFileSync(join(DATA, `${source}.json`), "utf8"));
    const models = Object.values(byApi).flatMap(Object.values);
    const entries = models.filter(({ type }) => type === "chat").map((model) => [model.id, entryOf(model)]);
    const path = join(ROOT, `src/providers/catalogue/${provider}.generated.json`);
    writeFileSync(path, JSON.stringify(Object.fromEntries(entries)));
  }
}
