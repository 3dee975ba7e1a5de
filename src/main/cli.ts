// What a subcommand is, and how its arguments are read.
import { UsageError } from "../base/errors.ts";

export interface Flag {
  type: "string" | "boolean";
  short?: string;
  /** Its other name, which the help leaves out. */
  alias?: string;
  multiple?: boolean;
  /** Says whether a word after the value is another value, and not an argument. */
  isAnother?(word: string): boolean;
  /** The value's name in the help. */
  value?: string;
  /** The value when the flag is given without one. */
  bare?: string;
  /** A blank is most often a shell's unset variable, and is refused unless it does no harm. */
  mayBeBlank?: boolean;
  /** The only values that it takes. A shell completes them. */
  choices?: readonly string[];
  /** What the value must look like, and how to say so. */
  form?: readonly [RegExp, string];
  help: string;
}
export type Flags = Record<string, Flag>;

type ValueOf<Given extends Flag> = Given["type"] extends "boolean"
  ? boolean
  : Given["multiple"] extends true
    ? string[]
    : Given["choices"] extends readonly string[]
      ? Given["choices"][number]
      : string;
export type FlagValues<Given extends Flags> = { [Name in keyof Given]?: ValueOf<Given[Name]> };

export interface Subcommand<Given extends Flags = Flags> {
  /** Each form, after `snaffle`, with what it does. Arguments that fit none are refused. */
  usage: Record<string, string>;
  flags: Given;
  examples?: string[];
  /** Gives the exit code, or nothing for 0. */
  run(args: string[], flags: FlagValues<Given>): number | void | Promise<number | void>;
}

export const defineSubcommand = <const Given extends Flags>(subcommand: Subcommand<Given>): Subcommand<Given> =>
  subcommand;

export const JSON_FLAG = { type: "boolean", help: "Print JSON" } as const;
export const WORKSPACE_FLAG = {
  type: "string",
  value: "DIR",
  help: "The project's folder, in place of the current one",
} as const;
export const COUNT_FLAG = { type: "string", value: "N", form: [/^[1-9]\d*$/, "a whole number above 0"] } as const;
export const DURATION_FLAG = {
  type: "string",
  value: "DURATION",
  form: [/^(?=.*[1-9])(\d+(\.\d+)?|(\d+(\.\d+)?(ms|s|m|h|d))+)$/, "a duration such as 90s, 20m or 1h30m"],
} as const;
const HELP_FLAG = { type: "boolean", short: "h", help: "Show this help" } as const;

/** A prompt such as "- fix this" starts with a dash, and so does a negative number, but no flag's name holds a space. */
const isFlag = (arg: string) => arg[0] === "-" && /^-[^\d\s][^\s=]*(=|$)/.test(arg);

/** `util.parseArgs` has neither optional values nor prose that starts with a dash, and takes over a millisecond to load. */
export async function parseFlags(argv: string[], flags: Flags): Promise<{ args: string[]; values: FlagValues<Flags> }> {
  const options = Object.entries<Flag>({ ...flags, help: HELP_FLAG });
  const values: Record<string, boolean | string | string[]> = {};
  const args: string[] = [];
  const rest = [...argv];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") args.push(...rest.splice(0));
    else if (!isFlag(arg)) args.push(arg);
    else await take(arg);
  }
  return { args, values: values as FlagValues<Flags> };

  async function take(arg: string): Promise<void> {
    const isLong = arg.startsWith("--");
    const given = isLong ? arg.split("=")[0]! : arg.slice(0, 2);
    const [name, flag] =
      options.find(([long, { short, alias = long }]) =>
        isLong ? [long, alias].includes(given.slice(2)) : given[1] === short,
      ) ?? [];
    if (!name || !flag) {
      const { didYouMean } = await import("../base/nearest.ts");
      const hint = didYouMean(given.slice(isLong ? 2 : 1), [...Object.keys(flags), "help"], "--");
      throw new UsageError(`There is no flag ${given}.${hint || " --help lists what there is."}`);
    }
    const attached = arg === given ? undefined : arg.slice(given.length + Number(isLong));
    if (flag.type === "boolean") {
      if (isLong && attached !== undefined) throw new UsageError(`${given} takes no value.`);
      // Short flags may be run together, as in -cp.
      if (attached) rest.unshift(`-${attached}`);
      values[name] = true;
      return;
    }
    const typed = attached ?? (rest[0] === undefined || isFlag(rest[0]) ? undefined : rest.shift());
    if (typed?.trim() === "" && !flag.mayBeBlank) throw new UsageError(`${given} was given a blank value.`);
    const value = typed ?? flag.bare;
    if (value === undefined) throw new UsageError(`${given} needs a value: ${given} ${flag.value}.`);
    if (flag.choices) await oneOf(value, flag.choices, given);
    if (flag.form?.[0].test(value) === false) throw new UsageError(`${given} takes ${flag.form[1]}, not "${value}".`);
    values[name] = flag.multiple ? [...((values[name] as string[] | undefined) ?? []), value] : value;
    if (rest[0] !== undefined && flag.isAnother?.(rest[0])) rest.unshift(given);
  }
}

/** Checks a word against those allowed. */
export async function oneOf<const Word extends string>(
  word: string,
  allowed: readonly Word[],
  what: string,
): Promise<Word> {
  if (allowed.includes(word as Word)) return word as Word;
  if (!word) throw new UsageError(`${what} takes one of ${allowed.join(", ")}.`);
  const { didYouMean } = await import("../base/nearest.ts");
  throw new UsageError(`${what} takes ${allowed.join(", ")}, not "${word}".${didYouMean(word, allowed)}`);
}
