// What a subcommand is, and how its arguments are read.
import { parseArgs } from "node:util";
import { UsageError } from "../base/errors.ts";

export interface Flag {
  type: "string" | "boolean";
  short?: string;
  multiple?: boolean;
  /** The value's name in the help. */
  value?: string;
  /** The value when the flag is given without one. */
  bare?: string;
  help: string;
}
export type Flags = Record<string, Flag>;

type ValueOf<Given extends Flag> = Given["type"] extends "boolean"
  ? boolean
  : Given["multiple"] extends true
    ? string[]
    : string;
export type FlagValues<Given extends Flags> = { [Name in keyof Given]?: ValueOf<Given[Name]> };

export interface Subcommand<Given extends Flags = Flags> {
  /** Each form, after `snaffle`, with what it does. */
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
const HELP_FLAG = { type: "boolean", short: "h", help: "Show this help" } as const;

/** A prompt such as "- fix this" starts with a dash, but no flag's name holds a space. */
const isProse = (arg: string) => /^-[^=]*\s/.test(arg);
/** Hides a leading dash from the parser. No argument can hold this character. */
const SHIELD = "\0";

export async function parseFlags(argv: string[], flags: Flags): Promise<{ args: string[]; values: FlagValues<Flags> }> {
  const options: Flags = { ...flags, help: HELP_FLAG };
  const entries = Object.entries(options);
  const shielded = argv.map((arg, index) => {
    const [name, flag] = entries.find(([long, { short }]) => arg === `--${long}` || arg === `-${short}`) ?? [];
    if (flag?.bare !== undefined && (argv[index + 1] ?? "-").startsWith("-")) return `--${name}=${flag.bare}`;
    return isProse(arg) ? SHIELD + arg : arg;
  });
  // The parser checks each option that it is given, which for all of a run's takes most of a millisecond.
  const used = entries.filter(([name, { short }]) => short || argv.some((arg) => arg.startsWith(`--${name}`)));
  const { values, positionals, tokens } = parseArgs({
    args: shielded,
    options: Object.fromEntries(used),
    strict: false,
    tokens: true,
  });
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const flag = Object.hasOwn(options, token.name) ? options[token.name] : undefined;
    if (!flag)
      throw new UsageError(
        `There is no flag ${token.rawName}.${await suggest(token.name, Object.keys(options), "--")}`,
      );
    if (flag.type === "boolean" && token.inlineValue) throw new UsageError(`${token.rawName} takes no value.`);
    if (
      flag.type === "string" &&
      (token.value === undefined || (!token.inlineValue && /^--?[a-z]/i.test(token.value)))
    ) {
      throw new UsageError(`${token.rawName} needs a value: ${token.rawName} ${flag.value}.`);
    }
  }
  const unshield = <Value>(value: Value) => (typeof value === "string" ? value.replace(SHIELD, "") : value);
  const plain = Object.entries(values).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map(unshield) : unshield(value),
  ]);
  return { args: positionals.map(unshield), values: Object.fromEntries(plain) };
}

async function suggest(word: string, known: readonly string[], prefix = ""): Promise<string> {
  const { didYouMean } = await import("../base/nearest.ts");
  return didYouMean(word, known, prefix) || " --help lists what there is.";
}

/** Checks a word, such as a subcommand's action, against those allowed. */
export async function oneOf<const Word extends string>(
  word: string,
  allowed: readonly Word[],
  what: string,
): Promise<Word> {
  if (allowed.includes(word as Word)) return word as Word;
  const { didYouMean } = await import("../base/nearest.ts");
  throw new UsageError(`${what} takes ${allowed.join(", ")}, not "${word}".${didYouMean(word, allowed)}`);
}
