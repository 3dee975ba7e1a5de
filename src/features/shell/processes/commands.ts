// /procs, /logs, /stop and /kill.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { messageOf, UserError } from "../../../base/errors.ts";
import { oneLine } from "../../../base/text.ts";
import type { CommandOutput, PluginApi } from "../../../plugin/plugin.ts";
import { stateOf, type Table } from "./table.ts";

interface Use {
  api: PluginApi;
  table: Table;
  argument: string;
  signal: AbortSignal;
}

/** Empty where there is no such process. */
function commandLineOf(pid: string): Promise<string> {
  const reading =
    process.platform === "linux"
      ? readFile(`/proc/${pid}/cmdline`, "utf8")
      : promisify(execFile)("/bin/ps", ["-o", "command=", "-p", pid]).then(({ stdout }) => stdout);
  return reading.then(
    (line) => oneLine(line.replaceAll("\0", " "), 400),
    () => "",
  );
}

async function kill({ api, argument: pid, signal }: Use): Promise<string> {
  if (!/^[1-9]\d*$/.test(pid))
    throw new UserError("Give a process's number, as in /kill 4242. For the agent's own, use /stop.");
  if (Number(pid) === process.pid) throw new UserError(`Process ${pid} is snaffle itself.`);
  const command = await commandLineOf(pid);
  if (!command) throw new UserError(`There is no process ${pid}.`);
  const choices = [
    { id: "keep", label: "Leave it running" },
    { id: "kill", label: "End it" },
  ];
  const view = { type: "terminal", command: api.secrets.mask(command) } as const;
  const answer = await api.ask({ kind: "choice", title: `End process ${pid}?`, view, choices }, signal);
  if (answer?.choice !== "kill") return `Process ${pid} was left running.`;
  // Its number may have gone to another program while the question was open.
  if ((await commandLineOf(pid)) !== command) return `Process ${pid} has already ended.`;
  try {
    process.kill(Number(pid), "SIGTERM");
  } catch (error) {
    throw new UserError(`Process ${pid} could not be ended: ${messageOf(error)}`);
  }
  return `Sent SIGTERM to process ${pid}.`;
}

export const COMMANDS = {
  async procs({ table }) {
    const rows = await table.rows();
    return rows.length > 0
      ? { type: "table", columns: ["Id", "State", "Ports", "Command"], rows }
      : "No process has been started.";
  },
  logs({ table, argument }) {
    const { job, result } = table.find(argument);
    return { type: "terminal", command: job.request.command, output: job.shown(), exitCode: result?.exitCode };
  },
  async stop({ table, argument }) {
    const some = argument === "all" ? table.running() : [table.find(argument)];
    await table.stop(...some);
    return some.map((entry) => `${entry.id} ${stateOf(entry)}.`).join("\n") || "No process is running.";
  },
  kill,
} satisfies Record<string, (use: Use) => CommandOutput | Promise<CommandOutput>>;
