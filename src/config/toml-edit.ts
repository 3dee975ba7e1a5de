// Finds and changes one key in the text of a TOML file. Every other byte stays as it was.
import { type AST, getStaticTOMLValue, type ParseError, parseTOML } from "toml-eslint-parser";
import { randomId } from "../base/ids.ts";
import { isTable, keyName } from "./layers.ts";

type Statement = AST.TOMLKeyValue | AST.TOMLTable;

interface Found {
  path: string[];
  node: Statement;
}

const statementsOf = (text: string) => parseTOML(text, { tomlVersion: "1.1" }).body[0].body;

function* walk(nodes: Statement[], parent: string[] = []): Generator<Found> {
  for (const node of nodes) {
    const path = [...parent, ...getStaticTOMLValue(node.key)];
    yield { path, node };
    if (node.type === "TOMLTable") yield* walk(node.body, path);
    else if (node.value.type === "TOMLInlineTable") yield* walk(node.value.body, path);
  }
}

const startsWith = (path: string[], start: string[]) => start.every((key, index) => path[index] === key);
const splice = (text: string, from: number, to: number, put = "") => text.slice(0, from) + put + text.slice(to);
const lineStart = (text: string, at: number) => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);
const nextLine = (text: string, at: number) => text.indexOf("\n", at) + 1 || text.length;

/** The line that sets `path`, or else the nearest thing that holds it. */
export function lineOf(text: string, path: string[]): number {
  const all = [...walk(statementsOf(text))];
  const found = all.find((each) => startsWith(each.path, path)) ?? all.findLast((each) => startsWith(path, each.path));
  return found?.node.loc.start.line ?? 1;
}

/** A value as TOML, on one line. */
export function tomlValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  if (!isTable(value)) return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const pairs = Object.entries(value).map(([key, each]) => `${keyName([key])} = ${tomlValue(each)}`);
  return `{ ${pairs.join(", ")} }`;
}

function without(text: string, node: Statement): string {
  const [from, to] = node.range;
  if (node.parent.type !== "TOMLInlineTable") return splice(text, lineStart(text, from), nextLine(text, to));
  const { body, range } = node.parent;
  const index = body.findIndex((each) => each === node);
  if (body.length === 1) return splice(text, ...range, "{}");
  return index === 0 ? splice(text, from, body[1]!.range[0]) : splice(text, body[index - 1]!.range[1], to);
}

function remove(text: string, path: string[]): string {
  const found = [...walk(statementsOf(text))].findLast((each) => startsWith(each.path, path));
  return found ? remove(without(text, found.node), path) : text;
}

function insert(text: string, path: string[], value: string): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const ended = text === "" || text.endsWith("\n") ? text : text + eol;
  const top = statementsOf(ended);
  const [holder] = [...walk(top)]
    .filter((each) => startsWith(path, each.path))
    .sort((a, b) => b.path.length - a.path.length);
  const rest = path.slice(holder?.path.length);
  const line = `${keyName(rest)} = ${value}`;

  if (holder?.node.type === "TOMLKeyValue") {
    const held = holder.node.value;
    const last = held.type === "TOMLInlineTable" ? held.body.at(-1)?.range[1] : undefined;
    return last ? splice(text, last, last, `, ${line}`) : splice(text, ...held.range, `{ ${line} }`);
  }
  const pairs = holder?.node.body ?? top.filter((node) => node.type === "TOMLKeyValue");
  // A table that dotted keys have begun cannot be given a header.
  if (rest.length > 1 && !pairs.some(({ key }) => getStaticTOMLValue(key)[0] === rest[0]))
    return [
      ended + (ended.trim() && eol) + `[${keyName(path.slice(0, -1))}]`,
      `${keyName(path.slice(-1))} = ${value}`,
      "",
    ].join(eol);
  const previous = pairs.at(-1) ?? holder?.node.key;
  if (previous || !top[0]) {
    const at = previous ? nextLine(ended, previous.range[1]) : ended.length;
    return splice(ended, at, at, line + eol);
  }
  // The first key of all goes above the first table, and above the comment on that.
  let at = lineStart(ended, top[0].range[0]);
  while (at > 0 && /^[ \t]*#/.test(ended.slice(lineStart(ended, at - 1), at))) at = lineStart(ended, at - 1);
  return splice(ended, at, at, line + eol + eol);
}

/** A list in place of one with comments in it. An item that stays keeps its own, and a line that is all comment always stays. */
function commentedList(text: string, list: AST.TOMLArray, items: unknown[]): string | undefined {
  const [from, to] = list.range;
  const comments = parseTOML(text, { tomlVersion: "1.1" }).comments.filter(
    ({ range }) => range[0] > from && range[1] < to,
  );
  if (comments.length === 0) return undefined;
  const written = ({ range }: AST.TOMLContentNode | AST.Comment) => text.slice(...range).trimEnd();
  const left = items.map(tomlValue);
  const slots: string[][] = left.map((item) => [`${item},`]);
  const taken = new Set<number>();
  const above: string[] = [];
  for (const element of list.elements) {
    while (comments[0] && comments[0].range[0] < element.range[1]) above.push(written(comments.shift()!));
    const beside = comments[0]?.loc.start.line === element.loc.end.line ? ` ${written(comments.shift()!)}` : "";
    const value = tomlValue(getStaticTOMLValue(element));
    const at = left.findIndex((item, index) => item === value && !taken.has(index));
    if (at < 0) continue;
    taken.add(at);
    slots[at] = [...above.splice(0), `${value},${beside}`];
  }
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  return `[${[...slots.flat(), ...above, ...comments.map(written)].map((line) => `${eol}  ${line}`).join("")}${eol}]`;
}

function edit(text: string, path: string[], value: unknown): string {
  if (value === undefined) return remove(text, path);
  const same = [...walk(statementsOf(text))].find((each) => keyName(each.path) === keyName(path))?.node;
  if (same?.type !== "TOMLKeyValue") return insert(remove(text, path), path, tomlValue(value));
  const list = same.value.type === "TOMLArray" && Array.isArray(value) && commentedList(text, same.value, value);
  return splice(text, ...same.value.range, list || tomlValue(value));
}

/**
 * Sets a key, or removes it for `undefined`. A value that does not parse, such as text without quotes, has a stand-in
 * meanwhile. Throws where the text is broken in another way.
 */
export function editToml(text: string, path: string[], value: unknown, triedLine = 0): string {
  try {
    statementsOf(text);
  } catch (error) {
    const { lineNumber } = error as ParseError;
    const lines = text.split("\n");
    const [, key, broken, end] = /^(\s*[\w.-]+\s*=[ \t]*)([^\r]*)(\r?)$/.exec(lines[lineNumber - 1] ?? "") ?? [];
    if (!key || lineNumber <= triedLine || /"""|'''/.test(broken!)) throw error;
    const standIn = `"${randomId()}${randomId()}"`;
    const mended = lines.with(lineNumber - 1, key + standIn + end).join("\n");
    return editToml(mended, path, value, lineNumber).replace(standIn, () => broken!);
  }
  const edited = edit(text, path, value);
  statementsOf(edited);
  return edited;
}
