// What the panes share: when to load again, and keys for long lists.
import { useEffect, useRef } from "preact/hooks";
import type { LiveSession } from "../conversation/live.ts";
import type { Loaded } from "../hooks.ts";
import "./panes.css";

const TICK_MS = 1000;

/** Loads again at these events of the session, at most once a second, and when the user comes back to the window. */
export function useFresh(session: LiveSession, types: RegExp, ...loaded: Loaded<unknown>[]): void {
  const latest = useRef(loaded);
  latest.current = loaded;
  useEffect(() => {
    const reload = () => latest.current.forEach((each) => each.reload());
    let [timer, lastAt] = [0, 0];
    const stop = session.onEvent(({ type }) => {
      if (timer || !types.test(type)) return;
      timer = window.setTimeout(
        () => (([timer, lastAt] = [0, Date.now()]), reload()),
        Math.max(0, lastAt + TICK_MS - Date.now()),
      );
    });
    addEventListener("focus", reload);
    return () => (stop(), clearTimeout(timer), removeEventListener("focus", reload));
  }, [session]);
}

/** Loads again each second while something goes on and the page is in sight. */
export function useTicking(going: boolean, { reload }: Loaded<unknown>): void {
  useEffect(() => {
    const timer = going ? setInterval(() => document.hidden || reload(), TICK_MS) : undefined;
    return () => clearInterval(timer);
  }, [going]);
}

/** A key handler. Up and down move among the elements that match, and Tab passes a whole run of them. */
export const roving =
  (selector: string) =>
  (event: KeyboardEvent): void => {
    const target = event.target as HTMLElement;
    if (!target.matches(selector)) return;
    const stops = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("a, button, input, textarea")];
    const backwards = event.key === "ArrowUp" || (event.key === "Tab" && event.shiftKey);
    const at = stops.indexOf(target);
    const ahead = backwards ? stops.slice(0, at).reverse() : stops.slice(at + 1);
    if (event.key === "Tab") {
      const other = ahead.findIndex((stop) => !stop.matches(selector));
      ahead[(other < 0 ? ahead.length : other) - 1]?.focus({ preventScroll: true });
    } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      event.preventDefault();
      ahead.find((stop) => stop.matches(selector))?.focus();
    }
  };
