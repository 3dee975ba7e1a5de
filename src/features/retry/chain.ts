// The models that may answer in one turn, and when each is worth asking again.
import { setTimeout as sleep } from "node:timers/promises";
import { steadyNow } from "../../base/clock.ts";
import { formatMs } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import type { Model, ModelError } from "../../plugin/model.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";

const FIRST_WAIT_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
/** A service that asks for longer than this is not waited for. */
const LONGEST_WAIT_MS = 5 * 60_000;
const MOVES_ON = ["rate_limit", "quota", "outage", "network"];

interface Link {
  name: string;
  model?: Model;
  /** How often it has failed on this step. */
  failures: number;
  /** When it may be asked again. Infinity once it has been given up. */
  readyAt: number;
}

export type Chain = ReturnType<typeof createChain>;

export function createChain(api: PluginApi, turn: Turn) {
  const first = turn.model;
  let current: Link = { name: first.name, model: first, failures: 0, readyAt: 0 };
  const others = api.settings.fallback.filter((name) => name !== first.name);
  const links = [current, ...others.map((name): Link => ({ name, failures: 0, readyAt: 0 }))];
  let lastToAnswer = first.name;

  /** The first in the chain that is ready, or else the one that will be soonest. */
  async function next(): Promise<Link | undefined> {
    const now = steadyNow();
    const link = links.reduce((best, each) =>
      Math.max(each.readyAt, now) < Math.max(best.readyAt, now) ? each : best,
    );
    if (link.readyAt === Infinity) return undefined;
    try {
      link.model ??= await api.model(link.name);
      return link;
    } catch (error) {
      api.note(`The fallback ${link.name} cannot be used. ${messageOf(error)}`, { level: "warning" });
      link.readyAt = Infinity;
      return next();
    }
  }

  async function recover(error: ModelError, attempt: number): Promise<"retry" | undefined> {
    if (attempt === 1) for (const link of links) link.failures = 0;
    // A fault in the user's own key or request is theirs to see, and no other model should hide it.
    if (current === links[0] && !error.transient && !MOVES_ON.includes(error.fault)) return undefined;

    const { retries } = api.settings;
    const backoff = Math.min(FIRST_WAIT_MS * 2 ** current.failures++, LONGEST_BACKOFF_MS);
    // Jitter keeps many agents from coming back at once.
    const wait = (error.retryAfterMs ?? backoff) + Math.random() * 0.25 * backoff;
    const hopeful = error.transient && current.failures <= retries;
    if (hopeful && wait > LONGEST_WAIT_MS)
      api.note(`${current.name} asks for a wait of ${formatMs(wait)}, which is too long to sit out.`, {
        level: "warning",
      });
    current.readyAt = hopeful && wait <= LONGEST_WAIT_MS ? steadyNow() + wait : Infinity;

    // Moving on forfeits the cached prompt, so one hiccup is not reason enough.
    const hiccup = current.failures === 1 && error.fault !== "rate_limit" && !error.retryAfterMs && hopeful;
    const chosen = hiccup ? current : await next();
    if (!chosen) return undefined;
    const delay = Math.max(0, chosen.readyAt - steadyNow());
    const plan = chosen === current ? `Retry ${current.failures} of ${retries}` : `Trying ${chosen.model!.name}`;
    api.note(`${error.message} ${plan}${delay > 0 ? ` in ${formatMs(delay)}` : ""}.`, { level: "warning" });
    if (turn.model === current.model) turn.model = chosen.model!;
    current = chosen;
    await sleep(delay, undefined, { signal: turn.signal });
    return "retry";
  }

  return {
    recover,
    isOn: (model: Model) => model === current.model,
    answered() {
      const { name } = turn.model;
      if (turn.model !== current.model || name === lastToAnswer) return;
      api.note(name === first.name ? `${name} is answering again.` : `${name} answered in place of ${first.name}.`);
      lastToAnswer = name;
    },
  };
}
