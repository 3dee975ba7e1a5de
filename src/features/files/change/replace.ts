// `edit`, on text.
import { UserError } from "../../../base/errors.ts";
import { asShown, countNewlines } from "../text.ts";
import { reindenter } from "./indent.ts";
import { exactSpans, looseSpans, type Span } from "./match.ts";
import { endingAt, rewrite } from "./rewrite.ts";
import { indentOf, unescaped } from "./slips.ts";

const LISTED_MATCHES = 10;
/** Each takes some hundred bytes of memory. */
const MOST_MATCHES = 1_000_000;

export interface Replaced {
  text: string;
  matches: number;
  /** Of the first match, from 1. */
  line: number;
  /** The match was not exact. */
  loose: boolean;
}

/** Undefined where nothing matches. Throws where too much does. `text` may be an excerpt, with `above` lines before it. */
export function replaceText(text: string, old: string, fresh: string, all = false, above = 0): Replaced | undefined {
  const lineIn = (within: string) => (span: Span) => above + countNewlines(within.slice(0, span.start)) + 1;
  // A carriage return is meant literally where it ends no line, or where line endings are all that is to change.
  if (old.includes("\r") && (/\r(?!\n)/.test(old) || asShown(old) === asShown(fresh)) && text.includes(old)) {
    const spans = allowed(exactSpans(text, old, !all), lineIn(text), all);
    const replaced = spliced(text, spans, () => fresh);
    return { text: replaced, matches: spans.length, line: lineIn(text)(spans[0]!), loose: false };
  }
  if (old.includes("\r\n")) return replaceText(text, asShown(old), asShown(fresh), all, above);

  const shown = asShown(text);
  const [said, wanted] = [old.split("\n"), fresh.split("\n")];
  const at = shown.indexOf(old);
  const loose = at < 0 || (!all && isUnderIndented(shown, at, said, wanted));
  const lines = loose ? shown.split("\n") : [];
  const lineOf = lineIn(shown);
  const spans = loose ? allowed(looseSpans(lines, said), lineOf) : allowed(exactSpans(shown, old, !all), lineOf, all);
  const [first] = spans;
  if (!first) {
    const replaced = replaceRespelled(text, old, fresh, above);
    return replaced && { ...replaced, loose: true };
  }

  const midLine = first.start > 0 && shown[first.start - 1] !== "\n";
  const reindent = loose
    ? reindenter(said, shown.slice(first.start, first.end).split("\n"), wanted, lines, midLine ? 1 : 0)
    : undefined;
  let ending = "";
  let lineEnd = -1;
  let last = { actual: "", ending, rewritten: "" };
  const replaced = spliced(text, inFile(text, spans), (actual, end) => {
    // Found once a line, since a minified file can have a million matches on one.
    if (end > lineEnd) {
      ending = endingAt(text, end);
      lineEnd = text.indexOf("\n", end) >>> 0;
    }
    if (actual !== last.actual || ending !== last.ending)
      last = { actual, ending, rewritten: rewrite({ actual, said, wanted, ending, reindent }) };
    return last.rewritten;
  });
  return { text: replaced, matches: spans.length, line: lineOf(first), loose };
}

/** For slips that change the length of the text, which a loose match cannot forgive. */
function replaceRespelled(text: string, old: string, fresh: string, above: number): Replaced | undefined {
  const retry = (said: string, wanted: string, within = text) => replaceText(within, said, wanted, false, above);
  if (!old.includes("\n") && /\\[nt"']/.test(old) && unescaped(old).length < old.length)
    return retry(unescaped(old), fresh.includes("\n") ? fresh : unescaped(fresh));
  if (old.includes("\n") && text.includes("\r") && !text.includes("\n"))
    return retry(old.replaceAll("\n", "\r"), fresh.replace(/\r?\n/g, "\r"));
  // An accent may be part of its letter, or follow it.
  const form = ["NFC", "NFD"].find(
    (each) => old.normalize(each) !== old && asShown(text).includes(old.normalize(each)),
  );
  if (form) return retry(old.normalize(form), fresh.normalize(form));
  if (text.endsWith("\n") || !old.endsWith("\n") || !old.trim()) return undefined;
  // The model cannot see that the last line has no newline.
  const replaced = retry(old, fresh, text + endingAt(text, text.length));
  return replaced && { ...replaced, text: replaced.text.replace(/\r?\n$/, "") };
}

/** One line with too little indentation still matches exactly, yet the lines added beside it would be out of line. */
function isUnderIndented(text: string, at: number, said: string[], wanted: string[]): boolean {
  const indent = indentOf(said[0]!);
  const skipped = text.slice(text.lastIndexOf("\n", at) + 1, at);
  return (
    /^\s+\S/.test(said[0]!) &&
    said.filter((line) => line.trim()).length === 1 &&
    /^[ \t]+$/.test(skipped) &&
    wanted.slice(1).some((line) => line.trim() && indentOf(line) === indent)
  );
}

/** The matches, which must be no more than one unless `all`. That is undefined for loose ones, which it does not cover. */
function allowed(found: Iterable<Span>, lineOf: (span: Span) => number, all?: boolean): Span[] {
  const spans: Span[] = [];
  for (const span of found) if (spans.push(span) > (all ? MOST_MATCHES : LISTED_MATCHES)) break;
  if (spans.length > MOST_MATCHES)
    throw new UserError("Not changed: old_string matches over a million places. Use a command such as sed.");
  if (spans.length <= 1 || all) return spans;
  const lines = [...new Set(spans.slice(0, LISTED_MATCHES).map(lineOf))].join(", ");
  const times = spans.length > LISTED_MATCHES ? `over ${LISTED_MATCHES}` : spans.length;
  throw new UserError(
    all === undefined
      ? `Not changed: old_string has no exact match, and ${times} near ones (lines ${lines}). Copy the text exactly.`
      : `Not changed: old_string matches ${times} places (lines ${lines}). Add context, or set replace_all.`,
  );
}

/** From offsets in the text as shown to offsets in the file's own, which has its carriage returns. */
function inFile(text: string, spans: Span[]): Span[] {
  let dropped = 0;
  let next = text.indexOf("\r\n");
  function shifted(offset: number): number {
    for (; next >= 0 && next < offset + dropped; next = text.indexOf("\r\n", next + 2)) dropped++;
    return offset + dropped;
  }
  return next < 0 ? spans : spans.map(({ start, end }) => ({ start: shifted(start), end: shifted(end) }));
}

function spliced(text: string, spans: Span[], replacement: (actual: string, end: number) => string): string {
  let result = "";
  let from = 0;
  for (const { start, end } of spans) {
    result += text.slice(from, start) + replacement(text.slice(start, end), end);
    from = end;
  }
  return result + text.slice(from);
}
