// What is known of each model. The build writes the files beside this one.
import type { Price } from "../../plugin/model.ts";
import type { Thinking } from "../../protocol/names.ts";

export interface Entry {
  window: number;
  maxOutput: number;
  vision: boolean;
  /** Left out, any level is passed on as it is. */
  thinking?: Thinking[];
  /** Thinking is set by a number of tokens, or only switched on and off, where it has no levels of its own. */
  control?: "budget" | "switch";
  cacheSeconds?: number;
  price?: Price;
  /** The rates for a whole request whose prompt is longer than `above`. */
  tiers?: (Price & { above: number })[];
}

const FILES: Record<string, () => Promise<{ default: unknown }>> = {
  anthropic: () => import("./anthropic.generated.json"),
  openai: () => import("./openai.generated.json"),
  gemini: () => import("./gemini.generated.json"),
  deepseek: () => import("./deepseek.generated.json"),
  kimi: () => import("./kimi.generated.json"),
  groq: () => import("./groq.generated.json"),
  grok: () => import("./grok.generated.json"),
  minimax: () => import("./minimax.generated.json"),
  openrouter: () => import("./openrouter.generated.json"),
};

/** A model's entry, or that of the model which it is a dated release of. */
export async function lookUp(provider: string, id: string): Promise<Entry | undefined> {
  if (!Object.hasOwn(FILES, provider)) return undefined;
  const entries = (await FILES[provider]!()).default as Record<string, Entry>;
  const known = [id, id.replace(/-\d{4}-?\d\d-?\d\d$/, "")].find((each) => Object.hasOwn(entries, each));
  return known ? entries[known] : undefined;
}
