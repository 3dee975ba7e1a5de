// The pieces of one simple command: assignments, words and redirections.
import type { Assignment, Command, Redirection, SyntaxNode } from "unbash";
import { expandParts, expandText, expandWord, type Expander, SPLIT } from "./expand.ts";
import { type NamedPath, pathFrom } from "./invocation.ts";
import { altersPrograms, assign, type Scope } from "./scope.ts";

export interface Streams {
  redirects: NamedPath[];
  /** A here-document or a here-string. */
  input?: string;
}

export function streamsOf(list: readonly Redirection[], cwd: string, expander: Expander): Streams {
  const streams: Streams = { redirects: [] };
  for (const each of list) {
    if (each.type === "HereDoc") {
      streams.input = each.body.parts ? expandParts(each.body.parts, expander) : each.body.text;
      continue;
    }
    const target = each.target ? expandText(each.target, expander) : "";
    const isStream = /^[<>]\(/.test(each.target?.text ?? "") || (each.operator.endsWith("&") && /^\d*-?$/.test(target));
    if (each.type === "HereString") streams.input = target;
    else if (!isStream)
      streams.redirects.push({ path: pathFrom(cwd, target), use: each.operator === "<" ? "show" : "write" });
  }
  return streams;
}

/** The command's words, and whether it is given variables of its own. Other assignments go into the scope. */
export function wordsOf(node: Command, scope: Scope, expander: Expander): { words: string[]; altered: boolean } {
  function valueOf({ name, value, append, index }: Assignment): string {
    if (index) expander.commandsIn(index);
    const text =
      value.type === "Word"
        ? expandText(value, expander)
        : value.elements.flatMap((word) => expandWord(word, expander)).join(SPLIT);
    // A subscript is arithmetic, which can run commands.
    scope.altered ||= index !== undefined || (value.type !== "Word" && text.includes("["));
    return append ? expander.variable(name) + text : text;
  }
  let altered = false;
  for (const each of node.prefix) {
    if (each.type !== "Assignment") continue;
    if (node.name) altered = altersPrograms(each.name, valueOf(each)) || altered;
    else assign(scope, each.name, valueOf(each));
  }
  const words = (node.name ? [node.name, ...node.args] : []).flatMap((word) => {
    if (word.type === "Word") return expandWord(word, expander);
    const value = valueOf(word);
    assign(scope, word.name, value, node.name?.value !== "local");
    return `${word.name}=${value}`;
  });
  return { words, altered };
}

/** Bash takes a variable's text for code in arithmetic and in a few expansions, so `a[$(cmd)]` in one runs `cmd`. */
export function evaluatesText(node: SyntaxNode): boolean {
  const isNumber = (text: string | undefined) => /^\s*(-?\d*|[@*]|\$[?#])$/.test(text ?? "");
  switch (node.type) {
    case "ArithmeticWord":
      return !isNumber(node.value);
    case "ArithmeticCommandExpansion":
      return true;
    case "ParameterExpansion":
      return node.prefix === "!" || !isNumber(node.index?.text) || node.operation?.type === "Transform";
    case "Slice":
      return !isNumber(node.offset.text) || !isNumber(node.length?.text);
    case "TestUnary":
      return node.operator === "-v";
    case "TestBinary":
      return /^-(eq|ne|[lg][te])$/.test(node.operator) && !(isNumber(node.left.text) && isNumber(node.right.text));
    default:
      return false;
  }
}
