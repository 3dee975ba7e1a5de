import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** Long work awaits the function that this returns between its steps, so that the daemon goes on answering. */
export function pacer(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < SLICE_MS) return;
    await setImmediate();
    since = performance.now();
  };
}
