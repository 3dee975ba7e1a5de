// Programs that snapshots run outside the sandbox, in a workspace that may be hostile.
import { realPath } from "../../../base/files.ts";
import type { Services } from "../../../plugin/plugin.ts";

const PATIENCE_MS = 60_000;
/** More would only wait for the disk, or for each other. */
const AT_ONCE = 4;

/** All that snapshots need of a session, so that its turns can be read while it is not open. */
export type Surroundings = Pick<Services, "places" | "env" | "exec" | "settings">;

export type Run = ReturnType<typeof runnerFor>;

export function runnerFor({ places, env, exec }: Pick<Services, "places" | "env" | "exec">, signal?: AbortSignal) {
  const isBeyondAgent = (folder: string) => {
    try {
      return folder.startsWith("/") && exec.boundary.accessTo(realPath(folder)) !== "write";
    } catch {
      return false;
    }
  };

  return async (program: string, args: string[], input = ""): Promise<{ ok: boolean; output: Buffer }> => {
    const { execFile } = await import("node:child_process");
    const { HOME, XDG_CONFIG_HOME } = env;
    // An empty PATH would mean the working folder.
    const PATH = env.PATH?.split(":").filter(isBeyondAgent).join(":") || "/usr/bin:/bin";
    // A partial clone would fetch what it lacks.
    const guarded = { PATH, HOME, XDG_CONFIG_HOME, GIT_ALLOW_PROTOCOL: "", GIT_NO_LAZY_FETCH: "1" };
    const options = { cwd: places.workspace, env: guarded, maxBuffer: Infinity, timeout: PATIENCE_MS, signal };
    return new Promise((done) => {
      const child = execFile(program, args, { ...options, encoding: "buffer" }, (error, output) =>
        done({ ok: !error, output }),
      );
      child.stdin?.on("error", () => {}).end(input);
    });
  };
}

/** Shares items out among a few jobs at a time, at most `most` to a job. */
export async function inParts<Item>(items: Item[], most: number, job: (part: Item[]) => Promise<void>): Promise<void> {
  const size = Math.min(most, Math.ceil(items.length / AT_ONCE));
  let next = 0;
  async function work(): Promise<void> {
    while (next < items.length) await job(items.slice(next, (next += size)));
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}
