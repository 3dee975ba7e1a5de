// Calls and news, for components.
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import type { MethodName, Params, Result } from "../../protocol/methods.ts";
import { call, connections, link, onNews } from "./connection.ts";

interface Outcome<Value> {
  /** Undefined until the first answer. It stays while a reload is under way. */
  value?: Value;
  error?: string;
}
export type Loaded<Value> = Outcome<Value> & { reload(): void };

/** Loads now, at news on any of the `topics`, and after a reconnect. One load runs at a time. */
export function keepLoaded<Value>(
  load: () => Promise<Value>,
  topics: string[],
  take: (outcome: Outcome<Value>) => void,
) {
  let [wanted, busy, ended] = [false, false, false];
  async function reload(): Promise<void> {
    wanted = true;
    if (busy) return;
    for (busy = true; wanted && !ended;) {
      wanted = false;
      const outcome = await load().then(
        (value) => ({ value }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (!ended && ("value" in outcome || link.value === "up")) take(outcome);
    }
    busy = false;
  }
  const stops = [...topics.map((topic) => onNews(topic, reload)), connections.subscribe(() => void reload())];
  return { reload, stop: () => ((ended = true), stops.forEach((stop) => stop())) };
}

/** `keepLoaded` for as long as the component is drawn, and afresh when `inputs` change. */
export function useLoad<Value>(load: () => Promise<Value>, inputs: unknown[], topics: string[] = []): Loaded<Value> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<Outcome<Value> & { key: string }>();
  const kept = useRef<{ reload(): unknown }>(undefined);
  useEffect(() => (kept.current = keepLoaded(load, topics, (outcome) => setState({ key, ...outcome }))).stop, [key]);
  return { ...(state?.key === key ? state : {}), reload: () => void kept.current?.reload() };
}

export const useCall = <Name extends MethodName>(
  method: Name,
  params: Params<Name>,
  topics?: string[],
): Loaded<Result<Name>> => useLoad(() => call(method, params), [method, params], topics);
