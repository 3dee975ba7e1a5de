// Calls and news, for components.
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import type { MethodName, Params, Result } from "../../protocol/methods.ts";
import { call, connections, link, onNews } from "./connection.ts";

export interface Loaded<Value> {
  /** Undefined until the first answer. It stays while a reload is under way. */
  value?: Value;
  error?: string;
  reload(): void;
}

/** Loads now, when `inputs` change, at news on any of the `topics`, and after a reconnect. One load runs at a time. */
export function useLoad<Value>(load: () => Promise<Value>, inputs: unknown[], topics: string[] = []): Loaded<Value> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<{ key: string; value?: Value; error?: string }>();
  const reload = useRef(() => {});
  useEffect(() => {
    let [wanted, busy, ended] = [false, false, false];
    async function run(): Promise<void> {
      wanted = true;
      if (busy) return;
      for (busy = true; wanted && !ended;) {
        wanted = false;
        const outcome = await load().then(
          (value) => ({ value }),
          (error: unknown) => ({ error: messageOf(error) }),
        );
        if (!ended && ("value" in outcome || link.value === "up")) setState({ key, ...outcome });
      }
      busy = false;
    }
    reload.current = run;
    const stops = [...topics.map((topic) => onNews(topic, run)), connections.subscribe(() => void run())];
    return () => ((ended = true), stops.forEach((stop) => stop()));
  }, [key]);
  return { ...(state?.key === key ? state : {}), reload: () => void reload.current() };
}

export const useCall = <Name extends MethodName>(
  method: Name,
  params: Params<Name>,
  topics?: string[],
): Loaded<Result<Name>> => useLoad(() => call(method, params), [method, params], topics);

export function useNews(topic: string, listener: (data: unknown) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useEffect(() => onNews(topic, (data) => latest.current(data)), [topic]);
}
