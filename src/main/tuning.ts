// An agent mostly waits, and V8's defaults are for programs that compute. The library never uses this: its process is not ours.
// Call these once start-up is over, since Node's own modules load more slowly after a flag has changed.

/** V8 complains on stderr about a flag that it does not know, so only the versions that were tried are tuned. */
const OPTIMISERS: Record<number, string[]> = { 11: ["turbofan"], 12: ["turbofan"], 13: ["turbofan", "maglev"] };
const BUSY = { everyMs: 250, cpuMs: 150 };
const optimisers = OPTIMISERS[Number.parseInt(process.versions.v8)];

/** A code cache only fits the flags that it was made under, so the loader hears of each change before it is made. */
export const onTuning: ((change: string) => void)[] = [];

function setFlags(change: string, flags: string[]): void {
  if (!optimisers) return;
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  // Every run goes on to need this, for its lock, and `child_process` with it.
  process.getBuiltinModule("node:cluster");
  for (const listener of onTuning) listener(change);
  setFlagsFromString(flags.join(" "));
}

/** The young generation would double until it took over 100 MB, with no step any faster for it. */
export const holdHeap = (): void => setFlags("held", ["--semi-space-growth-factor=1"]);

/** The optimising compilers take 11 MB from their first use, so they rest until there is real computing to do. */
export function restOptimisers(): void {
  if (!optimisers) return;
  setFlags("resting", ["--optimize-for-size", ...optimisers.map((name) => `--no-${name}`)]);
  let before = process.cpuUsage();
  const watch = setInterval(() => {
    const busy = process.cpuUsage(before).user / 1000 > BUSY.cpuMs;
    before = process.cpuUsage();
    if (!busy) return;
    clearInterval(watch);
    setFlags("woken", ["--no-optimize-for-size", ...optimisers.map((name) => `--${name}`)]);
  }, BUSY.everyMs).unref();
}
