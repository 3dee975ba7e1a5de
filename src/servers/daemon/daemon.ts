// The daemon: one host behind a socket, HTTP and, if asked for, TCP.
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import type { AddressInfo, ListenOptions, Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { version } from "../../../package.json";
import { codeOf, messageOf, UserError } from "../../base/errors.ts";
import { tryLock } from "../../base/lock.ts";
import { socketPath } from "../../client/connect.ts";
import { makePrivateFolder, placesFor } from "../../config/places.ts";
import { createHost } from "../../host/host.ts";
import type { Residence, Resident } from "../../host/resident.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import type { Env } from "../../plugin/services.ts";
import type { DaemonStatus } from "../../protocol/methods.ts";
import { httpServer } from "../http.ts";
import { type Log, type LogLevel, openLog } from "../log.ts";
import { socketServer } from "../sockets.ts";
import { ensureToken, isToken } from "../token.ts";
import { openState } from "./state.ts";

export interface DaemonOptions {
  env: Env;
  plugins: Plugin[];
  residentsOf(residence: Residence): Resident[];
  /** Where sessions that name no workspace work. */
  workspace: string;
  /** 0 takes any free port. */
  port: number;
  tcpPort?: number;
  bind: string;
  allowedHosts: string[];
  logLevel: LogLevel;
  idleMs: number;
}

export interface Daemon {
  log: Log;
  status(): Promise<DaemonStatus>;
  stop(): void;
  /** Settles once it has stopped. */
  stopped: Promise<void>;
}

/** Under the five seconds that a stop may take in all. */
const SETTLE_MS = 4500;

async function listen(server: Server, where: ListenOptions, remedy: string): Promise<number> {
  try {
    await once(server.listen(where), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "another program has that port" : messageOf(error);
    throw new UserError(
      `The daemon cannot listen on ${where.path ?? `${where.host}:${where.port}`}: ${cause}. ${remedy}`,
    );
  }
}

export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  const { env, plugins, bind, idleMs } = options;
  const { home, workspace } = placesFor(options.workspace, env);
  const socket = socketPath(home);
  makePrivateFolder(home);
  const release = await tryLock(socket);
  if (!release) throw new UserError("A daemon is running already. `snaffle daemon status` shows it.");

  const log = openLog(home, options.logLevel);
  const state = openState(home, env);
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  const host = createHost({ env, plugins, keeper: { ...state, idleMs }, daemon: { status, stop } });
  const residents = options.residentsOf({
    home,
    env,
    workspace,
    host,
    log: (level, text) => log({ level, layer: "daemon", text }),
  });
  residents.forEach(host.admit);
  await ensureToken(home);
  const admits = (token: unknown) => isToken(home, token);
  const routes = [...residents, ...plugins].flatMap((each) => each.routes ?? []);
  const address = bind.includes(":") ? `[${bind}]` : bind;
  const allowedHosts = [address, ...options.allowedHosts.map((name) => name.toLowerCase())];

  const servers = {
    http: httpServer({ host, home, routes, allowedHosts, admits, log }),
    tcp: socketServer(host, log, admits),
    local: socketServer(host, log),
  };
  const port = await listen(
    servers.http,
    { host: bind, port: options.port },
    "Choose another with --port or SNAFFLE_PORT.",
  );
  const tcpPort =
    options.tcpPort === undefined
      ? null
      : await listen(servers.tcp, { host: bind, port: options.tcpPort }, "Choose another with --tcp.");
  // We hold the lock, so a socket that is there was left by a dead daemon.
  rmSync(socket, { force: true });
  await listen(servers.local, { path: socket }, "Point SNAFFLE_HOME at a local folder with a short path.");
  chmodSync(socket, 0o600);
  log({ level: "info", layer: "daemon", text: `Version ${version} started, with process id ${process.pid}.` });

  async function status(): Promise<DaemonStatus> {
    const sessions = (await host.pool.all()).map((agent) => agent.status());
    return {
      version,
      pid: process.pid,
      uptimeMs: Math.round(process.uptime() * 1000),
      socket,
      url: `http://${address}:${port}`,
      tcpPort,
      workspace,
      sessions,
    };
  }

  for (const id of state.wereAwake) {
    host.pool.find(id).catch((error: unknown) =>
      log({
        level: "warn",
        layer: "daemon",
        session: id,
        text: `It could not be taken up again: ${messageOf(error)}`,
      }),
    );
  }

  await Promise.all(residents.map(async (resident) => resident.start?.()));

  const stopped = once(stopping.signal, "abort").then(async () => {
    for (const server of Object.values(servers)) server.close();
    const closed = Promise.allSettled(residents.map(async (resident) => resident.stop?.())).then(host.close);
    await Promise.race([closed, sleep(SETTLE_MS, undefined, { ref: false })]);
    log({ level: "info", layer: "daemon", text: "Stopped." });
    // Lets the last answers reach their clients.
    await sleep(20);
    release();
  });
  return { log, status, stop, stopped };
}
