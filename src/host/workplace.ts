// The sandbox and the gate of one workspace. A session's sub-agents share them, unless they work elsewhere.
import { createGate, type GateParts } from "../engine/gate/gate.ts";
import { createExec, type ExecParts } from "../exec/exec.ts";
import type { Exec, Gate } from "../plugin/services.ts";
import type { Settings } from "../plugin/settings.ts";

const PATIENCE_MS = 200;

export interface Workplace {
  gate: Gate;
  /** The usual sandbox or, given some folders, one in which nothing else of the workspace is writable. */
  execFor(writable: string[] | undefined, forChild?: boolean): Exec;
  close(): Promise<unknown>;
}

export function createWorkplace(parts: Omit<GateParts & ExecParts, "exec" | "permit">): Workplace {
  const permit: Gate["permit"] = (request) => gate.permit(request);
  const usual = createExec({ ...parts, permit });
  const commandPath = parts.places.origin && parts.secrets.childEnv().PATH;
  const gate = createGate({ ...parts, commandPath, exec: usual });
  const readOnly = new Map<string, Exec>();

  const crowded = new Map<Exec, Exec>();

  function execFor(writable: string[] | undefined, forChild = false): Exec {
    const exec = plainExec(writable);
    if (forChild && !crowded.has(exec)) crowded.set(exec, forCrowd(exec));
    return forChild ? crowded.get(exec)! : exec;
  }

  function plainExec(writable: string[] | undefined): Exec {
    if (!writable) return usual;
    const key = writable.join("\0");
    if (!readOnly.has(key)) {
      const settings = derived(parts.settings, (all) => ({ ...all, sandbox: { ...all.sandbox, writable } }));
      readOnly.set(key, createExec({ ...parts, permit, settings, readOnly: true }));
    }
    return readOnly.get(key)!;
  }

  return { gate, execFor, close: () => Promise.all([usual, ...readOnly.values()].map((exec) => exec.close())) };
}

/**
 * A command that overlaps with another needs a sandbox of its own, which costs more than most commands do.
 * So each waits a moment for the one before it, and one warming serves many steps.
 */
function forCrowd(exec: Exec): Exec {
  let line: Promise<unknown> = Promise.resolve();
  let warmedAt = 0;
  const own: Pick<Exec, "run" | "warm"> = {
    warm() {
      if (Date.now() - warmedAt < PATIENCE_MS) return;
      warmedAt = Date.now();
      exec.warm();
    },
    run: (request) =>
      new Promise((resolve) => {
        line = line.then(() => {
          if (request.signal?.aborted) return resolve({ exitCode: null, notes: [] });
          const result = exec.run(request);
          resolve(result);
          return new Promise<void>((next) => {
            setTimeout(next, PATIENCE_MS).unref();
            result.then(
              () => next(),
              () => next(),
            );
          });
        });
      }),
  };
  return Object.assign(Object.create(exec) as Exec, own);
}

/** Settings that follow others. They stay the same object until those change, which is what caches go by. */
export function derived(source: () => Settings, change: (settings: Settings) => Settings): () => Settings {
  let latest: [from: Settings, made: Settings] | undefined;
  return () => (latest?.[0] === source() ? latest : (latest = [source(), change(source())]))[1];
}
