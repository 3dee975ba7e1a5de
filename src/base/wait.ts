// Giving up on a wait. The work itself goes on.
import { formatMs } from "./duration.ts";
import { UserError } from "./errors.ts";

/** What `work` gives, or `undefined` once the time is up or the signal has come. */
export function within<Value>(ms: number, work: Promise<Value>, signal?: AbortSignal): Promise<Value | undefined> {
  let giveUp!: () => void;
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Value | undefined>((resolve, reject) => {
    giveUp = () => resolve(undefined);
    if (ms < Infinity) timer = setTimeout(giveUp, ms);
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    work.then(resolve, reject);
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  });
}

/** What `work` gives. Throws once the signal has come or the time is up. */
export async function unlessAborted<Value>(work: Promise<Value>, signal?: AbortSignal, ms = Infinity): Promise<Value> {
  const boxed = work.then((value) => ({ value }));
  const done = await within(ms, boxed, signal);
  if (done) return done.value;
  throw new UserError(signal?.aborted ? "It was interrupted." : `It did not answer within ${formatMs(ms)}.`);
}
