// Starts and ends one bubblewrap process.
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, fstatSync, openSync } from "node:fs";
import type { Socket } from "node:net";
import { attempt } from "../../base/attempt.ts";
import { head } from "../../base/text.ts";
import { namesIn } from "../boundary/look.ts";
import { PIPED_FD } from "../job.ts";
import { proxyVariables } from "../network/sockets.ts";
import { readProc, signal } from "../processes.ts";
import type { SandboxParts, Terms } from "../sandbox.ts";
import { PROXY_PORT } from "./loopback.ts";
import { type Mount, mountArguments } from "./mounts.ts";
import { GUARDED_START, supervisor } from "./scripts.ts";

const O_CLOEXEC = 0o2000000;
const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--as-pid-1", "--die-with-parent", "--chdir", "/"];

type Stdio = ("pipe" | "ipc" | "ignore" | number)[];

/** Node's own descriptors close on exec. After the first look, only a native module's terminal can add one that does not. */
let inherited: Set<number> | undefined;
const mayLeak = (fd: number) => !inherited || inherited.has(fd) || attempt(() => fstatSync(fd).isCharacterDevice());

/** A descriptor that snaffle itself inherited would lead out of the sandbox, so /dev/null takes its place. */
function coverInherited(stdio: Stdio): void {
  const flagsOf = (fd: number) => /^flags:\s*(\d+)/m.exec(readProc(`/proc/self/fdinfo/${fd}`))?.[1];
  const leaking = new Set<number>();
  for (const fd of namesIn("/proc/self/fd")
    .map(Number)
    .sort((a, b) => a - b)) {
    const flags = mayLeak(fd) && flagsOf(fd);
    if (!flags || parseInt(flags, 8) & O_CLOEXEC) continue;
    leaking.add(fd);
    if (fd < stdio.length) continue;
    while (stdio.length < fd) stdio.push("ignore");
    stdio.push(openSync("/dev/null", "r"));
  }
  inherited ??= leaking;
}

function spawnBubblewrap({ program, piped }: SandboxParts, terms: Terms, mounts: Mount[], word: string): ChildProcess {
  const stdio: Stdio = ["pipe", "pipe", "pipe", "pipe", "ipc", "pipe"];
  if (piped) stdio.push("ignore", "ignore", "pipe");
  const bwrap = program("bwrap");
  const env = {
    ...terms.env,
    ...proxyVariables(PROXY_PORT),
    // It lies in /run. Without it, programs use the temp folder.
    XDG_RUNTIME_DIR: undefined,
    // Not an argument, so that `pgrep -f` in the sandbox matches none of it.
    SNAFFLE_SUPERVISOR: supervisor({ bash: program("bash"), setsid: program("setsid") }, word),
  };
  try {
    const args = [...mountArguments(mounts, terms, (fd) => stdio.push(fd) - 1), ...ISOLATION, "--info-fd", "5"];
    coverInherited(stdio);
    const inside = ["/bin/sh", "-c", 'eval "$SNAFFLE_SUPERVISOR"'];
    // A session of its own keeps it from the user's terminal, and from the Ctrl+C that is meant for snaffle.
    return spawn("/bin/sh", ["-c", GUARDED_START, "sh", bwrap, ...args, ...inside], {
      cwd: "/",
      detached: true,
      env,
      stdio,
    });
  } finally {
    for (const fd of stdio) if (typeof fd === "number") closeSync(fd);
  }
}

export function launch(parts: SandboxParts, terms: Terms, mounts: Mount[], word: string) {
  const child = spawnBubblewrap(parts, terms, mounts, word);
  const pipe = (fd: number) => ((child.stdio as unknown[])[fd] as Socket).on("error", () => {});
  const [orders, reports, complaints, bell, start] = [pipe(0), pipe(1), pipe(2), pipe(3), pipe(5)];
  let complaint = "";
  let supervisorPid: number | undefined;
  let alive = true;

  complaints.on("data", (text) => (complaint = head(complaint + text, 2000)));
  child.on("exit", () => {
    alive = false;
    // This releases the watcher of a start that failed.
    start.destroy();
  });
  /** Gives what it wrote to standard error. */
  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message)).on("close", () => resolve(complaint));
  });
  /** The supervisor's id outside the sandbox, from bubblewrap itself. */
  const pid = new Promise<number>((resolve) => {
    let info = "";
    start.on("data", (text) => {
      const found = /"child-pid": (\d+)\D/.exec((info += text));
      if (found) resolve((supervisorPid = Number(found[1])));
    });
  });

  return {
    child,
    orders,
    reports,
    bell,
    piped: parts.piped ? pipe(PIPED_FD) : undefined,
    pid,
    ended,
    markStarted: () => void start.end("\n"),
    /** With process 1 go all the others, and bubblewrap exits only after them. */
    kill(): void {
      if (alive && child.pid) signal(supervisorPid ?? -child.pid, "SIGKILL");
    },
  };
}
