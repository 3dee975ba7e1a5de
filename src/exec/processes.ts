// Finding programs, and ending all that a command started.
import { execFileSync } from "node:child_process";
import { accessSync, constants, readFileSync, readlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../base/attempt.ts";
import { steadyNow } from "../base/clock.ts";
import { isWithin } from "../base/files.ts";
import { accessUnder, type Layout } from "./boundary/boundary.ts";
import { namesIn, targetOf } from "./boundary/look.ts";

/** Each job has its own value in this variable, which its descendants inherit even when they leave its session. */
export const JOB_VARIABLE = "SNAFFLE_JOB";
/** Time to clean up, as git does with its lock files. */
const GRACE_MS = 400;
const POLL_MS = 20;

export interface Process {
  pid: number;
  parent: number;
  /** On macOS, the process group. */
  session: number;
  environment(): string;
}

/** A program on the user's PATH, leaving out places where a command could have put it. */
export function findProgram(name: string, searchPath = "", { rules, trees }: Layout): string | undefined {
  // A read-only workspace is no safer for it: others can write there.
  const isInTrees = (path: string) => trees.some((tree) => isWithin(path, tree));
  const trusted = (path: string | undefined) =>
    path !== undefined && accessUnder(rules, path) === "read" && !isInTrees(path);
  const isProgram = (path: string) => attempt(() => (accessSync(path, constants.X_OK), true));
  const onPath = searchPath
    .split(":")
    .filter((folder) => isAbsolute(folder) && trusted(targetOf(join(folder, name))) && trusted(targetOf(folder)))
    .map((folder) => join(targetOf(folder)!, name));
  return [...onPath, ...["/usr/bin", "/bin", "/usr/sbin"].map((folder) => join(folder, name))].find(isProgram);
}

export const readProc = (path: string): string => attempt(() => readFileSync(path, "utf8")) ?? "";

/** The living processes in a /proc folder. */
export function processesIn(proc: string): Process[] {
  return namesIn(proc)
    .filter((name) => /^\d/.test(name))
    .flatMap((name) => {
      const stat = readProc(`${proc}/${name}/stat`);
      const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 4);
      if (!state || state === "Z") return [];
      const environment = () => readProc(`${proc}/${name}/environ`);
      return { pid: Number(name), parent: Number(parent), session: Number(session), environment };
    });
}

function allProcesses(): Process[] {
  if (process.platform === "linux") return processesIn("/proc");
  const columns = ["-axEww", "-o", "pid=,ppid=,pgid=,state=,command="];
  const table = attempt(() => execFileSync("/bin/ps", columns, { encoding: "latin1", maxBuffer: 2 ** 28 })) ?? "";
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ](.*)/gm)].map(([, pid, parent, group, rest]) => ({
    pid: Number(pid),
    parent: Number(parent),
    session: Number(group),
    environment: () => rest!,
  }));
}

export const signal = (pid: number, name: NodeJS.Signals | 0): boolean =>
  attempt(() => process.kill(pid, name)) ?? false;

/** Those in the given sessions, each process whose job starts with `job`, and all their descendants, whose sessions it adds. */
function membersOf(sessions: Set<number>, job: string): Process[] {
  const all = allProcesses();
  const sessionOf = new Map(all.map(({ pid, session }) => [pid, session]));
  const join = ({ session }: Process) => session > 0 && session !== sessionOf.get(process.pid) && sessions.add(session);
  all.filter(({ environment }) => environment().includes(`${JOB_VARIABLE}=${job}`)).forEach(join);
  for (let known = -1; known < sessions.size;) {
    known = sessions.size;
    all.filter(({ parent }) => sessions.has(sessionOf.get(parent)!)).forEach(join);
  }
  return all.filter(({ session }) => sessions.has(session));
}

/** The listening sockets in a /proc/net folder. */
export const listeningIn = (net: string) =>
  [...(readProc(`${net}/tcp`) + readProc(`${net}/tcp6`)).matchAll(/: (\w+):(\w+) \w+:0000 0A(?: +\S+){5} +(\d+)/g)].map(
    ([, address, port, inode]) => ({ address: address!, port: parseInt(port!, 16), inode }),
  );

export function portsOf(leaders: number[], job: string): number[] {
  const folders = membersOf(new Set(leaders), job).map(({ pid }) => `/proc/${pid}`);
  const open = new Set(
    folders.flatMap((folder) => namesIn(`${folder}/fd`).map((fd) => attempt(() => readlinkSync(`${folder}/fd/${fd}`)))),
  );
  const own = listeningIn(`${folders[0]}/net`).filter(({ inode }) => open.has(`socket:[${inode}]`));
  return [...new Set(own.map(({ port }) => port))];
}

/** Ends the leaders' sessions, and the other members of the job. */
export async function endJobs(leaders: Iterable<number>, job: string): Promise<void> {
  const sessions = new Set(leaders);
  const members = () => membersOf(sessions, job);
  const started = steadyNow();
  let left = members();
  for (const { pid } of left) signal(pid, "SIGTERM");
  while (left.length > 0 && steadyNow() - started < 3 * GRACE_MS) {
    await sleep(POLL_MS);
    left = members();
    if (steadyNow() - started > GRACE_MS) for (const { pid } of left) signal(pid, "SIGKILL");
  }
}
