// From a command line to every program that it would start, in order.
import { basename } from "node:path";
import { type Assignment, type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { UserError } from "../../../base/errors.ts";
import type { Env, Places } from "../../../plugin/services.ts";
import { expandParts, expandText, expandWord, type Expander, outputOf, SPLIT } from "./expand.ts";
import { type Invocation, type NamedPath, pathFrom, UNKNOWN } from "./invocation.ts";
import {
  altersPrograms,
  applyBuiltin,
  assign,
  copyScope,
  mergeScope,
  type Scope,
  setArguments,
  variableIn,
} from "./scope.ts";
import { innerOf, noteWritten, writtenScript } from "./wrappers.ts";

const MOST_COMMANDS = 20_000;
const DEEPEST_WRAPPING = 40;
/** Up to this many commands, a loop over a list is walked once for each item. */
const MOST_UNROLLED = 500;
const MOST_FEEDS = 32;

/** What a command takes over from the code around it. */
interface Frame extends Pick<Invocation, "feeds" | "input" | "altered" | "bulk" | "runner"> {
  scope: Scope;
  /** The text that the nodes' positions point into. */
  text: string;
  depth: number;
  /** It runs beside the code that starts it. */
  forked: boolean;
  /** What follows runs only if it succeeds. */
  checked: boolean;
  /** The functions that are being walked. */
  inside: string[];
  /** It was guessed to be shell code, so it need not parse. */
  guessed: boolean;
}

/** Throws a UserError where the line, or a script in it, does not parse. */
export function invocationsIn(line: string, cwd: string, places: Places, env: Env): Invocation[] {
  const found: Invocation[] = [];
  const functions = new Map<string, { body: SyntaxNode; frame: Frame; called: boolean }>();
  const written = new Map<string, string>();
  const subshell = (frame: Frame): Frame => ({ ...frame, scope: copyScope(frame.scope) });

  function collect(work: () => void): Invocation[] {
    const start = found.length;
    work();
    return found.slice(Math.max(start, found.length - MOST_FEEDS));
  }

  function maybe(frame: Frame, work: (branch: Frame) => void): void {
    const branch = subshell(frame);
    work(branch);
    mergeScope(frame.scope, branch.scope);
  }

  const expanderFor = (frame: Frame): Expander => ({
    places,
    variable: (name) => variableIn(frame.scope, env, name),
    commandsIn: (node) => collect(() => children(node, { ...subshell(frame), feeds: [], input: undefined })),
  });

  const children = (node: SyntaxNode, frame: Frame) => forEachChild(node, (child) => visit(child, frame));

  function visit(node: SyntaxNode, frame: Frame): void {
    switch (node.type) {
      case "Script": {
        const [error] = node.errors ?? [];
        const text = node.source ?? frame.text;
        if (error && !frame.guessed) {
          const where = `line ${text.slice(0, error.pos).split("\n").length}`;
          throw new UserError(`The command does not parse, so nothing was run: ${error.message} (${where}).`);
        }
        return children(node, { ...frame, text });
      }
      case "Statement":
        return visit(node.command, node.background ? { ...subshell(frame), forked: true } : frame);
      case "AndOr":
        return node.commands.forEach((command, index) => {
          if (node.operators[index - 1] === "||") maybe(frame, (branch) => visit(command, branch));
          else visit(command, { ...frame, checked: frame.checked || index < node.operators.length });
        });
      case "Pipeline": {
        if (node.commands.length === 1) return visit(node.commands[0]!, frame);
        let { feeds, input } = frame;
        for (const command of node.commands) {
          const stage = collect(() => visit(command, { ...subshell(frame), feeds, input, forked: true }));
          feeds = feeds.concat(stage).slice(-MOST_FEEDS);
          input = stage.length > 0 ? outputOf(stage.at(-1)!, places) : undefined;
        }
        return;
      }
      case "Subshell":
      case "Coproc":
        return children(node, subshell(frame));
      case "If":
      case "Case":
        return forEachChild(node, (child) => maybe(frame, (branch) => visit(child, branch)));
      case "While":
      case "ArithmeticFor":
        return maybe(frame, (branch) => children(node, { ...branch, bulk: frame.bulk || frame.feeds.length > 0 }));
      case "For":
      case "Select": {
        let items = [UNKNOWN];
        const feeds = collect(
          () => (items = node.wordlist?.flatMap((w) => expandWord(w, expanderFor(frame))) ?? items),
        );
        return maybe(frame, (branch) => {
          for (const item of items.length > 0 ? items : [UNKNOWN]) {
            const last = found.length > MOST_UNROLLED;
            assign(branch.scope, env, node.name.value, last ? UNKNOWN : item, false);
            visit(node.body, { ...branch, feeds: frame.feeds.concat(feeds) });
            if (last) break;
          }
        });
      }
      case "Function":
        retire(node.name.value);
        return void functions.set(node.name.value, { body: node.body, frame, called: false });
      case "Redirected": {
        let streams!: ReturnType<typeof redirected>;
        const feeds = frame.feeds.concat(collect(() => (streams = redirected(node.redirects, frame))));
        start([], frame, "", streams.redirects);
        return visit(node.command, { ...frame, feeds, input: streams.input });
      }
      case "Command":
        return simple(node, frame);
      default:
        return children(node, frame);
    }
  }

  /** A function that the line never calls by name may still be called through `trap` or `export -f`. */
  function retire(name: string): void {
    const defined = functions.get(name);
    if (defined && !defined.called) callFunction(name, [UNKNOWN, UNKNOWN], subshell(defined.frame));
  }

  function callFunction(name: string, args: string[], frame: Frame): void {
    const defined = functions.get(name)!;
    defined.called = true;
    setArguments(frame.scope, args, SPLIT);
    visit(defined.body, { ...frame, text: defined.frame.text, forked: false, inside: [...frame.inside, name] });
    setArguments(frame.scope, [UNKNOWN], SPLIT);
  }

  function redirected(list: readonly Redirection[], frame: Frame) {
    const expander = expanderFor(frame);
    const redirects: NamedPath[] = [];
    let { input } = frame;
    for (const each of list) {
      if (each.type === "HereDoc") input = each.body.parts ? expandParts(each.body.parts, expander) : each.body.text;
      else if (each.target) {
        const target = expandText(each.target, expander);
        if (each.type === "HereString") input = target;
        else if (each.target.text.endsWith(")") && /^[<>]\(/.test(each.target.text)) continue;
        else if (!(each.operator.endsWith("&") && /^\d*-?$/.test(target)))
          redirects.push({ path: pathFrom(frame.scope.cwd, target), use: each.operator === "<" ? "show" : "write" });
      }
    }
    return { redirects, input };
  }

  function simple(node: Command, frame: Frame): void {
    const expander = expanderFor(frame);
    const { scope } = frame;
    let { altered } = frame;
    const valueOf = ({ name, value, append }: Assignment) =>
      (append ? expander.variable(name) : "") +
      (value.type === "Word"
        ? expandText(value, expander)
        : value.elements.flatMap((word) => expandWord(word, expander)).join(SPLIT));
    let words: string[] = [];
    let streams!: ReturnType<typeof redirected>;
    const substitutions = collect(() => {
      for (const each of node.prefix) {
        if (each.type !== "Assignment") continue;
        if (node.name) altered = altersPrograms(each.name, valueOf(each)) || altered;
        else assign(scope, env, each.name, valueOf(each), false);
      }
      words = (node.name ? [node.name, ...node.args] : []).flatMap((word) => {
        if (word.type === "Word") return expandWord(word, expander);
        assign(scope, env, word.name, valueOf(word), node.name?.value !== "local");
        return `${word.name}=${scope.variables.get(word.name)}`;
      });
      streams = redirected(node.redirects, frame);
    });
    const feeds = substitutions.concat(frame.feeds);
    start(
      words,
      { ...frame, feeds, altered, input: streams.input },
      frame.text.slice(node.pos, node.end),
      streams.redirects,
    );
  }

  function start(words: string[], frame: Frame, source: string, redirects: NamedPath[] = []): void {
    const { scope, feeds, input, bulk, runner } = frame;
    if (found.length >= MOST_COMMANDS || frame.depth > DEEPEST_WRAPPING)
      throw new UserError("The command is too long or too deeply nested to judge, so nothing was run. Split it up.");
    const [program = "", ...args] = words;
    const altered = frame.altered || scope.altered;
    // A runner's package may carry a version, as in `npx prisma@6`.
    const name = runner ? basename(program).replace(/(?<=.)@.*/, "") : basename(program);
    const { cwd, adrift } = scope;
    const call: Invocation = {
      name,
      words,
      args,
      source,
      cwd,
      adrift,
      redirects,
      input,
      feeds,
      altered,
      bulk,
      runner,
      wraps: false,
    };
    found.push(call);

    if (functions.has(program) && source) {
      call.wraps = true;
      if (frame.inside.includes(program)) call.forkBomb = frame.forked;
      else callFunction(program, args, { ...frame, depth: frame.depth + 1 });
      return;
    }
    applyBuiltin(scope, call, frame.checked);
    noteWritten(call, written);
    for (const inner of [...innerOf(call), ...writtenScript(call, written)]) {
      call.wraps = !inner.runner;
      const inThisShell = name === "eval" || name === "builtin" || name === "command";
      const next: Frame = {
        ...(inThisShell ? frame : subshell(frame)),
        depth: frame.depth + 1,
        altered: altered || Boolean(inner.altered),
        bulk: bulk || Boolean(inner.bulk),
        runner: runner ?? inner.runner,
      };
      next.scope.cwd = inner.cwd ?? next.scope.cwd;
      if ("words" in inner) start(inner.words, next, "");
      else {
        if (inner.args) setArguments(next.scope, inner.args, SPLIT);
        const text = inner.script.replace(/\0\x01?/g, () => "${_}");
        const guessed = frame.guessed || Boolean(inner.guessed);
        visit(parse(text), { ...next, text, guessed, input: inner.script === input ? undefined : input });
      }
    }
  }

  if (line.includes(UNKNOWN)) throw new UserError("The command holds a NUL character, so nothing was run.");
  const variables = new Map([["HOME", places.userHome]]);
  visit(parse(line), {
    scope: { cwd, adrift: false, variables, altered: false, sourced: false },
    text: line,
    depth: 0,
    feeds: [],
    inside: [],
    altered: false,
    bulk: false,
    forked: false,
    checked: false,
    guessed: false,
  });
  for (const name of functions.keys()) retire(name);
  return found;
}
