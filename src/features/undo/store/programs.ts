// Programs that snapshots run outside the sandbox, in a workspace that may be hostile.
import type { Readable } from "node:stream";
import { attempt } from "../../../base/attempt.ts";
import { realPath } from "../../../base/files.ts";
import type { Services } from "../../../plugin/plugin.ts";

const PATIENCE_MS = 60_000;
/** More would only wait for the disk, or for each other. */
export const AT_ONCE = 4;
/** This many paths fit on a command line. */
const MOST_IN_A_JOB = 1000;

/** All that snapshots need of a session, so that its turns can be read while it is not open. */
export type Surroundings = Pick<Services, "places" | "env" | "exec" | "settings">;

export type Run = ReturnType<typeof runnerFor>;

export function runnerFor({ places, env, exec }: Pick<Services, "places" | "env" | "exec">, signal?: AbortSignal) {
  const isBeyondAgent = (folder: string) =>
    folder.startsWith("/") && attempt(() => exec.boundary.accessTo(realPath(folder)) !== "write");

  /** With `onOutput`, nothing is gathered. */
  return async (program: string, args: string[], input: string | Readable = "", onOutput?: (chunk: Buffer) => void) => {
    const { spawn } = await import("node:child_process");
    const { HOME, XDG_CONFIG_HOME } = env;
    // An empty PATH would mean the working folder.
    const PATH = env.PATH?.split(":").filter(isBeyondAgent).join(":") || "/usr/bin:/bin";
    // A partial clone would fetch what it lacks.
    const guarded = { PATH, HOME, XDG_CONFIG_HOME, GIT_ALLOW_PROTOCOL: "", GIT_NO_LAZY_FETCH: "1" };
    const options = { cwd: places.workspace, env: guarded, signal };
    const child = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
    const timer = setTimeout(() => child.kill(), PATIENCE_MS).unref();
    const chunks: Buffer[] = [];
    const ended = new Promise((done) => child.on("error", done).on("close", done));
    child.stdin.on("error", () => {});
    if (typeof input === "string") child.stdin.end(input);
    else input.pipe(child.stdin);
    child.stdout.on("data", onOutput ?? ((chunk: Buffer) => chunks.push(chunk)));
    const ok = (await ended) === 0;
    clearTimeout(timer);
    return { ok, output: Buffer.concat(chunks) };
  };
}

/** Shares items out among a few jobs at a time. `worthAJob` is how many it takes to pay for starting a program. */
export async function inParts<Item>(
  items: Item[],
  worthAJob: number,
  job: (part: Item[]) => Promise<void>,
): Promise<void> {
  const size = Math.min(Math.max(worthAJob, Math.ceil(items.length / AT_ONCE)), MOST_IN_A_JOB);
  let next = 0;
  async function work(): Promise<void> {
    while (next < items.length) await job(items.slice(next, (next += size)));
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}
