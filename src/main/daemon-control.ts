// Starting and stopping the daemon from another process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { UserError } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { within } from "../base/wait.ts";
import { connect, NoDaemonError, socketPath } from "../client/connect.ts";
import type { RemoteConnection } from "../client/rpc.ts";
import { makePrivateFolder, placesFor } from "../config/places.ts";
import type { DaemonStatus } from "../protocol/methods.ts";

export const ownHome = (): string => placesFor("/", process.env).home;

export const connectToDaemon = (): Promise<RemoteConnection> => connect({ home: ownHome() });

const connectIfRunning = (): Promise<RemoteConnection | undefined> =>
  connect({ home: ownHome(), anyVersion: true }).catch((error: unknown) => {
    if (error instanceof NoDaemonError) return undefined;
    throw error;
  });

export async function runningDaemon(): Promise<DaemonStatus | undefined> {
  const connection = await connectIfRunning();
  return connection?.call("daemon.status", {}).finally(connection.close);
}

/** Starts `snaffle daemon run ARGS` in the background unless a daemon is running, and returns once it is ready. */
export function ensureDaemon(args: string[] = []): Promise<{ status: DaemonStatus; started: boolean }> {
  makePrivateFolder(ownHome());
  return withLock(`${socketPath(ownHome())}.start`, async () => {
    const running = await runningDaemon();
    if (running) return { status: running, started: false };
    const child = spawn(process.execPath, [process.argv[1]!, "daemon", "run", ...args], {
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    let said = "";
    child.stderr!.on("data", (text) => (said += text));
    const [ready] = await Promise.race([once(child, "message"), once(child, "close").then(() => [])]);
    if (!ready)
      throw new UserError(
        said.trim().replace(/^snaffle: /, "") || "The daemon ended as it started. `snaffle daemon run` shows why.",
      );
    child.stderr!.destroy();
    child.disconnect();
    child.unref();
    return { status: ready as DaemonStatus, started: true };
  });
}

/** Connects to the daemon, which is started if need be. */
export const reachDaemon = (): Promise<RemoteConnection> => ensureDaemon().then(connectToDaemon);

/** Whether one was running. It asks over the socket and never signals, as a process id may be someone else's by now. */
export async function stopDaemon(): Promise<boolean> {
  const connection = await connectIfRunning();
  if (!connection) return false;
  await connection.call("daemon.stop", {});
  const ended = connection.closed.then(() => true);
  if (!(await within(10_000, ended)))
    throw new UserError(
      "The daemon has not stopped after 10 seconds. Its log is in the logs folder of the snaffle home.",
    );
  return true;
}
