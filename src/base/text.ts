/** At most `limit` characters from the start, never half of one. */
export function head(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(0, isLowSurrogate(text, limit) ? limit - 1 : limit);
}

/** At most `limit` characters from the end, never half of one. */
export function tail(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const start = text.length - limit;
  return text.slice(isLowSurrogate(text, start) ? start + 1 : start);
}

const isLowSurrogate = (text: string, index: number) => (text.charCodeAt(index) & 0xfc00) === 0xdc00;

/** The text on one line, with an ellipsis where it is longer than `limit`. */
export function oneLine(text: string, limit = 120): string {
  const flat = head(text.trim(), limit * 8).replace(/\s+/g, " ");
  return flat.length > limit ? `${head(flat, limit - 1)}…` : flat;
}

/** A program's last words on one line. Some give the cause before their stack trace, and some after it. */
export function bothEnds(text: string, limit: number): string {
  const flat = inert(text).trim().replace(/\s+/g, " ");
  return flat.length > limit ? `${head(flat, limit >> 1)} … ${tail(flat, limit >> 1)}` : flat;
}

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

/** At most `most` items, and then how many more there are. */
export const firstFew = (items: string[], most: number): string[] =>
  items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;

/** Drops escape sequences and control characters, so that text from a model or a tool cannot drive the terminal. */
export const inert = (text: string): string =>
  text.replace(/\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "");

/** One word of a POSIX shell command. */
export const shellQuote = (word: string): string =>
  /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;

/** A run of backticks that is longer than any in the text. */
export const fenceFor = (text: string, least = 3): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), least));

/** A Markdown code block that the text cannot end. */
export const fenced = (text: string, language = ""): string =>
  `${fenceFor(text)}${language}\n${text.trimEnd()}\n${fenceFor(text)}`;

/** The source of a regular expression that matches just this text. */
export const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
