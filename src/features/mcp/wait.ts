import { formatMs } from "../../base/duration.ts";
import { UserError } from "../../base/errors.ts";

/** Stops waiting for `work`, which goes on. */
export function unlessAborted<Value>(work: Promise<Value>, signal?: AbortSignal, ms?: number): Promise<Value> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(new UserError("It was interrupted."));
    const timer =
      ms && setTimeout(() => reject(new UserError(`It did not answer within ${formatMs(ms)}.`)), ms).unref();
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    void work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    });
  });
}
