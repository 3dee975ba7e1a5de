// What the user has typed or attached and not yet sent or saved. It outlasts a move to another page.
import { type Signal, signal } from "@preact/signals";

const all = new Map<string, Signal<unknown>>();
const atStake = new Map<string, () => boolean>();

/** The same signal for the same name. The browser asks before it closes or reloads the tab while a value `wouldBeLost`. */
export function unsent<Value>(name: string, empty: Value, wouldBeLost: (value: Value) => boolean): Signal<Value> {
  if (!all.has(name)) all.set(name, signal(empty));
  const held = all.get(name) as Signal<Value>;
  atStake.set(name, () => wouldBeLost(held.peek()));
  return held;
}

addEventListener("beforeunload", (event) => [...atStake.values()].some((is) => is()) && event.preventDefault());
