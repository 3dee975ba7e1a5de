// Runs commands. Only the boundary loads at start-up: the rest comes while the model thinks.
import type { Exec, Gate, Secrets } from "../plugin/services.ts";
import { type BoundaryParts, createBoundary } from "./boundary/boundary.ts";
import type { Runner } from "./runner.ts";

export interface ExecParts extends BoundaryParts {
  secrets: Secrets;
  /** Asks the gate, as for a host that a command reaches. */
  permit: Gate["permit"];
  /** Says something to people. */
  warn(text: string): void;
}

/** Long enough for the request to be on its way before warming competes with it for a processor. */
const WARM_AFTER_MS = 2;
/** A look at the disk and the ports that is older than this is made anew for a command, if warming was skipped since. */
const STALE_MS = 1000;
/** A start takes 100 ms of processor time. When many sessions open at once, the others try again at their next step. */
const MOST_STARTING = 2;
const starting = new Set<object>();

export function createExec(parts: ExecParts): Exec {
  const boundary = createBoundary(parts);
  let loading: Promise<Runner> | undefined;
  let runner: Runner | undefined;
  let warming: NodeJS.Timeout | undefined;
  let warmedAt = 0;
  let state: "cold" | "warm" | "skipped" | "used" = "cold";
  let closed = false;

  async function load(): Promise<Runner> {
    if (closed) throw new Error("The session is closed.");
    return (loading ??= import("./runner.ts").then(({ createRunner }) => (runner = createRunner(parts, boundary))));
  }

  function warmNow(): Promise<void> {
    clearTimeout(warming);
    warming = undefined;
    warmedAt = Date.now();
    // Whatever fails here fails again, and is reported, when a command needs it.
    return load()
      .then((loaded) => loaded.warm())
      .catch(() => {})
      .finally(() => starting.delete(boundary));
  }

  /** Costs nothing unless a command has run since the last time. */
  function warm(): void {
    if (state === "warm" || state === "skipped") return void (state = "skipped");
    if (state === "cold" && starting.size >= MOST_STARTING) return;
    if (state === "cold") starting.add(boundary);
    state = "warm";
    warming ??= setTimeout(warmNow, WARM_AFTER_MS);
  }

  return {
    boundary,
    get kind() {
      return runner?.kind;
    },
    sandbox: async () => (await load()).sandbox(),
    warm,
    async run(request) {
      if (warming) void warmNow();
      else if (state === "skipped" && Date.now() - warmedAt > STALE_MS) await warmNow();
      state = "used";
      return (await load()).run(request).finally(() => (state = "used"));
    },
    async close() {
      closed = true;
      starting.delete(boundary);
      clearTimeout(warming);
      await (await loading)?.close();
    },
  };
}
