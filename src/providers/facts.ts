// A model's facts: the settings' word first, then the server's, then the catalogue's.
import { isLoopback } from "../base/http.ts";
import type { ModelFacts, Price } from "../plugin/model.ts";
import type { Usage } from "../protocol/content.ts";
import { type Thinking, THINKING_LEVELS } from "../protocol/names.ts";
import { promptTokens } from "../protocol/parts.ts";
import { type Entry, lookUp } from "./catalogue/index.ts";
import type { Account, Endpoint } from "./endpoint.ts";
import { makerOf, presetFor } from "./presets.ts";

export type Facts = ModelFacts & Pick<Entry, "control" | "tiers">;

const UNKNOWN = { window: 128_000, localWindow: 32_768, maxOutput: 16_384, cacheSeconds: 300 };

export const FREE: Price = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

/** What the catalogue knows. A gateway's copy of a model has its abilities, but a price of its own. */
export async function entryFor({ name, preset }: Account, { base }: Endpoint, id: string): Promise<Partial<Entry>> {
  // Ollama passes its `cloud` models on to a paid service.
  if (preset.local) return isLoopback(base) && !id.endsWith("cloud") ? { price: FREE } : {};
  const own = await lookUp(name, id);
  return own ?? { ...(await lookUp(makerOf(id) ?? "", id)), price: undefined, tiers: undefined };
}

export function factsOf(account: Account, id: string, known: Partial<Entry>): Facts {
  const { api, name, preset } = account;
  const set = api.settings.providers[name]?.models?.[id] ?? {};
  const maker = presetFor(preset.baseUrl ? name : (makerOf(id) ?? name));
  const window =
    (account.ownsTopLevel() ? api.settings.context_window : undefined) ??
    set.window ??
    known.window ??
    (preset.local ? UNKNOWN.localWindow : UNKNOWN.window);
  // The makers whose models all see are the ones that take PDFs.
  const vision = set.vision ?? known.vision ?? Boolean(maker.pdf && maker.ids?.test(id));
  const { input = known.price?.input, output = known.price?.output, cache_read, cache_write } = set.price ?? {};
  return {
    window,
    maxOutput: set.max_output ?? Math.min(known.maxOutput ?? UNKNOWN.maxOutput, Math.floor(window / 4)),
    vision,
    pdf: vision && Boolean(maker.pdf),
    thinking: set.thinking ?? known.thinking,
    control: known.control,
    cacheSeconds: set.cache_seconds ?? known.cacheSeconds ?? UNKNOWN.cacheSeconds,
    price:
      input === undefined || output === undefined
        ? undefined
        : {
            input,
            cacheRead: cache_read ?? known.price?.cacheRead ?? input,
            cacheWrite: cache_write ?? known.price?.cacheWrite ?? input,
            output,
          },
    tiers: set.price ? undefined : known.tiers,
  };
}

export function costOf({ price, tiers }: Facts, usage: Usage): number | null {
  // A server that counts nothing has not said that the reply was free.
  if (!price || (price.input > 0 && promptTokens(usage) + usage.output === 0)) return null;
  const rates: Price = tiers?.findLast(({ above }) => promptTokens(usage) > above) ?? price;
  const { input, cacheRead, cacheWrite, output } = usage;
  return (
    (input * rates.input + cacheRead * rates.cacheRead + cacheWrite * rates.cacheWrite + output * rates.output) / 1e6
  );
}

/** The level nearest to the wanted one that the model accepts: the next higher, or else its highest. */
export function nearestLevel({ thinking }: Facts, wanted: Thinking | undefined): Thinking | undefined {
  if (!wanted || !thinking) return wanted;
  const accepted = THINKING_LEVELS.filter((level) => thinking.includes(level));
  return accepted.find((level) => THINKING_LEVELS.indexOf(level) >= THINKING_LEVELS.indexOf(wanted)) ?? accepted.at(-1);
}

const BUDGETS = { off: 0, minimal: 1024, low: 4096, medium: 10_240, high: 24_576, xhigh: 32_768, max: 49_152 };

/** A level as a number of tokens, which leaves a quarter of the cap for the answer. */
export const budgetFor = (level: Thinking, cap: number): number => Math.min(BUDGETS[level], Math.floor(cap * 0.75));
