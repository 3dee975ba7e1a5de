// From a log's events to what was spent, and why the cache missed.
import { formatDay } from "../../base/format.ts";
import { SUB_AGENT } from "../../plugin/plugin.ts";
import type { Usage } from "../../protocol/content.ts";
import type { Event, EventOf } from "../../protocol/events.ts";
import { addUsage, NO_USAGE, promptTokens } from "../../protocol/parts.ts";

export type Cause =
  | "first request"
  | "model switch"
  | "new epoch"
  | "thinking switch"
  | "compaction"
  | "rewind"
  | "idle"
  | "unexplained";

export interface Spending {
  requests: number;
  usage: Usage;
  /** US dollars, for the requests whose price is known. */
  cost: number;
  unpriced: number;
  /** `tokens` were paid for in full, where a warm cache would have had them. */
  misses: Partial<Record<Cause, { requests: number; tokens: number }>>;
}

export interface Row extends Spending {
  day: string;
  model: string;
}

/** The shortest lifetime that providers give a cached prompt. */
const CACHE_MS = 5 * 60_000;
/** Providers cache in blocks, and nothing shorter than this. */
const SMALLEST_MISS = 1024;
const CAUSES: Partial<Record<Event["type"], Cause>> = {
  "epoch.started": "new epoch",
  "context.edited": "compaction",
  "session.rewound": "rewind",
};
/** The only events that `tally` looks at. */
export const TALLIED = ["session.created", "session.configured", "model.responded", ...Object.keys(CAUSES)];

export const nothingSpent = (): Spending => ({ requests: 0, usage: NO_USAGE, cost: 0, unpriced: 0, misses: {} });

export function addSpending(total: Spending, more: Spending): void {
  total.requests += more.requests;
  total.usage = addUsage(total.usage, more.usage);
  total.cost += more.cost;
  total.unpriced += more.unpriced;
  for (const [cause, { requests, tokens }] of Object.entries(more.misses)) {
    const sum = (total.misses[cause as Cause] ??= { requests: 0, tokens: 0 });
    sum.requests += requests;
    sum.tokens += tokens;
  }
}

/**
 * One row for each day and model. What a fork copied was paid for by its original, and is left out.
 * Sub-agents have logs of their own, so a total over every log must not ask for them here.
 */
export function tally(events: Iterable<Event>, withSubAgents = false): Row[] {
  const rows = new Map<string, Row>();
  let forkedAt = 0;
  let thinking: string | undefined;
  let previous: EventOf<"model.responded"> | undefined;
  let change: Cause | undefined;
  for (const event of events) {
    if (event.type === "session.created" && event.forkOf) forkedAt = event.at;
    if (event.type === "session.configured" && event.thinking && event.thinking !== thinking) {
      thinking = event.thinking;
      change ??= "thinking switch";
    }
    change ??= CAUSES[event.type];
    if (event.type !== "model.responded") continue;

    const { at, model, usage, cost, aside } = event;
    if (at > forkedAt && (withSubAgents || aside !== SUB_AGENT)) {
      const day = formatDay(at);
      const row = rows.get(day + model) ?? { day, model, ...nothingSpent() };
      const misses = aside ? {} : missOf(event, previous, change);
      addSpending(row, { requests: 1, usage, cost: cost ?? 0, unpriced: cost === null ? 1 : 0, misses });
      rows.set(day + model, row);
    }
    if (!aside) [previous, change] = [event, undefined];
  }
  return [...rows.values()];
}

function missOf(
  reply: EventOf<"model.responded">,
  previous: typeof reply | undefined,
  change?: Cause,
): Spending["misses"] {
  const expected = Math.min(promptTokens(reply.usage), promptTokens((previous ?? reply).usage));
  const tokens = expected - reply.usage.cacheRead;
  if (tokens < Math.max(SMALLEST_MISS, change ? 0 : expected / 10)) return {};
  const miss = (cause: Cause) => ({ [cause]: { requests: 1, tokens } });
  if (!previous) return miss("first request");
  if (previous.model !== reply.model) return miss("model switch");
  // A lifetime runs from the start of one request to the start of the next. Compaction takes the chance of a cold cache.
  const idle = reply.at - reply.ms - (previous.at - previous.ms) > CACHE_MS && reply.usage.cacheRead < expected / 10;
  return miss(idle ? "idle" : (change ?? "unexplained"));
}
