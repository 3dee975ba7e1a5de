// The task file: one JSON object a line. All of it is checked before anything runs.
import { readFileSync, statSync } from "node:fs";
import { getEncoding } from "encoding-sniffer";
import { attempt } from "../base/attempt.ts";
import { ifExists, messageOf, UsageError } from "../base/errors.ts";
import { locate } from "../base/files.ts";
import { digest } from "../base/ids.ts";
import * as T from "../base/json-schema.ts";
import { parseJson } from "../base/json.ts";
import { Closed } from "../base/schema.ts";
import { count } from "../base/text.ts";
import { problemsWith } from "../base/validate.ts";
import type { Places } from "../plugin/services.ts";

const MOST_TASKS = 100_000;
const MOST_MEGABYTES = 256;
const MOST_PROBLEMS = 20;

const text = T.String({ pattern: "^[^\\0]*$", title: "text in quotes, without \\u0000" });
const word = (title: string) => T.Optional(T.String({ pattern: "^[^-+\\0][^\\0\\n]*$", title }));
const Line = Closed(
  {
    id: text,
    prompt: text,
    workspace: T.Optional(text),
    repo: word("a git URL"),
    commit: word("a commit, branch or tag, in quotes"),
    verify: T.Optional(text),
    model: T.Optional(text),
  },
  { title: 'an object such as {"id": "a", "prompt": "Do this"}' },
);

/** `key` stands for the id and its place, and `wording` for the rest. `workspace` is absolute, unless there is a `repo`. */
export type Task = T.Static<typeof Line> & { line: number; key: string; wording: string };
export type Problem = [line: number, message: string];

export const keyOf = (value: unknown): string => digest(JSON.stringify(value)).slice(0, 16);

/** A name that is safe in a branch and in a path. One that had to change gets a hash, so that two stay apart. */
export function slug(name: string): string {
  const safe = name
    .replace(/[^\w.-]+|\.{2,}/g, "-")
    .slice(0, 60)
    .replace(/^[.-]+|(\.lock|[.-])+$/g, "");
  return safe === name ? name : [safe, keyOf(name).slice(0, 8)].filter(Boolean).join("-");
}

export function refuse(file: string, problems: Problem[]): void {
  if (problems.length === 0) return;
  const lines = problems
    .sort(([a], [b]) => a - b)
    .slice(0, MOST_PROBLEMS)
    .map(([line, message]) => `${file}:${line}: ${message}`);
  if (problems.length > MOST_PROBLEMS) lines.push(`and ${problems.length - MOST_PROBLEMS} more.`);
  throw new UsageError(`${file} has ${count(problems.length, "problem")}, so nothing was run.\n${lines.join("\n")}`);
}

function readText(file: string): string {
  if ((ifExists(() => statSync(file).size) ?? 0) > MOST_MEGABYTES * 2 ** 20)
    throw new UsageError(`${file} is over ${MOST_MEGABYTES} MB. Split it.`);
  const bytes = ifExists(() => readFileSync(file));
  if (!bytes) throw new UsageError(`There is no task file ${file}.`);
  // A byte order mark decides, as for the UTF-16 that PowerShell writes.
  const encoding = getEncoding(bytes, { transportLayerEncodingLabel: "utf-8" });
  const decoded = attempt(() => new TextDecoder(encoding, { fatal: true }).decode(bytes));
  if (decoded === undefined || decoded.includes("\0"))
    throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return decoded;
}

/** Exports from tables write null or "" for an empty cell, and a number for an id. */
function tidy(value: unknown): unknown {
  if (value?.constructor !== Object) return value;
  const filled = Object.entries(value).filter(([, each]) => each !== null && String(each).trim() !== "");
  return Object.fromEntries(
    filled.map(([key, each]) => [key, key === "id" && Number.isSafeInteger(each) ? String(each) : each]),
  );
}

/** `places.workspace` is where a task works that names no other place, and `from` is where relative paths start. */
export function readTasks(file: string, places: Places, from: string): Task[] {
  const whole = readText(file).trimEnd();
  if (/^\s*(\[|\{\s*\n)/.test(whole) && parseJson(whole))
    throw new UsageError(
      `${file} is one JSON document, and a task file has one task a line. Convert it: jq -c '[.] | flatten | .[]' ${file}`,
    );
  const tasks = new Map<string, Task>();
  const problems: Problem[] = [];
  const pathOf = (path: string) => locate(path, { ...places, workspace: from });

  function take(source: string, line: number): string[] {
    const given = tidy(JSON.parse(source)) as T.Static<typeof Line>;
    const faults = problemsWith(Line, given).map(({ message }) => message);
    if (faults.length > 0) return faults;
    const { id, prompt, commit, verify, model } = given;
    if (tasks.has(id)) return [`The id ${JSON.stringify(id)} is on line ${tasks.get(id)!.line} too.`];
    if (given.repo && given.workspace) return ["Give workspace or repo, not both."];
    if (given.repo && /^(https?:\/\/[^/]*|\w+:\/\/[^/:]*:[^/]*)@/.test(given.repo))
      return ["repo holds a login, which would be stored. Leave it to git's credential helper or to SSH."];
    // To git, a name with no colon before its first slash is a path.
    const repo = given.repo && (/^[^/]+:/.test(given.repo) ? given.repo : pathOf(given.repo));
    const workspace = repo ? undefined : pathOf(given.workspace ?? places.workspace);
    const task = { id, prompt, workspace, repo, commit, verify, model };
    tasks.set(id, { ...task, line, key: keyOf([id, workspace, repo]), wording: keyOf(task) });
    return [];
  }

  for (const [index, source] of whole.split(/\r\n?|\n/).entries()) {
    if (/^\s*($|#|\/\/)/.test(source)) continue;
    if (tasks.size + problems.length >= MOST_TASKS)
      throw new UsageError(`${file} has over ${MOST_TASKS} tasks. Split it.`);
    try {
      for (const fault of take(source.trim(), index + 1)) problems.push([index + 1, fault]);
    } catch (error) {
      problems.push([
        index + 1,
        error instanceof SyntaxError
          ? `This is not one JSON object: ${error.message.replace(/ \(line.*/, "")}.`
          : messageOf(error),
      ]);
    }
  }
  refuse(file, problems);
  if (tasks.size === 0)
    throw new UsageError(`${file} has no tasks. Write one a line, as {"id": "a", "prompt": "Do this"}.`);
  return [...tasks.values()];
}
