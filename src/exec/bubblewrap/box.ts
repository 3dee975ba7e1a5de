// One long-lived bubblewrap, which runs one command at a time. All that it reports may be a command's forgery.
import { closeSync, openSync, readdirSync } from "node:fs";
import type { Socket } from "node:net";
import { randomId } from "../../base/ids.ts";
import { once } from "../../base/once.ts";
import type { RunRequest } from "../../plugin/services.ts";
import { O_PATH, openOutput, orderFor, relay, unlessStopped } from "../job.ts";
import { endJobs, portsOf, processesIn, readProc } from "../processes.ts";
import type { SandboxParts, Terms } from "../sandbox.ts";
import { launch } from "./launch.ts";
import { createLoopback } from "./loopback.ts";
import type { Mount } from "./mounts.ts";
import { createPorter } from "./porter.ts";

/** A supervisor that takes longer than this over its part is broken. */
const PATIENCE_MS = 20_000;
const STOP_PATIENCE_MS = 1000;

interface Job {
  id: string;
  /** Inside the sandbox. */
  pid?: number;
  output: Promise<Socket>;
  exited: Promise<number | null>;
  onReady(pid: number): void;
  onExit(code: number | null, complaint?: string): void;
}

export type Box = ReturnType<typeof createBox>;

export function createBox(parts: SandboxParts, terms: Terms, mounts: Mount[]) {
  const word = randomId();
  const bubblewrap = launch(parts, terms, mounts, word);
  const porter = createPorter(bubblewrap.child, bubblewrap.bell);
  /** The sandbox's own /proc, held since before any command ran, so that none can put something else there. */
  let proc: { fd: number; path: string } | undefined;
  let loopback: ReturnType<typeof createLoopback> | undefined;
  let network: Promise<boolean> | undefined;
  let job: Job | undefined;
  /** The ids of the supervisor and the porters' shell, which spare the usual case a closer look. */
  let idleListing = "";
  let alive = true;

  const started = once(async () => {
    const fd = openSync(`/proc/${await bubblewrap.pid}/root/proc`, O_PATH);
    proc = { fd, path: `/proc/self/fd/${fd}` };
    bubblewrap.markStarted();
    loopback = createLoopback(porter, parts.hosts, `${proc.path}/1/net`);
    return proc.path;
  });

  let unread = "";
  bubblewrap.reports.on("data", (text) => {
    const lines = (unread + text).split("\n");
    unread = lines.pop()!.slice(0, 100);
    for (const line of lines) {
      const [, report, number] = /^(ready|exit) (\d{1,9})$/.exec(line) ?? [];
      if (report === "ready") job?.onReady(Number(number));
      else if (report === "exit") job?.onExit(Number(number));
      else porter.onLeft();
    }
  });

  const ended = bubblewrap.ended.then((complaint) => {
    alive = false;
    job?.onExit(null, complaint);
    porter.close();
    loopback?.close();
    if (proc) closeSync(proc.fd);
  });

  function close(): Promise<void> {
    alive = false;
    bubblewrap.kill();
    return ended;
  }

  /** Ends the sandbox unless `work` settles in time. */
  function closeUnless<Value>(ms: number, work: Promise<Value>): Promise<Value> {
    const timer = setTimeout(close, ms);
    return work.finally(() => clearTimeout(timer));
  }

  function nextJob(): Job {
    const next = { id: randomId() + randomId() } as Job;
    const ready = new Promise<number>((resolve, reject) => {
      next.onReady = (pid) => resolve((next.pid ??= pid));
      next.exited = new Promise((exit) => {
        next.onExit = (code, complaint = "") => {
          job = undefined;
          reject(new Error(complaint.trim() || "bash did not start in the sandbox."));
          exit(code);
        };
      });
    });
    next.output = closeUnless(PATIENCE_MS, ready).then(async (pid) => openOutput(`${await started()}/${pid}`));
    next.output.catch(close);
    bubblewrap.orders.write(`${word} ${next.id}\n`);
    return next;
  }

  async function waitingJob(): Promise<{ waiting: Job; output: Socket }> {
    if (!alive) throw new Error("The sandbox has ended.");
    const waiting = (job ??= nextJob());
    return { waiting, output: await waiting.output };
  }

  /** The job's shell, by its id outside the sandbox. */
  async function leadersOf({ pid }: Job): Promise<number[]> {
    const supervisorPid = await bubblewrap.pid;
    const isLeader = (outer: number) => new RegExp(`^NSpid:.*\\s${pid}$`, "m").test(readProc(`/proc/${outer}/status`));
    const leaders = processesIn("/proc").filter((each) => each.parent === supervisorPid && isLeader(each.pid));
    return leaders.map((leader) => leader.pid);
  }

  async function stop(running: Job): Promise<void> {
    await endJobs(await leadersOf(running), running.id);
    await closeUnless(STOP_PATIENCE_MS, running.exited);
  }

  /** A process other than snaffle's own is running. Those are the waiting job, and a session that began outside. */
  function hasProcesses(): boolean {
    if (!alive || !proc) return false;
    const listed = readdirSync(proc.path).filter((name) => /^\d/.test(name));
    if (listed.join() === idleListing) return false;
    const found = processesIn(proc.path).some(({ pid, session }) => session !== 0 && pid !== job?.pid);
    if (!found && listed.length === 2) idleListing = listed.join();
    return found;
  }

  return {
    terms,
    mounts,
    covers: new Set(mounts.map(({ key }) => key)),
    close,
    isAlive: () => alive,

    /** Starts the next command's bash, and looks for new servers of the user's. */
    async prepare(): Promise<void> {
      await waitingJob();
      network = closeUnless(PATIENCE_MS, loopback!.lookOutside(!network));
    },

    /** Waits until a command could start, and says whether it would have a network. */
    async ready(): Promise<boolean> {
      await waitingJob();
      return (network ??= closeUnless(PATIENCE_MS, loopback!.lookOutside(true)));
    },

    /** Gives null if the command was stopped, or if the sandbox ended under it. */
    async run(request: RunRequest): Promise<number | null> {
      const { waiting, output } = await waitingJob();
      if (request.signal?.aborted) return null;
      bubblewrap.orders.write(orderFor(request));
      request.onStart?.(async () => portsOf(await leadersOf(waiting), waiting.id));
      const exitCode = unlessStopped(waiting.exited, request.signal, () => stop(waiting));
      await relay(request, exitCode, output, bubblewrap.piped);
      return exitCode;
    },

    hasProcesses,
    lookInside: async () => loopback?.lookInside(),
    lookOutside: () => (network &&= loopback!.lookOutside(true)),
  };
}
