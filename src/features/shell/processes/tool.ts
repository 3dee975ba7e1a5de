// What the `process` tool does.
import { PassThrough } from "node:stream";
import { UserError } from "../../../base/errors.ts";
import { shellQuote } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { Effect, ToolContext, ToolResult } from "../../../plugin/tool.ts";
import { checkCommand, startJob, timeoutMs } from "../job.ts";
import type { ProcessArgs } from "./index.ts";
import { type Managed, MOST_RUNNING, stateOf, type Table, takeNews } from "./table.ts";
import { waitFor } from "./wait.ts";

type Args = ProcessArgs & { cwd: string };

const WAIT_MS = 30_000;
/** How long `start` and `send` wait for output when they are not told what to wait for. */
const GLANCE_MS = 2000;
const SHOWN_LENGTH = 6000;
/** Control keys and arrows, which are sent without a line end. */
const KEYS = /^(\x1b\[[A-D]|[\0-\x1f\x7f])+$/;
/** Its input must parse, as a bash call must. Otherwise a command could be sent in pieces that the gate cannot read. */
const SHELL = /(^|[\s/])(ba|da|k|z|fi)?sh(\s+-\S+)*\s*$/;
const END_OF_INPUT = "\x04";

/**
 * `script` makes the terminal inside the sandbox, where none of the user's can be reached.
 * It must not take the shell's place, or it mistakes the shell's earlier children for its own.
 */
function onTerminal(command: string): string {
  const sized = shellQuote(`stty cols 160 rows 50; ${command}`);
  return process.platform === "darwin"
    ? `script -q /dev/null "$BASH" -c ${sized}; exit`
    : `SHELL=$BASH script -qefc ${sized} /dev/null; exit`;
}

function needed(args: Args, name: "command" | "input"): string {
  if (args[name] === undefined) throw new UserError(`${args.action} needs ${name}.`);
  return args[name];
}

export async function effectsOf({ gate, readOnly }: PluginApi, table: Table, args: Args): Promise<Effect[]> {
  if (args.port && (args.port < 0 || args.port > 65_535)) throw new UserError("A port is a number from 1 to 65535.");
  if (args.action === "start")
    return [{ kind: "run", command: needed(args, "command"), cwd: args.cwd, unsandboxed: args.unsandboxed ?? false }];
  if (args.action !== "send") return [];

  const { job } = table.find(args.id);
  const { command, cwd, unsandboxed, input: pipe } = job.request;
  if (readOnly && !job.readOnly)
    throw new UserError(
      "Nothing was sent: that process can change files, and your profile is read-only. Start another.",
    );
  const input = needed(args, "input");
  if (!pipe) throw new UserError("It began as a bash call, which has no input. Stop it, and start it with this tool.");
  // A line editor would make something else of the text than the gate has read.
  if (!KEYS.test(input) && /[\0-\x08\x0b-\x1f\x7f]/.test(input))
    throw new UserError("Send control keys in a call of their own, without text.");
  const run = (line: string): Effect => ({ kind: "run", command: line, cwd, unsandboxed });
  const fed = run(`${command.trimEnd()} <<< ${shellQuote(input)}`);
  // Any program may hand its input to a shell, so what could be a command is judged as one too.
  const isCommand = SHELL.test(command) || (await gate.judge([run(input)]).then(Boolean, () => false));
  return isCommand && !KEYS.test(input) ? [fed, run(input)] : [fed];
}

function start(api: PluginApi, table: Table, args: Args, unsandboxed: boolean): Managed {
  const request = { command: needed(args, "command"), cwd: args.cwd, unsandboxed };
  checkCommand(request);
  if (!table.hasRoom())
    throw new UserError(`${MOST_RUNNING} processes are running, which is the limit. Stop one first.`);
  const script = args.pty ? onTerminal(request.command) : undefined;
  return table.adopt(startJob(api, { ...request, script, input: new PassThrough() }));
}

function send(entry: Managed, text: string): void {
  const { input, script: hasTerminal } = entry.job.request;
  if (entry.result) throw new UserError(`Nothing was sent: ${entry.id} has ${stateOf(entry)}.`);
  if (!input?.writable) throw new UserError(`Nothing was sent: the input of ${entry.id} is closed.`);
  if (text === END_OF_INPUT && !hasTerminal) input.end();
  else input.write(KEYS.test(text) || text.endsWith("\n") ? text : `${text}\n`);
}

export async function act(
  api: PluginApi,
  table: Table,
  args: Args,
  context: ToolContext,
): Promise<string | ToolResult> {
  const { action, port, text } = args;
  if (action === "list") {
    const rows = (await table.rows()).map(
      ([id, state, ports, command]) => `${id} ${state}${ports && `, port ${ports}`}: ${command}`,
    );
    return rows.join("\n") || "No process has been started.";
  }
  const entry = action === "start" ? start(api, table, args, context.unsandboxed) : table.find(args.id);
  const { job } = entry;
  if (action === "send") send(entry, needed(args, "input"));
  if (action === "stop") await table.stop(entry);

  const quiet = action !== "wait";
  const ms = timeoutMs(args.timeout, quiet && !port && !text ? GLANCE_MS : WAIT_MS);
  const isolated = api.exec.kind === "bubblewrap" && !job.request.unsandboxed;
  const waits = action !== "logs" && action !== "stop";
  const wait = waits ? await waitFor(entry, { port, text, quiet, isolated, ms }, context.signal) : undefined;

  const ports = (await job.ports()).join(", ");
  const status = [wait?.said, `${entry.id} ${stateOf(entry)}${ports && `, port ${ports}`}.`].filter(Boolean).join(" ");
  const logs = action === "logs" ? job.shown() : "";
  if (logs) job.markGiven();
  const exitCode = entry.result?.exitCode;
  return {
    content: [logs, ...takeNews(entry, SHOWN_LENGTH), status].filter(Boolean).join("\n"),
    isError: wait && (wait.failed || Boolean(exitCode)),
    denial: entry.result?.denial,
    view: { type: "terminal", command: job.request.command, exitCode },
  };
}
