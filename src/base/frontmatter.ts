// The header of a Markdown file, as people publish it. Strict YAML refuses many of those (a colon in a description,
// `[a] [b]`) and is slow to load, so this reads the part of YAML that headers use, and takes the rest as text.
import { UserError } from "./errors.ts";
import { parseJson } from "./json.ts";

/** Text or a list. A nested table stays text. */
export type Field = string | string[];

export interface Frontmatter {
  /** By key, in lower case. */
  fields: Record<string, Field | undefined>;
  body: string;
}

const LONGEST_HEADER = 32_000;
const OPENING = /^---[ \t]*\n/;
const ENTRY = /^["']?(\w[\w.-]*)["']?[ \t]*:(.*(?:\n(?!["']?\w[\w.-]*["']?[ \t]*:).*)*)/gm;
const QUOTED = /^(?:"((?:[^"\\]|\\[^])*)"|'((?:[^']|'')*)')(?:\s+#[^]*)?$/;
const BRACKETED = /^\[((?:"[^"]*"|'[^']*'|[^[\]"'])*)\](?:\s+#[^]*)?$/;
/** Commas inside quotes and brackets, as in `Bash(a, b)` and `*.{ts,js}`, separate nothing. */
const ITEM = /(?:"[^"]*"|'[^']*'|\([^()]*\)|\{[^{}]*\}|[^,])+/g;

/** Throws a UserError for a header that never ends, since its keys cannot be told from the body. */
export function parseFrontmatter(source: string): Frontmatter {
  // U+FEFF counts as white space.
  const text = (source.includes("\r") ? source.replace(/\r\n?/g, "\n") : source).trimStart();
  const fields: Frontmatter["fields"] = Object.create(null) as Frontmatter["fields"];
  const start = OPENING.exec(text)?.[0].length;
  if (!start) return { fields, body: text.trimEnd() };
  const rest = text.slice(start);
  const closing = /^(---|\.\.\.)[ \t]*$/m.exec(rest);
  const entries = [...rest.slice(0, closing?.index).matchAll(ENTRY)];
  // Without keys, the dashes were a horizontal rule.
  if (entries.length === 0 && /^[^#\s]/m.test(rest.slice(0, closing?.index))) return { fields, body: text.trimEnd() };
  if (!closing) throw new UserError("Its header never ends. Add a line of --- after the last key.");
  if (closing.index > LONGEST_HEADER) throw new UserError("Its header is over 32,000 characters. Shorten it.");
  for (const [, key, value] of entries) fields[key!.toLowerCase()] = valueOf(value!);
  return { fields, body: rest.slice(closing.index + 3).trim() };
}

function valueOf(raw: string): Field {
  const value = raw.replace(/^[ \t]+#(?!\S*\d).*|\n#.*/g, "").trim();
  const block = /^([|>])[\d+-]{0,2}(?:[ \t]+#.*|[ \t]*)(?:\n+( *)|$)/.exec(value);
  if (block) {
    const lines = value.slice(block[0].length).replaceAll(`\n${block[2]}`, "\n");
    return block[1] === "|" ? lines : fold(lines);
  }
  const listed = value.replace(/^[ \t]*#.*\n?/gm, "").trim();
  if (/^-\s/.test(listed) && !/^[ \t]*-/.test(raw)) return listed.split(/^[ \t]*-\s/m).flatMap(itemOf);
  const bracketed = BRACKETED.exec(listed);
  return bracketed ? listOf(bracketed[1]!.replace(/\s#.*\n/g, "")) : scalarOf(value);
}

const fold = (text: string) =>
  text.includes("\n") ? text.replace(/^[ \t]+/gm, "").replace(/\n(\n*)/g, (_, more: string) => more || " ") : text;

function scalarOf(value: string): string {
  const [, double, single] = QUOTED.exec(value) ?? [];
  if (single !== undefined) return fold(single).replaceAll("''", "'");
  // `#12` is more often an issue's number than a comment.
  if (double === undefined) return fold(value.replace(/[ \t]#(?!\S*\d).*/g, "").trim());
  return fold(double.replace(/(\\\\)|\\\n\s*/g, "$1")).replace(/\\(u[\da-f]{4}|.)/gi, (escape, character: string) =>
    character === " " ? character : ((parseJson(`"${escape}"`) as string | undefined) ?? escape),
  );
}

const itemOf = (item: string) => scalarOf(item.trim()) || [];

/** A field as text. `[file]` was a hint, and not meant as a list. */
export const textIn = (field: Field | undefined): string =>
  Array.isArray(field) ? `[${field.join(", ")}]` : (field ?? "");

/** A field as a list, which may have been written `a, b`. */
export const listOf = (field: Field | undefined): string[] =>
  Array.isArray(field) ? field : (field?.match(ITEM) ?? []).flatMap(itemOf);

/** A field as true or false, or `undefined` where it is missing. Throws a UserError for any other word. */
export function flagIn({ fields }: Pick<Frontmatter, "fields">, key: string): boolean | undefined {
  const word = textIn(fields[key]);
  if (!word) return undefined;
  if (!/^(true|yes|on|1|false|no|off|0)$/i.test(word)) throw new UserError(`${key} must be true or false.`);
  return /^(true|yes|on|1)$/i.test(word);
}
