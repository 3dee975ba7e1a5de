// One run of one program, with its words expanded as far as the text tells.
import { resolve } from "node:path";

/** Stands in a word for text that only running the command would give. No real argument can hold it. */
export const UNKNOWN = "\0";
/** The same for a variable that nothing has set, which the shell would most likely expand to nothing. */
export const UNSET = "\0\x01";

export interface Invocation {
  /** The program without its folder. Empty where there are only assignments or redirections. */
  name: string;
  /** The program as it was named, then its arguments. */
  words: string[];
  args: string[];
  /** The command as it was typed. */
  source: string;
  cwd: string;
  /** The `cd` before it may fail, and nothing checks that. */
  adrift: boolean;
  redirects: NamedPath[];
  /** Text that it is handed, by a here-document or an `echo`. */
  input?: string;
  /** The commands whose output becomes its input or its arguments. */
  feeds: Invocation[];
  /** The line has set variables that may change what it does. */
  altered: boolean;
  /** It runs for each file that a search or a list yields. */
  bulk: boolean;
  /** It only starts other commands, which are invocations in their own right. */
  wraps: boolean;
  /** The words of the `npx`, `sudo` or the like that starts it. */
  runner?: string[];
  forkBomb?: boolean;
}

export interface NamedPath {
  path: string;
  /** `enter` is working in a folder. `touch` is any other use than showing the content or changing it. */
  use: "show" | "write" | "enter" | "touch";
}

export const isKnown = (text: string): boolean => !text.includes(UNKNOWN);

/** The text for people. */
export const shown = (text: string): string => text.replace(/\0\x01?/g, "$…");

/** A word as an absolute path. One that starts with unknown text lies in an unknown folder. */
export const pathFrom = (cwd: string, word: string): string => resolve(word.startsWith(UNKNOWN) ? "/" : cwd, word);

/** The words of a list in a table. */
export const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

/** A table whose keys each list several names. */
export const tableOf = <Value>(rows: Record<string, Value>): ReadonlyMap<string, Value> =>
  new Map(Object.entries(rows).flatMap(([names, value]) => names.split(" ").map((name) => [name, value] as const)));

/** Whether an argument is one of these flags. A short one counts inside a cluster too, such as `-rf`. */
export function hasFlag(args: string[], ...flags: string[]): boolean {
  for (const arg of args) {
    if (arg === "--") break;
    const cluster = /^-[a-zA-Z0-9]+$/.test(arg);
    if (flags.some((flag) => (flag.length === 2 ? cluster && arg.includes(flag[1]!) : arg.split("=")[0] === flag)))
      return true;
  }
  return false;
}

/** The value of the first of these flags, given as `--flag value`, `--flag=value` or `-fvalue`. */
export function valueOf(args: string[], ...flags: string[]): string | undefined {
  for (const [index, arg] of args.entries()) {
    if (flags.includes(arg)) return args[index + 1];
    const joined = flags.map((flag) => (flag.length === 2 ? flag : `${flag}=`)).find((start) => arg.startsWith(start));
    if (joined) return arg.slice(joined.length);
  }
  return undefined;
}

/** The arguments that are neither flags nor the values of the `valued` ones. */
export function operandsOf(args: string[], valued: readonly string[] = []): string[] {
  const operands: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index]!;
    if (arg === "--") return operands.concat(args.slice(index + 1));
    if (valued.includes(arg)) index++;
    else if (!arg.startsWith("-") || arg === "-") operands.push(arg);
  }
  return operands;
}

/** The arguments from the first operand on. */
export function afterFlags(args: string[], valued: readonly string[] = []): string[] {
  let index = 0;
  while (args[index]?.startsWith("-")) {
    if (args[index] === "--") return args.slice(index + 1);
    index += valued.includes(args[index]!) ? 2 : 1;
  }
  return args.slice(index);
}
