// A session's servers. Each starts on first use, and again after a crash.
import { statSync } from "node:fs";
import { attempt } from "../../base/attempt.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { readText, realPath } from "../../base/files.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { commandOf, groundOf } from "./command.ts";
import { languageOf, type Spec } from "./config.ts";
import type { Server } from "./server.ts";

const MOST_CRASHES = 3;
const MOST_FILE_BYTES = 2 * 2 ** 20;

export type Pool = ReturnType<typeof createPool>;

export function createPool(api: PluginApi, specs: Spec[]) {
  const servers = new Map<Spec, Promise<Server>>();
  const crashes = new Map<Spec, number>();

  /** What a server may be shown of a file. A link in its place could lead to what the sandbox hides. */
  const textOf = (path: string): string | undefined =>
    attempt(() => {
      const fits = realPath(path) === path && statSync(path).size <= MOST_FILE_BYTES;
      return fits && api.gate.mayRead(path) ? readText(path) : undefined;
    });

  async function start(spec: Spec, signal: AbortSignal): Promise<Server> {
    const { command, cwd, env, missing } = commandOf(spec, groundOf(api));
    const obstacle = spec.held() ?? missing;
    if (obstacle) throw new UserError(obstacle);
    // A server runs the project's code, so it is judged and confined like any other command.
    const effects = [{ kind: "run", command, cwd, unsandboxed: false } as const];
    const { allowed, reason } = await api.gate.permit({ tool: "lsp", target: command, effects, signal });
    // Whatever else went wrong may be mended by the next use, but nobody wants to be asked at each edit.
    if (!allowed && !signal.aborted) crashes.set(spec, MOST_CRASHES);
    if (!allowed) throw new UserError(reason);
    const { openServer } = await import("./server.ts");
    return openServer({ api, spec, command, cwd, env, textOf });
  }

  function serverOf(spec: Spec, signal: AbortSignal): Promise<Server> {
    const known = servers.get(spec);
    if (known) return known;
    const starting = start(spec, signal).catch((error: unknown) => {
      throw new UserError(`The ${spec.name} language server cannot start. ${messageOf(error)}`);
    });
    servers.set(spec, starting);
    void starting
      .then((server) => server.ended)
      .catch(() => false)
      .then((crashed) => {
        if (crashed) crashes.set(spec, (crashes.get(spec) ?? 0) + 1);
        if (servers.get(spec) === starting && (crashes.get(spec) ?? 0) < MOST_CRASHES) servers.delete(spec);
      });
    return starting;
  }

  const each = (act: (server: Server) => unknown) => [...servers.values()].map((server) => server.then(act, () => {}));

  return {
    textOf,
    serverOf,
    specFor: (path: string) => specs.find((spec) => languageOf(spec, path)),
    /** These files may have changed or, with none named, any. */
    suspect: (paths?: string[]) => void each((server) => server.suspect(paths)),
    /** Ends the servers. The next use starts them again. */
    async close(): Promise<void> {
      const stopping = each((server) => server.stop());
      servers.clear();
      await Promise.all(stopping);
    },
  };
}
