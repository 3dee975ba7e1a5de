// What the shell would make of a word, as far as that can be told without running anything.
import { basename, dirname } from "node:path";
import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from "unbash";
import type { Places } from "../../../plugin/services.ts";
import { type Invocation, isKnown, operandsOf, pathFrom, UNKNOWN, UNSET, valueOf } from "./invocation.ts";

export interface Expander {
  places: Places;
  variable(name: string): string;
  /** Walks the commands inside a node, and gives them. */
  commandsIn(node: SyntaxNode): Invocation[];
}

/** Where an unquoted expansion splits into words. */
export const SPLIT = "\x02";
const MOST_ALTERNATIVES = 256;
/** A value that doubles at each assignment must not fill the memory. */
const LONGEST_VALUE = 1_000_000;

/** The words that one word becomes. Globs stay as they are. */
export function expandWord(word: Word, expander: Expander): string[] {
  const text = joined(word, expander, true);
  const braced = word.parts?.some(({ type }) => type === "BraceExpansion");
  return (braced ? alternatives(text) : [text])
    .flatMap((each) => (each.includes(SPLIT) ? each.split(SPLIT).filter(Boolean) : each))
    .map((each) => (/^[~{]/.test(word.text) ? withHome(each, expander) : each));
}

/** A word where nothing splits it, as in an assignment. */
export function expandText(word: Word, expander: Expander): string {
  const text = joined(word, expander, false).replaceAll(SPLIT, " ");
  if (text.length > LONGEST_VALUE) return UNKNOWN;
  return word.text.startsWith("~") ? withHome(text, expander) : text;
}

export const expandParts = (parts: readonly WordPart[], expander: Expander, splits = false): string =>
  parts.map((part) => expandPart(part, expander, splits)).join("");

const joined = (word: Word, expander: Expander, splits: boolean) =>
  word.parts ? expandParts(word.parts, expander, splits) : word.value;

function expandPart(part: WordPart, expander: Expander, splits: boolean): string {
  const split = (value: string) => (splits ? value.replace(/\s+/g, SPLIT) || SPLIT : value);
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return expandParts(part.parts, expander);
    case "BraceExpansion":
      return part.parts ? `{${expandParts(part.parts, expander)}}` : part.text;
    case "SimpleExpansion":
      return split(expander.variable(part.text.slice(1)));
    case "ParameterExpansion":
      return split(expandParameter(part, expander));
    case "CommandExpansion":
      return split(substituted(expander.commandsIn(part), expander));
    default:
      expander.commandsIn(part);
      return part.type === "Glob" || part.type === "ExtendedGlob" ? part.text : UNKNOWN;
  }
}

function expandParameter(part: ParameterExpansionPart, expander: Expander): string {
  const { operation, index, prefix } = part;
  const value = expander.variable(part.parameter);
  const whole = !prefix && (!index || /^[@*]$/.test(index.text));
  if (whole && !operation) return value;
  if (whole && operation?.type === "Default" && !operation.operator.endsWith("+")) {
    const fallback = expandText(operation.operand, expander);
    if (value !== UNSET && value !== "") return value;
    return operation.operator.endsWith("?") ? UNKNOWN : fallback;
  }
  expander.commandsIn(part);
  return whole && operation?.type === "Remove" && operation.operand.text === "/" ? value : UNKNOWN;
}

function substituted(commands: Invocation[], { places }: Expander): string {
  const last = commands.at(-1);
  if (!last || commands.some((other) => other !== last && other.name !== "cd" && !last.feeds.includes(other)))
    return UNKNOWN;
  return outputOf(last, places)?.replace(/\n+$/, "") ?? UNKNOWN;
}

/** What a command would print, for the few whose output follows from their text. */
export function outputOf({ name, args, cwd, input }: Invocation, places: Places): string | undefined {
  const [first = ""] = operandsOf(args);
  switch (name) {
    case "echo":
      return args.slice(args.findIndex((arg) => !/^-[neE]+$/.test(arg))).join(" ");
    case "printf":
      return (/^%s(\\n)?$/.test(first) ? args.slice(1).join("\n") : args.join(" ")).replaceAll("\\n", "\n");
    case "cat":
      return first ? undefined : input;
    case "pwd":
      return cwd;
    case "realpath":
      return pathFrom(cwd, first);
    case "dirname":
    case "basename":
      return isKnown(first) && args.length === 1 ? (name === "dirname" ? dirname : basename)(first) : undefined;
    case "which":
    case "command":
      return name === "which" || args[0] === "-v" ? `/${UNKNOWN}/${first}` : undefined;
    case "mktemp":
      return pathFrom(
        first.includes("/") ? cwd : (valueOf(args, "-p", "--tmpdir") ?? "/tmp"),
        `${first}tmp.${UNKNOWN}`,
      );
    case "git":
      // To the commands that matter, HEAD means the same as the branch's name.
      if (/^(branch --show-current|(rev-parse --abbrev-ref|symbolic-ref --short) HEAD)$/.test(args.join(" ")))
        return "HEAD";
      return args.join(" ") === "rev-parse --show-toplevel" ? places.workspace : undefined;
    default:
      return undefined;
  }
}

function alternatives(text: string): string[] {
  const done = new Set<string>();
  const open = [text];
  for (let steps = 0; open.length > 0; steps++) {
    if (steps > MOST_ALTERNATIVES) return [text.replace(/\{.*\}/s, UNKNOWN)];
    const next = open.pop()!;
    const group = /\{([^{},]*,[^{}]*)\}/.exec(next);
    if (!group) done.add(next);
    for (const choice of group?.[1]!.split(",").reverse() ?? []) open.push(next.replace(group![0], () => choice));
  }
  return [...done];
}

function withHome(text: string, { places: { userHome }, variable }: Expander): string {
  return text.replace(/^~([\w.+-]*)(?=\/|$)/, (_, user: string) => {
    if (user === "" || user === "+") return variable(user ? "PWD" : "HOME");
    if (user === basename(userHome)) return userHome;
    return user === "root" ? "/root" : `/home/${user}`;
  });
}
