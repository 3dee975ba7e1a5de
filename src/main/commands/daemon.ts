import { join } from "node:path";
import { version } from "../../../package.json";
import { formatMs, toMs } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { readText, writeAtomically } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";
import { count } from "../../base/text.ts";
import { versionMismatch } from "../../client/connect.ts";
import { placesFor } from "../../config/places.ts";
import type { DaemonStatus } from "../../protocol/methods.ts";
import { DEFAULT_PORT } from "../../protocol/rpc.ts";
import { LOG_LEVELS } from "../../servers/log.ts";
import { defineSubcommand, DURATION_FLAG, type FlagValues, JSON_FLAG, oneOf } from "../cli.ts";
import { ensureDaemon, ownHome, runningDaemon, stopDaemon } from "../daemon-control.ts";
import { printJson, printLine, say } from "../output.ts";
import { holdHeap } from "../tuning.ts";

export const FLAGS = {
  port: {
    type: "string",
    value: "PORT",
    help: `The HTTP port, in place of SNAFFLE_PORT or ${DEFAULT_PORT}. 0 takes a free one`,
  },
  bind: { type: "string", value: "ADDRESS", help: "Listen here, in place of 127.0.0.1" },
  "allow-host": {
    type: "string",
    multiple: true,
    value: "NAME",
    help: "Another name under which HTTP clients may reach it",
  },
  tcp: { type: "string", value: "PORT", help: "Also serve the protocol on this TCP port" },
  workspace: { type: "string", value: "DIR", help: "Where POST /message works, in place of the current folder" },
  idle: { ...DURATION_FLAG, help: "When an unused session leaves memory (2m)" },
  json: JSON_FLAG,
} as const;
type Flags = FlagValues<typeof FLAGS>;

function portIn(text: string, name: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new UsageError(`${name} must be a port from 0 to 65535, not "${text}".`);
}

export async function optionsOf(flags: Flags) {
  const { SNAFFLE_PORT, SNAFFLE_LOG_LEVEL } = process.env;
  return {
    idleMs: toMs(flags.idle ?? "2m"),
    workspace: flags.workspace ?? ".",
    port: portIn(flags.port ?? (SNAFFLE_PORT || String(DEFAULT_PORT)), flags.port ? "--port" : "SNAFFLE_PORT"),
    tcpPort: flags.tcp === undefined ? undefined : portIn(flags.tcp, "--tcp"),
    bind: flags.bind ?? "127.0.0.1",
    allowedHosts: flags["allow-host"] ?? [],
    logLevel: await oneOf(SNAFFLE_LOG_LEVEL?.toLowerCase() || "info", LOG_LEVELS, "SNAFFLE_LOG_LEVEL"),
  };
}

function describe(status: DaemonStatus, state: string, json: boolean | undefined): void {
  if (status.version !== version) say(`warning: ${versionMismatch(status.version)}`);
  if (json) return printJson(status);
  const { pid, uptimeMs, url, socket, tcpPort, workspace, sessions } = status;
  printLine(
    `The daemon ${state}: process ${pid}, up ${formatMs(uptimeMs)}, ${count(sessions.length, "session")} in memory.`,
  );
  printLine(
    `  http       ${url}\n  socket     ${socket}${tcpPort === null ? "" : `\n  tcp        port ${tcpPort}`}\n  workspace  ${workspace}`,
  );
  for (const session of sessions.filter(({ running }) => running))
    printLine(`  working    ${session.id} in ${session.workspace}`);
}

const flagsPath = () => join(ownHome(), "daemon-flags.json");
const lastFlags = () => (parseJson(readText(flagsPath()) ?? "") as { flags?: Flags } | undefined)?.flags;

/** For a restart, which may be asked for from another folder and another environment. */
function saveFlags({ json: _json, ...given }: Flags, workspace: string): void {
  const flags = { ...given, port: given.port ?? (process.env.SNAFFLE_PORT || undefined), workspace };
  writeAtomically(flagsPath(), JSON.stringify({ version: 1, flags }), 0o600);
}

async function runInForeground(flags: Flags): Promise<void> {
  const [{ startDaemon }, { BUILT_IN_PLUGINS }, { residentsOf }] = await Promise.all([
    import("../../servers/daemon/daemon.ts"),
    import("../plugins.ts"),
    import("../residents.ts"),
  ]);
  const routes = await (await import("../../features/extensions/load.ts")).routesOfPlugins(placesFor("/", process.env));
  const daemon = await startDaemon({
    ...(await optionsOf(flags)),
    env: { ...process.env },
    plugins: [...BUILT_IN_PLUGINS, routes],
    residentsOf,
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, daemon.stop);
  // A fault in one session must not end the others.
  process
    .removeAllListeners("uncaughtException")
    .on("uncaughtException", (error) =>
      daemon.log({ level: "error", layer: "daemon", text: String(error?.stack ?? error) }),
    );
  holdHeap();
  const status = await daemon.status();
  saveFlags(flags, status.workspace);
  if (process.send) process.send(status);
  else describe(status, "is running", flags.json);
  await daemon.stopped;
}

/** The arguments that give `daemon run` these flags. */
export const argsOf = ({ json: _json, ...flags }: Flags): string[] =>
  Object.entries(flags).flatMap(([name, values]) => [values].flat().map((value) => `--${name}=${value}`));

async function start(flags: Flags): Promise<void> {
  const args = argsOf(flags);
  const { status, started } = await ensureDaemon(args);
  describe(status, started ? "has started" : "was running already", flags.json);
  if (!started && args.length > 0) say("warning: These flags had no effect. `snaffle daemon restart` takes them.");
}

/** A daemon that the service runs stays with the service, or it would not come back after a crash. */
async function restart(flags: Flags): Promise<void> {
  const { isRunning, launch, managerOf } = await import("../service/control.ts");
  const service = managerOf();
  if (!(await isRunning(service))) return start({ ...((await stopDaemon()) ? lastFlags() : {}), ...flags });
  if (argsOf(flags).length > 0)
    throw new UsageError("The service runs this daemon. Give its flags to `snaffle service install`.");
  await launch(service, [...service.steps.stop, ...service.steps.start]);
}

export default defineSubcommand({
  usage: {
    "daemon start": "Start it in the background, and return once it is ready",
    "daemon run": "Run it in the foreground",
    "daemon [status]": "Say how it stands. The exit code is 1 if it is not running",
    "daemon stop": "Interrupt its runs and stop it",
    "daemon restart": "Stop it, then start it with the flags that it had, and any that are given",
  },
  flags: FLAGS,
  examples: ["snaffle daemon start", "snaffle daemon run --bind 0.0.0.0 --allow-host devbox"],
  async run([action = "status"], flags) {
    await optionsOf(flags);
    switch (action) {
      case "run":
        return runInForeground(flags);
      case "start":
        return start(flags);
      case "restart":
        return restart(flags);
      case "stop":
        return printLine((await stopDaemon()) ? "The daemon has stopped." : "No daemon is running.");
      case "status": {
        const status = await runningDaemon();
        if (status) return describe(status, "is running", flags.json);
        printLine(flags.json ? "null" : "No daemon is running.");
        return 1;
      }
    }
  },
});
