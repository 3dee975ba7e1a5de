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

export function createExec(parts: ExecParts): Exec {
  const boundary = createBoundary(parts);
  let loading: Promise<Runner> | undefined;
  let runner: Runner | undefined;
  let warming: NodeJS.Timeout | undefined;
  let closed = false;

  async function load(): Promise<Runner> {
    if (closed) throw new Error("The session is closed.");
    return (loading ??= import("./runner.ts").then(({ createRunner }) => (runner = createRunner(parts, boundary))));
  }

  function warmNow(): void {
    clearTimeout(warming);
    warming = undefined;
    // Whatever fails here fails again, and is reported, when a command needs it.
    load()
      .then((loaded) => loaded.warm())
      .catch(() => {});
  }

  return {
    boundary,
    get kind() {
      return runner?.kind;
    },
    sandbox: async () => (await load()).sandbox(),
    warm: () => void (warming ??= setTimeout(warmNow, WARM_AFTER_MS)),
    async run(request) {
      if (warming) warmNow();
      return (await load()).run(request);
    },
    async close() {
      closed = true;
      clearTimeout(warming);
      await (await loading)?.close();
    },
  };
}
