// From a command line to every program that it would start, in order.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { UserError } from "../../../base/errors.ts";
import type { Env, Places } from "../../../plugin/services.ts";
import { evaluatesText, streamsOf, wordsOf } from "./command.ts";
import { expandWord, type Expander, outputOf, SPLIT } from "./expand.ts";
import { type Invocation, isKnown, type NamedPath, UNKNOWN } from "./invocation.ts";
import { applyBuiltin, assign, childScope, mergeScope, type Scope, setArguments, variableIn } from "./scope.ts";
import { innerOf, noteWritten, writtenScript } from "./wrappers.ts";

const MOST_COMMANDS = 20_000;
const DEEPEST_WRAPPING = 40;
/** Up to this many commands, a loop over a list is walked once for each item. */
const MOST_UNROLLED = 500;
const MOST_FEEDS = 32;
/** Of the line, and of the scripts and values in it each time that they are read. */
const MOST_CHARACTERS = 8_000_000;
const TOO_MUCH = "The command is too long or too deeply nested to judge, so nothing was run. Split it up.";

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

/** The parser reads the rest of the text again for each substitution that is open. */
function treeOf(text: string): SyntaxNode {
  let open = 0;
  for (const [mark] of text.matchAll(/[$<>]\(|\)/g)) {
    open = mark === ")" ? Math.max(0, open - 1) : open + 1;
    if (open > DEEPEST_WRAPPING) throw new UserError(TOO_MUCH);
  }
  if (text.length > MOST_CHARACTERS) throw new UserError(TOO_MUCH);
  return parse(text);
}

