// From the command line to an exit code.
import { writeFileSync } from "node:fs";
import { version } from "../../package.json";
import { codeOf, messageOf, UsageError, UserError } from "../base/errors.ts";
import { inert } from "../base/text.ts";
import { ERROR_CODES, ProtocolError } from "../protocol/errors.ts";
import { parseFlags, type Subcommand } from "./cli.ts";
import runCommand from "./commands/run.ts";
import { checkArguments } from "./forms.ts";
import { helpText } from "./help.ts";
import { SUBCOMMANDS } from "./subcommands.ts";

export { onTuning } from "./tuning.ts";

const USAGE_CODES: number[] = [ERROR_CODES.noProvider, ERROR_CODES.noSuchSession, ERROR_CODES.invalidParams];

async function dispatch(argv: string[]): Promise<number | void> {
  const [first = "", ...rest] = argv;
  if (first === "help" && rest.length <= 1) return dispatch([...rest, "--help"]);
  if (first === "--version" || first === "-v" || argv.join() === "version") printAndExit(version);

  const named = Object.hasOwn(SUBCOMMANDS, first) ? SUBCOMMANDS[first] : undefined;
  const command: Subcommand = named ? (await named.load()).default : runCommand;
  const { args, values } = await parseFlags(named ? rest : argv, command.flags);
  if (values.help) printAndExit(helpText(command, !named));
  if (named) await checkArguments(first, command, args);
  else if (!values.print && args[0] === first) await refuseMistypedCommand(first);
  return command.run(args, values);
}

/** `process.stdout` would load Node's streams and sockets, which takes longer than all the rest of such a run. */
function printAndExit(text: string): never {
  try {
    writeFileSync(1, `${text}\n`);
  } catch (error) {
    process.exit(failed(error));
  }
  process.exit(0);
}

/** A slip such as `snaffle sesions` must not reach the model as a prompt. */
async function refuseMistypedCommand(word: string): Promise<void> {
  if (!/^[a-z-]{4,}$/.test(word)) return;
  const meant = (await import("../base/nearest.ts")).nearest(word, Object.keys(SUBCOMMANDS));
  if (meant)
    throw new UsageError(`There is no command "${word}". Did you mean ${meant}? If it is a prompt, put -- before it.`);
}

function explain(error: unknown): number {
  // Only a fault in snaffle itself gets a stack trace.
  const plain = error instanceof UserError || (error instanceof Error && "syscall" in error);
  process.stderr.write(`snaffle: ${inert(plain ? messageOf(error) : String((error as Error)?.stack ?? error))}\n`);
  return error instanceof UsageError || (error instanceof ProtocolError && USAGE_CODES.includes(error.code)) ? 2 : 1;
}

const drained = (stream: NodeJS.WriteStream) =>
  new Promise((done) => (stream.writableLength > 0 ? stream.write("", done) : done(undefined)));

/** If the reader has gone, as `head` does, end as SIGPIPE would. */
const failed = (error: unknown) => (codeOf(error) === "EPIPE" ? 141 : explain(error));

export async function main(argv: string[]): Promise<never> {
  process.on("uncaughtException", (error) => process.exit(failed(error)));
  const code = await dispatch(argv).catch(explain);
  await Promise.all([drained(process.stdout), drained(process.stderr)]);
  // Node reports a failed write only after this, so output that went to a full disk would pass for saved.
  process.exit(process.stdout.errored ? failed(process.stdout.errored) : (code ?? 0));
}
