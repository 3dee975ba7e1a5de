// The sandbox and the gate of one workspace. A session's sub-agents share them, unless they work elsewhere.
import { createQueue } from "../base/queue.ts";
import { within } from "../base/wait.ts";
import { createGate, type GateParts } from "../engine/gate/gate.ts";
import { createExec, type ExecParts } from "../exec/exec.ts";
import type { Exec, Gate } from "../plugin/services.ts";
import type { Settings } from "../plugin/settings.ts";

const PATIENCE_MS = 200;

export interface Workplace {
  gate: Gate;
  /** The usual sandbox or, while `writable` gives some folders, one in which nothing else of the workspace is writable. */
  execFor(writable: () => string[] | undefined, forChild: boolean): Exec;
  close(): Promise<unknown>;
}

export function createWorkplace(parts: Omit<GateParts & ExecParts, "exec" | "permit">): Workplace {
  const permit: Gate["permit"] = (request) => gate.permit(request);
  const usual = createExec({ ...parts, permit });
  const commandPath = parts.places.origin && parts.secrets.childEnv().PATH;
  const gate = createGate({ ...parts, commandPath, exec: usual });
  const sandboxes = new Map([["usual", { exec: usual, crowd: crowdIn(usual) }]]);

  function sandboxFor(writable: string[] | undefined) {
    const key = JSON.stringify(writable) ?? "usual";
    if (writable && !sandboxes.has(key)) {
      const settings = derived(parts.settings, (all) => ({ ...all, sandbox: { ...all.sandbox, writable } }));
      const exec = createExec({ ...parts, permit, settings, readOnly: true });
      sandboxes.set(key, { exec, crowd: crowdIn(exec) });
    }
    return sandboxes.get(key)!;
  }

  function execFor(writable: () => string[] | undefined, forChild: boolean): Exec {
    const exec = () => sandboxFor(writable()).exec;
    const runner = () => (forChild ? sandboxFor(writable()).crowd : exec());
    return {
      // It stays the usual one, since it also tells which programs the agent could have planted.
      boundary: usual.boundary,
      get kind() {
        return exec().kind;
      },
      sandbox: () => exec().sandbox(),
      warm: () => runner().warm(),
      run: (request) => runner().run(request),
      close: () => exec().close(),
    };
  }

  return { gate, execFor, close: () => Promise.all([...sandboxes.values()].map(({ exec }) => exec.close())) };
}

/**
 * A command that overlaps with another needs a sandbox of its own, which costs more than most commands do.
 * So a sub-agent's waits a moment for the one before it, and one warming serves many steps.
 */
function crowdIn(exec: Exec): Pick<Exec, "run" | "warm"> {
  const inLine = createQueue();
  let warmedAt = 0;
  return {
    warm() {
      if (Date.now() - warmedAt < PATIENCE_MS) return;
      warmedAt = Date.now();
      exec.warm();
    },
    run: (request) =>
      new Promise((resolve, reject) => {
        void inLine(() => {
          if (request.signal?.aborted) return resolve({ exitCode: null, notes: [] });
          return within(PATIENCE_MS, exec.run(request).then(resolve, reject));
        });
      }),
  };
}

/** Settings that follow others. They stay the same object until those change, which is what caches go by. */
export function derived(source: () => Settings, change: (settings: Settings) => Settings): () => Settings {
  let latest: [from: Settings, made: Settings] | undefined;
  return () => (latest?.[0] === source() ? latest : (latest = [source(), change(source())]))[1];
}