/** Throws a UserError where the line, or a script in it, does not parse. */
export function invocationsIn(line: string, cwd: string, places: Places, env: Env): Invocation[] {
  const found: Invocation[] = [];
  const functions = new Map<string, { body: SyntaxNode; frame: Frame; called: boolean }>();
  const written = new Map<string, string>();
  const subshell = (frame: Frame): Frame => ({ ...frame, scope: childScope(frame.scope) });

  let characters = 0;
  function spend(more: number): void {
    if ((characters += more) > MOST_CHARACTERS) throw new UserError(TOO_MUCH);
  }

  /** The commands that have been found since there were `count`. */
  const since = (count: number) => found.slice(Math.max(count, found.length - MOST_FEEDS));

  function maybe(frame: Frame, work: (branch: Frame) => void, likely = false): void {
    const branch = subshell(frame);
    work(branch);
    mergeScope(frame.scope, branch.scope, likely);
  }

  const expanderFor = (frame: Frame): Expander => ({
    places,
    variable(name) {
      const value = variableIn(frame.scope, name);
      spend(value.length);
      return value;
    },
    commandsIn(node) {
      const before = found.length;
      visit(node, { ...subshell(frame), feeds: [], input: undefined });
      return since(before);
    },
  });

  const children = (node: SyntaxNode, frame: Frame) => forEachChild(node, (child) => visit(child, frame));

  function visit(node: SyntaxNode, frame: Frame): void {
    const before = found.length;
    switch (node.type) {
      case "Script": {
        spend(node.end - node.pos);
        const [error] = node.errors ?? [];
        const text = node.source ?? frame.text;
        if (error && !frame.guessed) {
          const where = `line ${text.slice(0, error.pos).split("\n").length}`;
          throw new UserError(`The command does not parse, so nothing was run: ${error.message} (${where}).`);
        }
        return children(node, text === frame.text ? frame : { ...frame, text });
      }
      case "Statement":
        return visit(node.command, node.background ? { ...subshell(frame), forked: true } : frame);
      case "AndOr": {
        const last = node.commands.length - 1;
        visit(node.commands[0]!, { ...frame, checked: true });
        const rest = (chain: Frame) =>
          node.commands.slice(1).forEach((command, index) => {
            if (node.operators[index] === "||") maybe(chain, (branch) => visit(command, branch));
            else visit(command, { ...chain, checked: index + 1 < last });
          });
        const moved = found.slice(before).some(({ name }) => name === "cd");
        maybe(frame, rest, true);
        // In `cd a && b; c`, c runs whether or not the cd worked.
        frame.scope.adrift ||= moved && node.operators[0] === "&&" && !existsSync(frame.scope.cwd);
        return;
      }
      case "Pipeline": {
        if (node.commands.length === 1) return visit(node.commands[0]!, frame);
        let { feeds, input } = frame;
        for (const command of node.commands) {
          const earlier = found.length;
          visit(command, { ...subshell(frame), feeds, input, forked: true });
          const stage = since(earlier);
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
        const items = node.wordlist?.flatMap((word) => expandWord(word, expanderFor(frame))) ?? [];
        const feeds = frame.feeds.concat(since(before));
        return maybe(frame, (branch) => {
          for (const item of items.length > 0 ? items : [UNKNOWN]) {
            const last = found.length > MOST_UNROLLED;
            assign(branch.scope, node.name.value, last ? UNKNOWN : item);
            visit(node.body, { ...branch, feeds });
            if (last) break;
          }
        });
      }
      case "Function":
        retire(node.name.value);
        return void functions.set(node.name.value, { body: node.body, frame, called: false });
      case "Redirected": {
        const { redirects, input = frame.input } = streamsOf(node.redirects, frame.scope.cwd, expanderFor(frame));
        const feeds = frame.feeds.concat(since(before));
        start([], frame, "", redirects);
        return visit(node.command, { ...frame, feeds, input });
      }
      case "Command": {
        const expander = expanderFor(frame);
        const { words, altered } = wordsOf(node, frame.scope, expander);
        const { redirects, input = frame.input } = streamsOf(node.redirects, frame.scope.cwd, expander);
        const own = { ...frame, input, altered: altered || frame.altered, feeds: since(before).concat(frame.feeds) };
        return start(words, own, frame.text.slice(node.pos, node.end), redirects);
      }
      default:
        if (evaluatesText(node)) start(["let"], frame, "");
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

  function start(words: string[], frame: Frame, source: string, redirects: NamedPath[] = []): void {
    const { scope, feeds, input, bulk, runner } = frame;
    if (found.length >= MOST_COMMANDS || frame.depth > DEEPEST_WRAPPING) throw new UserError(TOO_MUCH);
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

    // The definition may not have been reached, so the word is also taken for a program.
    if (functions.has(program) && source) {
      if (frame.inside.includes(program)) call.forkBomb = frame.forked;
      else callFunction(program, args, { ...frame, depth: frame.depth + 1 });
    }
    applyBuiltin(scope, call, frame.checked);
    noteWritten(call, written);
    for (const inner of [...innerOf(call), ...writtenScript(call, written)]) {
      call.wraps = !inner.runner;
      const inThisShell = name === "eval" || name === "builtin" || name === "command";
      const next: Frame = {
        ...(inThisShell ? frame : subshell(frame)),
        depth: frame.depth + 1,
        // Unknown text in a script can be any code.
        altered: altered || Boolean(inner.altered) || ("script" in inner && (inner.guessed || !isKnown(inner.script))),
        bulk: bulk || Boolean(inner.bulk),
        runner: runner ?? inner.runner,
      };
      next.scope.cwd = inner.cwd ?? next.scope.cwd;
      if ("words" in inner) start(inner.words, next, "");
      else {
        if (inner.args) setArguments(next.scope, inner.args, SPLIT);
        const text = inner.script.replace(/\0\x01?/g, () => "${_}");
        const guessed = frame.guessed || Boolean(inner.guessed);
        visit(treeOf(text), { ...next, text, guessed, input: inner.script === input ? undefined : input });
      }
    }
  }

  if (line.includes(UNKNOWN)) throw new UserError("The command holds a NUL character, so nothing was run.");
  const variables = new Map([["HOME", places.userHome]]);
  visit(treeOf(line), {
    scope: { env, parent: undefined, cwd, adrift: false, variables, altered: false, sourced: false },
    text: line,
    depth: 0,
    feeds: [],
    input: undefined,
    runner: undefined,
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
