// The text of AGENT.md: reading its front matter with lines, and changing it so that the rest stays as written.
import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { UserError } from "../../base/errors.ts";
import { splitSource } from "../../config/agents.ts";
import { isTable, type Table } from "../../config/layers.ts";

const LONGEST_HEADER = 64_000;

/** What is wrong at one line of a file. */
export class LineError extends UserError {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

export interface Source {
  keys: Table;
  role: string;
}

function parse(source: string) {
  const { opening, header, body } = splitSource(source);
  const lineAt = (offset: number) => `${opening ?? ""}${header.slice(0, offset)}`.split("\n").length;
  if (!opening && /^\s*---[ \t]*\n/.test(body))
    throw new LineError(1, "The front matter never ends. Add a line of --- after the last key.");
  if (header.length > LONGEST_HEADER)
    throw new LineError(1, "The front matter is over 64,000 characters. Move long text below it.");
  const document: Document = parseDocument(header, { prettyErrors: false, logLevel: "error" });
  const [fault] = document.errors;
  if (fault)
    throw new LineError(
      lineAt(fault.pos[0]),
      `This is not valid YAML: ${fault.message}. Text with : or * in it needs quotes.`,
    );
  return { opening, header, body, document, lineAt };
}

export function readSource(source: string): Source {
  const { document, body, lineAt } = parse(source);
  let keys: unknown;
  try {
    keys = JSON.parse(JSON.stringify(document.toJS() ?? {}));
  } catch {
    throw new LineError(lineAt(0), 'A value begins with *, which YAML takes for an alias. Put it in quotes: "*".');
  }
  if (!isTable(keys))
    throw new LineError(lineAt(0), "The front matter must be keys and values, such as `name: Scribe`.");
  return { keys, role: body.trim() };
}

/** Gives the line of a key or item, or of the nearest one around it. */
export function linesIn(source: string): (path: string[]) => number {
  const { document, lineAt } = parse(source);
  return function lineOf(path): number {
    if (path.length === 0) return 1;
    const [parent, last] = [document.getIn(path.slice(0, -1), true), path.at(-1)!];
    const node = isMap(parent)
      ? parent.items.find(({ key }) => String(key) === last)?.key
      : isSeq(parent) && parent.items[Number(last)];
    return isNode(node) && node.range ? lineAt(node.range[0]) : lineOf(path.slice(0, -1));
  };
}

/** A node for `value` that keeps as much of `node` as it can, since comments hang on nodes. */
function reconcile(document: Document, node: unknown, value: unknown): unknown {
  const holds = (each: unknown, wanted: unknown) => isNode(each) && isDeepStrictEqual(each.toJS(document), wanted);
  if (holds(node, value)) return node;
  if (isMap(node) && isTable(value)) {
    node.items = node.items.filter(({ key }) => value[String(key)] !== undefined);
    for (const [key, each] of Object.entries(value))
      if (each !== undefined) node.set(key, reconcile(document, node.get(key, true), each));
    return node;
  }
  if (isSeq(node) && Array.isArray(value)) {
    const spare = new Set(node.items);
    const take = (item: unknown) => (spare.delete(item) ? item : undefined);
    const same = value.map((each) => take([...spare].find((item) => holds(item, each))));
    node.items = value.map((each, index) => same[index] ?? reconcile(document, take(node.items[index]), each));
    return node;
  }
  if (isScalar(node) && typeof node.value === typeof value) return Object.assign(node, { value, source: undefined });
  const { comment, commentBefore } = isNode(node) ? node : ({} as Table);
  return Object.assign(document.createNode(value), { comment, commentBefore });
}

/** Sets keys, of which null removes one, and the role. */
export function editSource(source: string, changes: Table = {}, role?: string): string {
  const { opening, header, body, document } = parse(source);
  const { keys } = readSource(source);
  const wanted = Object.fromEntries(Object.entries({ ...keys, ...changes }).filter(([, value]) => value !== null));
  let front = header;
  if (!isDeepStrictEqual(keys, wanted)) {
    document.contents = reconcile(document, document.contents, wanted) as Document["contents"];
    front = document.toString({ lineWidth: 0, flowCollectionPadding: false }).replace(/^\{\}\n/m, "");
  }
  const rest = role === undefined ? body : `\n${role.replace(/\r\n?/g, "\n").trim()}\n`;
  const text = `${opening ?? "---\n"}${front}---\n${rest}`;
  return source.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}
