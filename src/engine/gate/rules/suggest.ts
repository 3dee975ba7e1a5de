// The rules that an "always" would save, and those that a flag could give.
import { dirname } from "node:path";
import { isWithin } from "../../../base/files.ts";
import type { Terrain } from "../paths.ts";
import type { Part } from "../programs/index.ts";
import { isKnown } from "../shell/invocation.ts";
import { digestOf, type Line, type Subject } from "../subjects.ts";
import { spellingOf, standsAlone } from "./match.ts";
import { patternFor } from "./paths.ts";

export type Purpose = "allow" | "deny" | "flag";

const LONGEST_RULE = 80;
const PLAIN_WORD = /^[\w%+:,./^~-]{1,80}$/;
const MAY_BE_SECRET = /pass|token|secret|key|auth|login|credential|^-[apu]|(?=[\w-]*\d)[\w-]{12,}|[\w-]{24,}|\d{8,}/i;

export function ruleFor(
  subject: Subject,
  purpose: Purpose,
  terrain: Terrain,
  mask: (text: string) => string,
): string | undefined {
  /** How many of the first words may stand in a rule. */
  const showable = (words: string[]) =>
    Math.min(
      words.length,
      words.findIndex((word) => !PLAIN_WORD.test(word) || MAY_BE_SECRET.test(word) || mask(word) !== word) >>> 0,
    );
  const exactly = (line: Line, words: string[]) =>
    `Exact(${[...words.slice(0, Math.min(2, showable(words))), `#${digestOf(line)}`].join(" ")})`;

  function commandRule(part: Part, line: Line): string {
    const words = spellingOf(part);
    const leaves = line.leaves && purpose !== "deny" && !(part.familiar && (part.outside || purpose === "flag"));
    const rule = (pattern: string) => `${leaves ? "Unsandboxed" : "Bash"}(${pattern})`;
    const shown = showable(words);
    const prefix = (length: number) => rule(`${words.slice(0, length).join(" ")}:*`);
    if (shown === 0) return exactly(line, words);
    if (subject.concern?.level === "routine" && part.stem && part.stem <= shown) return prefix(part.stem);
    const whole = shown === words.length && words.join(" ").length <= LONGEST_RULE;
    if (whole && (purpose === "flag" || standsAlone(part, terrain))) return rule(words.join(" "));
    return purpose === "flag" ? prefix(Math.min(shown, 3)) : exactly(line, words);
  }

  if (subject.family && purpose !== "deny") return `Family(${subject.family})`;
  switch (subject.kind) {
    case "command":
      return commandRule(subject.part, subject.line);
    case "read":
    case "write": {
      const { path, line, concern } = subject;
      const isRoutine = concern?.level === "routine";
      if (line && (!isKnown(path) || (!isRoutine && purpose !== "flag")))
        return exactly(line, line.parts[0]!.call.words);
      const folder = dirname(path);
      const { workspace, userHome } = terrain.places;
      const widens = isRoutine && purpose !== "deny" && !isWithin(userHome, folder) && !isWithin(workspace, folder);
      const pattern = widens ? `${patternFor(folder, terrain)}/**` : patternFor(path, terrain);
      return `${subject.kind === "read" ? "Read" : "Edit"}(${pattern})`;
    }
    case "network": {
      const { host, port } = subject;
      const anyPort = port === undefined || (host !== "localhost" && (port === 80 || port === 443));
      return /^[\w.-]+$|^\[[\da-f:.]+\]$/.test(host)
        ? `WebFetch(domain:${host}${anyPort ? "" : `:${port}`})`
        : undefined;
    }
    case "external":
      return /^(mcp|lamp)__[\w.-]+$/.test(subject.name) ? subject.name : undefined;
    default:
      return undefined;
  }
}
