// Commands as children of this process: outside the sandbox, or under a wrapper such as Seatbelt's.
import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { constants } from "node:os";
import { randomId } from "../base/ids.ts";
import type { Env, RunRequest } from "../plugin/services.ts";
import { isPiped, openOutput, orderFor, PIPED_FD, relay, RUN_WHEN_TOLD, unlessStopped } from "./job.ts";
import { endJobs, JOB_VARIABLE, portsOf, signal } from "./processes.ts";

export interface Launch {
  /** Ends with the path of bash. */
  argv: string[];
  env: Env;
}

const HAS_PROC = process.platform === "linux";
const OWN_PIPE = "exec 5< <(:); exec >/proc/self/fd/5 5<&-; ";
const SCRIPT = `${HAS_PROC ? OWN_PIPE : ""}exec 6<&3 3<&- 2>&1; echo >&6; ${RUN_WHEN_TOLD}`;
const PIPED_STDIO = ["ignore", "ignore", "ignore", "ignore", "pipe"] as const;
/** Outlives a snaffle that is killed, and ends the process groups that it last heard of. */
const LIFELINE = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -9 $groups';
/** A group's id may be given out again once it is empty, so it must soon be forgotten. */
const FORGET_EVERY_MS = 1000;

export type Direct = ReturnType<typeof createDirect>;

export function createDirect() {
  const family = `${randomId()}${randomId()}-`;
  const groups = new Set<number>();
  let lifeline: ChildProcess | undefined;
  let forgetting: NodeJS.Timeout | undefined;
  let spare: { key: string; job: ReturnType<typeof start> } | undefined;
  let used = false;

  function tellLifeline(): void {
    for (const group of groups) if (!signal(-group, 0)) groups.delete(group);
    if (!lifeline) {
      lifeline = spawn("/bin/sh", ["-c", LIFELINE], { detached: true, env: {}, stdio: ["pipe", "ignore", "ignore"] });
      lifeline.on("error", () => {}).stdin!.on("error", () => {});
    }
    lifeline.stdin!.write(`${[...groups].map((group) => -group).join(" ")}\n`);
    clearTimeout(forgetting);
    if (groups.size > 0) forgetting = setTimeout(tellLifeline, FORGET_EVERY_MS);
  }

  function start({ argv: [program, ...args], env }: Launch, piped = false) {
    const id = family + randomId();
    const child = spawn(program!, [...args, "-c", SCRIPT, "bash"], {
      cwd: "/",
      detached: true,
      env: { ...env, [JOB_VARIABLE]: id },
      stdio: ["ignore", HAS_PROC ? "ignore" : "pipe", "pipe", "pipe", ...(piped ? PIPED_STDIO : [])],
    });
    const control = (child.stdio[3] as Socket).on("error", () => {});
    let complaint = "";
    child.stderr!.on("data", (text) => (complaint += text));
    const exited = new Promise<number>((resolve) =>
      child.on("exit", (code, name) => resolve(code ?? 128 + constants.signals[name!])),
    );
    const output = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", () => reject(new Error(complaint.trim() || "bash did not start.")));
      control.once("data", resolve);
    }).then(() => (HAS_PROC ? openOutput(`/proc/${child.pid}`) : (child.stdout as Socket)));
    output.catch(() => {});
    return { id, child, control, exited, output };
  }

  function dropSpare(): void {
    spare?.job.child.kill("SIGKILL");
    void spare?.job.output.then(
      (output) => output.destroy(),
      () => {},
    );
    spare = undefined;
  }

  /** Starts the next command's bash. */
  function prepare(launch: Launch) {
    const key = JSON.stringify(launch);
    const child = spare?.job.child;
    if (spare?.key !== key || child?.exitCode !== null || child.signalCode !== null) dropSpare();
    return (spare ??= { key, job: start(launch) }).job;
  }

  async function run(request: RunRequest, launch: Launch): Promise<number | null> {
    const { id, child, control, exited, output: opening } = isPiped(request) ? start(launch, true) : prepare(launch);
    if (spare?.job.id === id) spare = undefined;
    used = true;
    const output = await opening;
    groups.add(child.pid!);
    tellLifeline();
    control.end(request.signal?.aborted ? "" : orderFor(request));
    request.onStart?.(async () => portsOf([child.pid!], id));
    const ended = unlessStopped(exited, request.signal, () => endJobs([child.pid!], id));
    await relay(request, ended, output, (child.stdio as unknown[])[PIPED_FD] as Socket);
    output.unref();
    tellLifeline();
    return request.signal?.aborted ? null : ended;
  }

  return {
    prepare,
    run,
    /** A command, or something that one left behind, is running. */
    isBusy: () => groups.size > 0,
    async close(): Promise<void> {
      dropSpare();
      if (!used) return;
      await endJobs(groups, family);
      groups.clear();
      tellLifeline();
      lifeline!.stdin!.end();
    },
  };
}
