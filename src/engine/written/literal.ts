// JSON as small models write it: with Python's quotes and constants, bare keys, raw line breaks and trailing commas.
// What has more than one reading, such as an unknown escape or a missing bracket, is refused.

export interface Cursor {
  text: string;
  at: number;
}

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'/sy;
const CONSTANT = /(?:true|false|null|True|False|None|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)\b/y;
const SPACE = /\s*/y;

/** Moves past space, and past the sticky pattern if that comes next. */
export function take(cursor: Cursor, pattern: RegExp): RegExpExecArray | undefined {
  SPACE.lastIndex = cursor.at;
  pattern.lastIndex = cursor.at += SPACE.exec(cursor.text)![0].length;
  const found = pattern.exec(cursor.text) ?? undefined;
  if (found) cursor.at = pattern.lastIndex;
  return found;
}

export function need(cursor: Cursor, pattern: RegExp): RegExpExecArray {
  const found = take(cursor, pattern);
  if (!found) throw new SyntaxError(`Expected ${pattern.source} at ${cursor.at}`);
  return found;
}

export function readLiteral(cursor: Cursor): unknown {
  if (take(cursor, /\{/y)) return readPairs(cursor, /:/y, /\}/y);
  if (take(cursor, /\[/y)) return readList(cursor, /\]/y, readLiteral);
  const constant = take(cursor, CONSTANT)?.[0];
  return constant ? JSON.parse(constant.replace("None", "null").toLowerCase()) : readString(cursor);
}

export function readList<Item>(cursor: Cursor, close: RegExp, readItem: (cursor: Cursor) => Item): Item[] {
  const items: Item[] = [];
  while (!take(cursor, close)) {
    items.push(readItem(cursor));
    if (take(cursor, /,/y)) continue;
    need(cursor, close);
    break;
  }
  return items;
}

export function readPairs(cursor: Cursor, between: RegExp, close: RegExp): object {
  const pairs = readList(cursor, close, () => {
    const key = take(cursor, /\w+/y)?.[0] ?? readString(cursor);
    need(cursor, between);
    return [key, readLiteral(cursor)] as const;
  });
  return Object.fromEntries(pairs);
}

function readString(cursor: Cursor): string {
  const inside = need(cursor, STRING)[0].slice(1, -1);
  const escaped = inside.replace(/\\.|["\n\r\t]/gs, (piece) =>
    piece === "\\'" ? "'" : piece.length === 2 ? piece : JSON.stringify(piece).slice(1, -1),
  );
  return JSON.parse(`"${escaped}"`) as string;
}

/** The one value that the whole text is. Throws where it is not one. */
export function parseLiteral(text: string): unknown {
  const cursor = { text, at: 0 };
  const value = readLiteral(cursor);
  need(cursor, /$/y);
  return value;
}
