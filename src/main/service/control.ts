// Finding this home's service, and giving orders to its manager.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/errors.ts";
import { realPath } from "../../base/files.ts";
import { shortHash } from "../../base/ids.ts";
import { placesFor } from "../../config/places.ts";
import { runningDaemon, stopDaemon } from "../daemon-control.ts";
import { printLine } from "../output.ts";
import { launchd } from "./launchd.ts";
import type { Manager, Step } from "./manager.ts";
import { systemd } from "./systemd.ts";

const START_MS = 15_000;
const BY_HAND = "Without a service manager, use `snaffle daemon start`.";

export function managerOf(
  kind: "systemd" | "launchd" = process.platform === "darwin" ? "launchd" : "systemd",
): Manager {
  const places = placesFor("/", process.env);
  // Each home has a daemon of its own, and so a service of its own.
  const isUsual = places.home === realPath(join(places.userHome, ".snaffle"));
  return { systemd, launchd }[kind](isUsual ? "snaffle" : `snaffle-${shortHash(places.home)}`, places, process.env);
}

const execute = ([name, ...args]: string[]) => spawnSync(name!, args, { encoding: "utf8" });

/** Whether a daemon is running, and is the service's. */
export async function isRunning({ path, pid }: Manager): Promise<boolean> {
  const daemon = existsSync(path) && (await runningDaemon());
  return !!daemon && daemon.pid === Number(pid.pattern.exec(execute(pid.command).stdout ?? "")?.[1]);
}

export function perform(steps: Step[]): void {
  for (const { command, mayFail } of steps) {
    const { error, status, stderr } = execute(command);
    if (error) throw new UserError(`${command[0]} cannot be run: ${error.message}. ${BY_HAND}`);
    if (status !== 0 && !mayFail) throw new UserError(`\`${command.join(" ")}\` failed: ${stderr.trim()}\n${BY_HAND}`);
  }
}

/** There is one daemon to a home, so one that is running makes way. */
export async function launch(manager: Manager, steps: Step[]): Promise<void> {
  if (await stopDaemon()) printLine("The daemon that was running has stopped.");
  perform(steps);
  for (const deadline = Date.now() + START_MS; Date.now() < deadline; await sleep(100)) {
    const daemon = await runningDaemon();
    if (daemon) return printLine(`The service is running at ${daemon.url}. Its workspace is ${daemon.workspace}.`);
  }
  throw new UserError(`The service has not started, and keeps trying. This shows why: ${manager.logs}`);
}
