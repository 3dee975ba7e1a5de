// Whether a rule names a subject, and whether an allow rule is enough for it.
import { once } from "../../../base/once.ts";
import type { Terrain } from "../paths.ts";
import type { Part } from "../programs/index.ts";
import { digestOf, type Line, type Subject } from "../subjects.ts";
import { pathMatcher } from "./paths.ts";
import { plainHost } from "./registries.ts";
import type { Rule } from "./syntax.ts";

/** A rule, ready to be tried. */
export interface ActiveRule extends Rule {
  applies(subject: Subject): boolean;
}

/** `*` stands for any text. */
function fits(pattern: string, text: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of pieces) {
    const next = at < 0 ? -1 : text.indexOf(piece, at);
    at = next < 0 ? -1 : next + piece.length;
  }
  return at >= 0 && text.length - last.length >= at && text.endsWith(last);
}

/** `npm test:*` and `npm test *` both mean those words, then anything or nothing. */
function fitsCommand(pattern: string, text: string): boolean {
  const stem = /[: ]\*$/.test(pattern) ? pattern.slice(0, -2) : undefined;
  return fits(pattern, text) || (stem !== undefined && (fits(stem, text) || fits(`${stem} *`, text)));
}

/** The words by which an allow rule knows a command. */
export const spellingOf = ({ call, canonical }: Part): string[] =>
  call.runner ?? (call.words[0] === "git" ? canonical : call.words);

/** Whether the command's words say all that it does, so that they mean the same the next time. */
export const standsAlone = ({ call, repository, familiar }: Part, { places }: Terrain): boolean =>
  (repository?.folder ?? call.cwd) === places.workspace &&
  (!repository || !call.args[0]?.startsWith("-") || familiar === true) &&
  call.input === undefined &&
  call.feeds.length === 0 &&
  !call.altered &&
  !call.bulk;

function allowsCommand(rule: Rule, pattern: string, subject: Subject & { kind: "command" }, terrain: Terrain): boolean {
  const { part, concern, line } = subject;
  const { call } = part;
  const spellings = [
    spellingOf(part).join(" "),
    ...(rule.saved || call.runner ? [] : [call.words.join(" "), call.source]),
  ];
  if (!spellings.some((text) => text && fitsCommand(pattern, text))) return false;
  if (rule.saved && !(pattern.includes("*") ? concern?.level === "routine" : standsAlone(part, terrain))) return false;
  // Allowing `npm test` must not let the project's code, which the agent writes, out of the sandbox.
  return !line.leaves || rule.kind === "unsandboxed" || Boolean(part.familiar && (part.outside || !rule.saved));
}

/** A rule that names the whole line stands for everything that the line does. */
function namesLine({ kind, pattern, decision, saved }: Rule, line: Line): boolean {
  if (kind === "exact") return pattern!.endsWith(`#${digestOf(line)}`);
  if (kind !== "command" && !(kind === "unsandboxed" && line.leaves)) return false;
  if (pattern === undefined) return true;
  const text = line.command.trim();
  if (decision !== "allow") return fitsCommand(pattern, text);
  return !saved && pattern === text && (kind === "unsandboxed" || !line.leaves);
}

export function activate(rule: Rule, terrain: Terrain): ActiveRule {
  const { kind, name, pattern } = rule;
  const allows = rule.decision === "allow";
  const matchesPath = once(() => pathMatcher(rule, terrain));
  // Only a rule that spells something out opens a secret, or lets a file beyond the workspace change.
  const specific = /[^*./~]/.test(pattern ?? "") && !(rule.saved && pattern!.endsWith("/**"));

  function applies(subject: Subject): boolean {
    if (subject.line && (allows || subject.kind === "line") && namesLine(rule, subject.line)) return true;
    switch (kind) {
      case "command":
      case "unsandboxed": {
        if (subject.kind !== "command" || !pattern) return false;
        if (allows) return allowsCommand(rule, pattern, subject, terrain);
        const { call, canonical } = subject.part;
        const spellings = [canonical.join(" "), call.words.join(" "), call.source];
        return (
          (kind === "command" || subject.line.leaves) && spellings.some((text) => text && fitsCommand(pattern, text))
        );
      }
      case "read":
      case "write":
        if (!("path" in subject)) return false;
        // What may not be read may not be edited either, as an edit shows the file.
        if (subject.kind !== kind && !(kind === "read" && !allows && pattern)) return false;
        if (allows) return (specific || subject.concern?.level !== "grave") && matchesPath()(subject.path);
        // A bare `Read` or `Edit` takes the file tools away, and leaves commands alone.
        return pattern ? matchesPath()(subject.path) : !subject.line;
      case "network": {
        if (subject.kind !== "network") return false;
        const [, host = "", port] = /^domain:(.*?)(?::(\d+))?$/i.exec(pattern!)!;
        return fits(plainHost(host), subject.host) && (!port || Number(port) === subject.port);
      }
      case "family":
        return subject.family === pattern;
      case "external":
        return subject.kind === "external" && (fits(name, subject.name) || subject.name.startsWith(`${name}__`));
      case "tool":
        if (allows && (subject.line || subject.concern?.level === "grave")) return false;
        return Boolean(
          subject.tool && fits(name, subject.tool.name) && (!pattern || fitsCommand(pattern, subject.tool.target)),
        );
      case "exact":
        return false;
    }
  }
  return { ...rule, applies };
}
