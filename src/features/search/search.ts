import { head, tail } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ToolContext } from "../../plugin/tool.ts";
import { collect, Complaint, type Hit, MOST_BYTES, type Search } from "./collect.ts";
import type { FindArgs, GrepArgs } from "./index.ts";
import { scopeOf } from "./scope.ts";

export { scopeOf };

const DEFAULT_LIMIT = 200;
const LINE_CHARACTERS = 300;
/** ripgrep cuts lines well past what is shown, so that a secret which straddles our cut is still whole when it is masked. */
const RIPGREP_COLUMNS = 10_000;

const limitOf = ({ head_limit = 0 }: FindArgs) => (head_limit > 0 ? Math.min(head_limit, MOST_BYTES) : DEFAULT_LIMIT);

const answer = (lines: string[], ...notes: (string | undefined)[]) =>
  [...(lines.length > 0 ? lines : ["No matches."]), ...notes.filter(Boolean)].join("\n");

export async function find(api: PluginApi, args: FindArgs, context: ToolContext): Promise<string> {
  const scope = scopeOf(api, args.path, args.pattern);
  const { hits, note } = await collect(api, { scope, flags: ["--files"], limit: limitOf(args) }, context);
  return answer(
    hits.map(({ name }) => name),
    note,
  );
}

export async function grep(api: PluginApi, args: GrepArgs, context: ToolContext): Promise<string> {
  const { output_mode: mode = "content" } = args;
  const scope = scopeOf(api, args.path, args.glob);
  const search: Search = {
    // ripgrep would search files of either type, so the glob is left to `covers`.
    scope: args.type ? { ...scope, names: undefined } : scope,
    flags: flagsFor(args),
    limit: limitOf(args),
    describe: mode === "files_with_matches" ? undefined : (rest) => clipped(rest, api.secrets.mask),
  };
  const lines = (hits: Hit[]) =>
    hits.map(({ name, detail }, index) => {
      if (mode !== "content") return detail ? `${name}:${detail}` : name;
      // Each file is named once.
      return name === hits[index - 1]?.name ? detail : `${name}\n${detail}`;
    });
  try {
    const { hits, note } = await collect(api, search, context);
    return answer(lines(hits), note);
  } catch (error) {
    if (!(error instanceof Complaint) || !error.message.includes("regex parse error")) throw error;
    // Most bad patterns are code, such as `run(`, and trying that spares the model a step.
    const { hits, note } = await collect(api, { ...search, flags: [...search.flags, "--fixed-strings"] }, context);
    if (hits.length === 0) throw error;
    return answer(lines(hits), note, "[Not a valid regex, so it was taken literally.]");
  }
}

/** A line that matches comes as `number:column:text`, with the column in bytes. A long one is shown around its match. */
function clipped(record: string, mask: (text: string) => string): string {
  const [, number = "", column = "0", text = record] = /^(\d+:)(\d+):([^]*)/.exec(record) ?? [];
  const line = mask(text).replace(/\r$/, "");
  const at = mask(Buffer.from(text).toString("utf8", 0, Number(column))).length;
  const late = line.length > LINE_CHARACTERS && at > LINE_CHARACTERS / 2;
  if (late && Number(column) > RIPGREP_COLUMNS / 2) return `${number}[A match ${column} bytes into a very long line.]`;
  const rest = number + (late ? `…${tail(line, line.length - at + LINE_CHARACTERS / 3)}` : line);
  return rest.length > LINE_CHARACTERS ? `${head(rest, LINE_CHARACTERS)}…` : rest;
}

function flagsFor(args: GrepArgs): string[] {
  const around = (side: unknown) => Math.max(0, Math.trunc(Number(side ?? args.context ?? args["-C"])) || 0);
  const output = {
    files_with_matches: ["--files-with-matches"],
    count: ["--count"],
    content: [
      "--line-number",
      "--column",
      "--no-context-separator",
      `--before-context=${around(args["-B"])}`,
      `--after-context=${around(args["-A"])}`,
      `--max-columns=${RIPGREP_COLUMNS}`,
      "--max-columns-preview",
      // ripgrep holds all of a file's results in memory. One more than is shown tells that there are more.
      `--max-count=${limitOf(args) + 1}`,
    ],
  };
  return [
    ...output[args.output_mode ?? "content"],
    "--with-filename",
    // So that `$` matches before CRLF, unless that is what is sought.
    ...(/\\r|\r/.test(args.pattern) ? [] : ["--crlf"]),
    "--engine=auto",
    ...(args.ignore_case || args["-i"] === true ? ["--ignore-case"] : []),
    ...(args.multiline ? ["--multiline", "--multiline-dotall"] : []),
    ...(args.type ? [`--type=${String(args.type)}`] : []),
    `--regexp=${args.pattern}`,
  ];
}
