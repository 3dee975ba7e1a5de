// Which changes to a definition wait for the user.
import { providerOf, type Table } from "../../config/layers.ts";
import type { Widening } from "../../protocol/groups/agents.ts";
import type { Rights } from "../service.ts";
import { TOOLS } from "./schema.ts";

export const DEFAULT_BUDGET = { daily: 10, tokens: 20_000_000 };

type Key = keyof Rights;

/** The built-in provider's ids name files and downloads, which are parsed outside the sandbox. */
const sameSource = (next?: string, before?: string) =>
  next === before || (providerOf(next) === providerOf(before) && ![undefined, "local"].includes(providerOf(next)));

/** What the daemon keeps of an agent. */
export interface Standing {
  /** What holds. A new agent that the user did not make has nothing. */
  approved?: Rights;
  /** The front matter as it was last read, and as it was when nothing waited. */
  seen: Table;
  good: Table;
  /** It was broken while an agent could have written it, so the next version that can be read is not the user's alone. */
  suspect?: boolean;
}

export const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function within<Item>(items: Item[], others: Item[]): boolean {
  const written = new Set(others.map((other) => JSON.stringify(other)));
  return items.every((item) => written.has(JSON.stringify(item)));
}

/** A limit that is left out is the user's own, which may be any. */
const atMost = (next?: number, before?: number) => next === before || (next ?? Infinity) <= (before ?? 0);
export const toolsOf = (names = Object.keys(TOOLS)): string[] => names.flatMap((name) => TOOLS[name] ?? []);

/** Whether `next` allows nothing that `before` does not. */
const NARROWS: { [Name in Key]-?: (next: Rights[Name], before: Rights[Name]) => boolean } = {
  workspace: same,
  verify: same,
  model: sameSource,
  // Without a mode of its own it has the user's, which may be any.
  permission: (next, before) =>
    next === before || before === "yolo" || (before === "ask" && (next === "manual" || next === "strict")),
  tools: (next, before) => within(toolsOf(next), toolsOf(before)),
  instructions: within,
  skills: within,
  // To drop one may widen too: a plugin can be a guard, and a server can stand in for the user's of its name.
  plugins: same,
  extensions: same,
  mcp: same,
  schedule: within,
  timeout: atMost,
  budget: (next, before) =>
    (["daily", "tokens", "run", "steps"] as const).every((key) =>
      atMost({ ...DEFAULT_BUDGET, ...next }[key], { ...DEFAULT_BUDGET, ...before }[key]),
    ),
  delegation: (next, before) =>
    !next.enabled ||
    (before.enabled && atMost(next.maxChildren, before.maxChildren) && sameSource(next.model, before.model)),
  collaboration: (next, before) =>
    !next.enabled ||
    (before.enabled && (before.acceptTasks || !next.acceptTasks) && within(next.contacts, before.contacts)),
};
const KEYS = Object.keys(NARROWS) as Key[];

const rightsIn = (definition: Rights): Rights =>
  Object.fromEntries(KEYS.map((key) => [key, definition[key]])) as unknown as Rights;

const widened = (next: Rights, before: Rights) =>
  KEYS.filter((key) => next[key] !== before[key] && !NARROWS[key](next[key] as never, before[key] as never));

/**
 * Takes in a version of the files. The user answers only for the keys that they changed, so their edit approves nothing
 * that was waiting, and neither does it approve a script that has changed or a link that leads elsewhere now.
 */
export function weigh(before: Standing | undefined, next: Rights, seen: Table, byUser: boolean): Standing {
  if (!before) return { approved: byUser ? rightsIn(next) : undefined, seen, good: seen };
  if (!before.approved) return { seen, good: seen };
  const edited = (key: string) => byUser && !before.suspect && !same(seen[key], before.seen[key]);
  // Instructions are found from the workspace.
  const meant = (key: Key) =>
    edited(key) ||
    (key === "mcp" && edited("mcp.json")) ||
    (key === "instructions" && edited("workspace") && same(seen[key], before.good[key]));
  const held = widened(next, before.approved).filter((key) => !meant(key));
  const kept = (key: Key) => [key, before.approved![key]];
  const good = [...held, ...(held.includes("mcp") ? ["mcp.json"] : [])].map((key) => [key, before.good[key]]);
  return {
    approved: { ...rightsIn(next), ...Object.fromEntries(held.map(kept)) },
    seen,
    good: { ...seen, ...Object.fromEntries(good) },
  };
}

/** What holds now. A server that is not as it was approved keeps its name, and with no digest it does not start. */
export const inForce = (next: Rights, approved: Rights): Rights => ({
  ...rightsIn(approved),
  mcp: approved.mcp.map((server) => (within([server], next.mcp) ? server : { ...server, digest: "" })),
});

/** Whether `other` has no mode, tool, plugin or server that `own` lacks. */
export const canDoNoMore = (other: Rights, own: Rights): boolean =>
  NARROWS.permission(other.permission ?? "ask", own.permission ?? "ask") &&
  NARROWS.tools(other.tools, own.tools) &&
  (["plugins", "extensions", "mcp"] as const).every((key) => within<unknown>(other[key], own[key]));

function shown(keys: Table, key: string): string {
  const values = [keys[key], key === "mcp" ? keys["mcp.json"] : undefined].filter((value) => value !== undefined);
  return (
    values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" ") || "(the default)"
  );
}

export function wideningsOf(next: Rights, { approved, seen, good }: Standing): Widening[] {
  if (!approved) return [{ key: "agent", from: "(none)", to: JSON.stringify(seen) }];
  return widened(next, approved).map((key) => {
    const [from, to] = [shown(good, key), shown(seen, key)];
    return { key, from, to: from === to ? `${to}, whose code or links have changed` : to };
  });
}
