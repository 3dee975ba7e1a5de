/** What `work` gives, or `undefined` once the time is up or the signal has come. The work goes on. */
export function within<Value>(ms: number, work: Promise<Value>, signal?: AbortSignal): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    const timer = setTimeout(giveUp, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", giveUp);
    void work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    });
  });
}
