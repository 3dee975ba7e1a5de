// From a skill and its arguments to what the model reads.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../../base/errors.ts";
import { absolute } from "../../base/files.ts";
import { listOf } from "../../base/frontmatter.ts";
import { didYouMean } from "../../base/nearest.ts";
import { shellQuote } from "../../base/text.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import { textOf, toParts } from "../../protocol/parts.ts";
import { builtInBody } from "./bodies.ts";
import { readSkill } from "./find.ts";
import type { Skill } from "./shelves.ts";

const MOST_MATCHES = 20;
const MOST_CALLS = 20;
/** `$5.00` and `$100` are money. */
const PLACEHOLDER = /\$(?:\{(\w+)\}|(ARGUMENTS(?:\[\d+\])?(?!\w)|\d(?!\w|[.,]\d)|[a-zA-Z_]\w*|@))/g;
/** A fenced block, which is a command if it opens with `!`; a command in a line; other code; or a mention of a file. */
const PIECE =
  /^[ \t]*(`{3,}|~{3,})(!?)([^]*?)(?:^[ \t]*\1|$(?![^]))|(?<=^|\s)!`([^`\n]+)`|(`{1,2}).*?\5|(?<=^|\s)@([^\s`]*[^\s`.,;:!?)])/gm;
const QUOTED = /'[^']*'|"(?:[^"\\]|\\[^])*"|(?:[^'"\\]|\\[^])+/g;

/** What each placeholder stands for. Claude Code counted from `$1` and now counts from `$0`, so the text shows which is meant. */
function valuesFor(body: string, names: string[], argument: string): Map<string, string[]> {
  const words = [...argument.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)].map(([bare, a, b]) => a ?? b ?? bare);
  const first = /\$0(?!\w|[.,]\d)|\$ARGUMENTS\[/.test(body) ? 0 : 1;
  const values = new Map([["ARGUMENTS", words]]);
  words.forEach((word, index) => values.set(`${index + first}`, [word]).set(`ARGUMENTS[${index}]`, [word]));
  names.forEach((name, index) => values.set(name, words.slice(index, index + 1)));
  return values;
}

export async function expand(api: PluginApi, skill: Skill, argument: string, turn: Turn): Promise<string> {
  const { fields, body } = skill.path ? readSkill(skill) : { fields: { arguments: [] }, body: builtInBody(skill.name) };
  const values = valuesFor(body, listOf(fields.arguments).join(" ").match(/\w+/g) ?? [], argument);
  const constants = new Map([
    ["CLAUDE_SKILL_DIR", skill.folder ?? dirname(skill.path)],
    ["CLAUDE_PLUGIN_ROOT", skill.plugin?.root],
    ["CLAUDE_PROJECT_DIR", api.places.workspace],
    ["CLAUDE_SESSION_ID", api.session.id],
  ]);
  let takesArguments = false;

  /** One pass, so that what is put in is never read as a placeholder. */
  const fill = (text: string, write = (whole: string, _words: string[]) => whole) =>
    text.replace(PLACEHOLDER, (placeholder, braced?: string, bare?: string) => {
      // `$@` is pi's word for all arguments, and elsewhere the shell's.
      const key = bare === "@" && /\/\.pi\/(agent\/)?prompts\//.test(skill.path) ? "ARGUMENTS" : (braced ?? bare)!;
      const constant = constants.get(key);
      const words = constant ? [constant] : values.get(key);
      takesArguments ||= key === "ARGUMENTS";
      return words ? write(key === "ARGUMENTS" ? argument : words.join(" "), words) : placeholder;
    });
  /** In a command, an argument stays text whatever it holds. `'{print $1}'` is awk's. */
  const fillCommand = (command: string) =>
    command.replace(QUOTED, (part) => {
      const quote = /^['"]?/.exec(part)![0];
      if (quote === "'" && /\{[^}]*\$\d/.test(part)) return part;
      return fill(part, (whole, words) =>
        quote ? quote + shellQuote(whole) + quote : words.map(shellQuote).join(" "),
      );
    });

  // Pieces are found in the file's own text, so neither an argument nor a command's output can add a command.
  const results: string[] = [];
  const held: string[] = [];
  const call = async (heading: string, tool: string, args: object) => {
    if (results.length >= MOST_CALLS)
      return void results.push(`${heading}\nNot run: a skill gets ${MOST_CALLS} calls.`);
    results.push(`${heading}\n${textOf(toParts((await api.callTool(tool, args, turn)).content))}`);
  };
  for (const [, , bang, block, inline, , mention] of body.matchAll(PIECE)) {
    const script = bang ? block!.trim() : inline;
    const path = mention && fill(mention);
    if (script && skill.scope === "project" && !api.trusted) held.push(fillCommand(script));
    else if (script) await call(`The output of !\`${fill(script)}\`:`, "bash", { command: fillCommand(script) });
    else if (path && /[^./]/.test(path) && existsSync(absolute(path, api.places)))
      await call(`The result of reading @${path}:`, "read", { file_path: path });
  }
  if (held.length > 0) {
    api.note(`The commands in ${skill.name} were not run: this folder is not trusted. /trust changes that.`);
    results.push(`Not run, since this folder is not trusted. Run those that the task needs:\n${held.join("\n")}`);
  }

  const text = fill(body);
  return [
    `Follow the skill ${skill.name}.${skill.folder ? ` Its own files are in ${skill.folder}.` : ""}`,
    text,
    ...(argument && !takesArguments ? [`Arguments: ${argument}`] : []),
    ...results,
  ].join("\n\n");
}

/** The answer to a name that is no skill's: those that mention it. */
export function search(skills: Skill[], word: string): string {
  const fitting = skills.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(word.toLowerCase()),
  );
  const missing = `There is no skill ${word} for you to load.`;
  if (fitting.length === 0) throw new UserError(missing + didYouMean(word, skills));
  const lines = fitting.slice(0, MOST_MATCHES).map(({ name, description }) => `\n- ${name}: ${description}`);
  return `${missing} ${fitting.length} mention it:${lines.join("")}`;
}
