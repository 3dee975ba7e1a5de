// Code that is handed to an interpreter on the command line. Only its plainest calls are recognised.
import { shellQuote } from "../../../base/text.ts";
import { type Invocation, operandsOf, UNKNOWN } from "../shell/invocation.ts";

const INTERPRETER = /^(python[\d.]*|node|nodejs|bun|deno|tsx|ruby|perl|php)$/;
/** The closing quote is optional, so that an open one is scanned once. */
const STRING = String.raw`"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\x60(?:\\[^]|[^\x60\\])*\x60?`;
const REMOVERS = String.raw`rmtree|remove_tree|rm_rf|rm_r|remove_dir|rimraf(?:Sync|\.sync)?|(?:rm|rmdir|remove)(?:Sync)?(?=\([^\n;]{0,200}recursive)`;
const STARTERS = String.raw`system|popen|shell_exec|execSync|exec|subprocess\.(?:run|call|check_call|check_output|Popen)`;
const QUERIERS = String.raw`(?<=\.)(?:execute(?:script)?|query)`;
/** Strings match too, so that a call quoted inside one is passed over. */
const CALLS = new RegExp(
  String.raw`${STRING}|\b(?:(?<remover>${REMOVERS})[( ]|(?<querier>${QUERIERS})\(|(?:${STARTERS})[( ])\s*(?:(?<text>${STRING})\s*(?=[,);]|$)|\[(?<list>[^\]]{0,500})\])?`,
  "g",
);

export const isInterpreter = (name: string): boolean => INTERPRETER.test(name);

/** Whether an interpreter takes its program from its input. */
export const runsInput = ({ args }: Invocation): boolean =>
  args[0] === "-" || (operandsOf(args).length === 0 && !args.some((arg) => /^-[cempr]|^--(version|help)/.test(arg)));

export function oneLinerOf(call: Invocation): string | undefined {
  if (!isInterpreter(call.name)) return undefined;
  const flag = call.args.findIndex((arg) => /^(-[a-zA-Z]*[ceE]|-[pr]|--eval|--print|eval)$/.test(arg));
  return flag >= 0 ? call.args[flag + 1] : runsInput(call) ? call.input : undefined;
}

export const withoutStrings = (code: string): string => code.replace(new RegExp(STRING, "g"), '""');

const unquoted = (literal: string) => literal.replace(/^("""|'''|.)([^]*)\1$/, "$2").replace(/\\(["'\\])/g, "$1");

/** The shell commands that the code starts, and those that would do what its queries and recursive removals do. */
export function commandsInCode(call: Invocation): string[] {
  const code = oneLinerOf(call);
  if (!code) return [];
  const scratch = /mkdtemp|tmpdir|tempfile|tempdir|:memory:/i;
  const unknownFolder = scratch.test(code) ? `/tmp/tmp.${UNKNOWN}` : UNKNOWN;
  return [...code.matchAll(CALLS)].flatMap(({ groups }) => {
    const { remover, querier, text, list } = groups!;
    if (remover) return `rm -r -- ${text ? shellQuote(unquoted(text)) : unknownFolder}`;
    if (querier) return text && !scratch.test(code) ? `sqlite3 db ${shellQuote(unquoted(text))}` : [];
    if (list)
      return list
        .split(",")
        .map((item) => (/^\s*["']/.test(item) ? item.trim() : UNKNOWN))
        .join(" ");
    return text ? unquoted(text) : [];
  });
}
