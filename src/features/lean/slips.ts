// The tool or the argument that a model meant, where only one fits.
import { distance } from "fastest-levenshtein";
import type { Tool } from "../../plugin/tool.ts";
import { keysOf } from "./slim.ts";

/** What other harnesses, on which models were trained, call the same things. */
const TOOLS: Record<string, string[]> = {
  read: ["read_file", "view_file", "open_file", "cat", "list_dir", "list_directory", "ls"],
  write: ["write_file", "create_file", "write_to_file"],
  edit: ["edit_file", "str_replace", "replace", "search_replace"],
  bash: ["shell", "sh", "terminal", "run_command", "run_shell_command", "execute_command", "execute_bash"],
  grep: ["grep_search", "search_file_content", "rg"],
  find: ["glob", "find_files"],
  process: [],
  todo: ["todo_write"],
  web_fetch: ["fetch", "fetch_url"],
};
const ARGUMENTS: Record<string, string[]> = {
  file_path: ["path", "file", "filename", "absolute_path", "target_file"],
  content: ["contents", "text", "file_text"],
  old_string: ["old", "old_str", "old_text", "search"],
  new_string: ["new", "new_str", "new_text", "replace", "replacement"],
  command: ["cmd", "script"],
  cwd: ["workdir", "working_dir", "working_directory", "directory", "dir", "folder", "path"],
  pattern: ["query", "regex"],
  path: ["dir", "directory", "folder", "file_path"],
};

const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, "");
const letters = (word: string) => [...word].sort().join("");
const only = <Item>(items: Item[]) => (items.length === 1 ? items[0] : undefined);

/** Two letters swapped, or one dropped or added. A changed letter makes another word, as `get` does of `set`. */
const isSlip = (a: string, b: string) =>
  b.length > 3 && (a.length === b.length ? letters(a) === letters(b) && distance(a, b) <= 2 : distance(a, b) === 1);

/** The candidates for `written`, by the surest kind of likeness that finds any. */
function readings(written: string, names: string[], aliases: Record<string, string[]>): string[] {
  const word = plain(written);
  // Of other people's names, `delete_file` and `delete_files` may well differ. Only case is forgiven there.
  const isOurs = (name: string) => Object.hasOwn(aliases, name);
  const likenesses = [
    (name: string) => plain(name) === word,
    (name: string) => isOurs(name) && aliases[name]!.map(plain).includes(word),
    (name: string) => isOurs(name) && isSlip(word, plain(name)),
  ];
  return likenesses.map((isLike) => names.filter(isLike)).find((found) => found.length > 0) ?? [];
}

export function meantTool(written: string, tools: Tool[]): Tool | undefined {
  const bare = written.replace(/^(functions?|tools?|default_api)[.:]|<\|.*|\(\)$/gs, "");
  const name = only(readings(bare, [...new Set(tools.map((tool) => tool.name))], TOOLS));
  return tools.findLast((tool) => tool.name === name);
}

export function meantArguments(written: object, tool: Tool): object {
  const keys = keysOf(tool);
  const { additionalProperties } = tool.input as { additionalProperties?: unknown };
  if (keys.length === 0 || additionalProperties) return written;
  const entries = Object.entries(written);
  const [wrapper = "", inner] = only(entries) ?? [];
  if (/^(arguments|parameters|args|input)$/.test(wrapper) && !keys.includes(wrapper) && inner?.constructor === Object)
    return meantArguments(inner, tool);

  const meant = entries.map(([key]) =>
    keys.includes(key) ? key : (only(readings(key, keys, Object.hasOwn(TOOLS, tool.name) ? ARGUMENTS : {})) ?? key),
  );
  // Where two claim one name, neither is moved.
  const isAlone = (index: number) => meant.indexOf(meant[index]!) === meant.lastIndexOf(meant[index]!);
  return Object.fromEntries(entries.map(([key, value], index) => [isAlone(index) ? meant[index] : key, value]));
}
