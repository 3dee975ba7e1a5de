import { existsSync, rmSync } from "node:fs";
import { UsageError, UserError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { makePrivateFolder, placesFor } from "../../config/places.ts";
import { defineSubcommand } from "../cli.ts";
import { runningDaemon } from "../daemon-control.ts";
import { printJson, printLine, say } from "../output.ts";
import { isRunning, launch, managerOf, perform } from "../service/control.ts";
import type { Manager, Program } from "../service/manager.ts";
import { leftBehind, programOf } from "../service/program.ts";
import { argsOf, FLAGS, optionsOf } from "./daemon.ts";

async function checkCanLaunch(manager: Manager): Promise<void> {
  perform(manager.steps.check);
  const working = (await runningDaemon())?.sessions.find(({ running }) => running);
  if (working)
    throw new UserError(
      `The daemon is at work in ${working.workspace}. Wait, or end that with \`snaffle daemon stop\`.`,
    );
}

async function install(manager: Manager, program: Program): Promise<void> {
  await checkCanLaunch(manager);
  makePrivateFolder(program.variables.SNAFFLE_HOME!);
  writeAtomically(manager.path, manager.definition(program), 0o644);
  printLine(`Wrote ${manager.path}.`);
  await launch(manager, manager.steps.install);
  if (manager.advice) printLine(manager.advice);
}

async function status(manager: Manager, json: boolean | undefined): Promise<number> {
  const installed = existsSync(manager.path);
  const daemon = await runningDaemon();
  const running = daemon !== undefined && (await isRunning(manager));
  if (json) printJson({ installed, running, path: manager.path, daemon: daemon ?? null });
  else if (running) printLine(`The service is running at ${daemon.url}, as process ${daemon.pid}.`);
  else if (!installed) printLine("The service is not installed. `snaffle service install` installs it.");
  else if (daemon) printLine("A daemon is running outside the service. `snaffle service start` takes over from it.");
  else printLine(`The service is not running. \`snaffle service start\` starts it. Its output: ${manager.logs}`);
  return running ? 0 : 1;
}

export default defineSubcommand({
  usage: {
    "service install": "Start the daemon now, at each login and after a crash. Run it again to change its flags",
    "service uninstall": "Stop it, and remove the service. Your data stays",
    "service start": "Start it",
    "service stop": "Stop it until the next login",
    "service [status]": "Say how it stands. The exit code is 1 if it is not running",
  },
  flags: {
    ...FLAGS,
    "dry-run": { type: "boolean", help: "Print the file and the commands, and change nothing" },
    manager: {
      type: "string",
      value: "NAME",
      choices: ["systemd", "launchd"],
      help: "systemd or launchd, in place of this system's",
    },
  },
  examples: ["snaffle service install --dry-run", "snaffle service install --bind 100.64.0.7 --allow-host devbox"],
  async run([given = "status"], { "dry-run": dry, manager: chosen, json, ...flags }) {
    const action = given as "install" | "uninstall" | "start" | "stop" | "status";
    const [stray] = action === "install" ? [] : Object.keys(flags);
    if (stray) throw new UsageError(`--${stray} is for \`snaffle service install\`.`);
    await optionsOf(flags);
    const { env } = process;
    const places = placesFor(flags.workspace ?? ".", env);
    const manager = managerOf(chosen);
    if (action === "status") return status(manager, json);

    const program = programOf(argsOf({ ...flags, workspace: places.workspace }), places, env);
    const lacking = action === "install" ? leftBehind(program, env) : [];
    if (lacking.length > 0)
      say(
        `warning: The service does not get ${lacking.join(", ")} from this shell. \`snaffle setup\` saves a model and its key.`,
      );
    if (dry) {
      if (action === "install") printLine(`Would write ${manager.path}:\n\n${manager.definition(program)}`);
      for (const { command } of manager.steps[action]) printLine(`Would run: ${command.join(" ")}`);
      return action === "uninstall" ? printLine(`Would remove ${manager.path}`) : 0;
    }

    if (action === "install") return install(manager, program);
    if (!existsSync(manager.path)) {
      if (action === "start") throw new UserError("The service is not installed. Run `snaffle service install`.");
      return printLine("The service is not installed.");
    }
    if (action === "start") {
      if (await isRunning(manager)) return printLine("The service is running already.");
      await checkCanLaunch(manager);
      return launch(manager, manager.steps.start);
    }
    perform(manager.steps[action]);
    if (action === "uninstall") rmSync(manager.path);
    printLine(action === "stop" ? "The service has stopped." : `Removed ${manager.path}.`);
  },
});
