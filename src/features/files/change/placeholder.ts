// Models sometimes write a comment such as `// rest as before` in place of code that they mean to keep.
import { UserError } from "../../../base/errors.ts";

const COMMENT = /^(?:\/\/+|#+|--|;+|%+|\{?\/\*+|<!--|\(\*)(.*?)(?:\*+\/\}?|-->|\*\))?$/;
const ELLIPSIS = /^[[(]?(?:\.{3}|…)|(?:\.{3}|…)[\])]?$/;
const THE_REST =
  /^\W*(?:(?:keep|the|all|your) )*(?:rest|remaining|remainder|existing|previous|original|other|everything else|same|code)\b/i;
const IS_KEPT =
  /\b(?:as before|as above|unchanged|omitted|(?:remains?|stays?|is|are) the same|for brevity|(?:code|goes) here)\b/i;
const ONLY_THAT = /^[[(]?(?:unchanged|as before|(?:the )?rest of (?:the )?\w+|(?:keep )?existing \w+)[\])]?\.?$/i;
const LONGEST = 120;
/** A longer comment without dots is prose. */
const MOST_WORDS = 9;

function isPlaceholder(line: string): boolean {
  if (line.length > LONGEST) return false;
  const words = COMMENT.exec(line)?.[1]!.trim();
  // Outside a comment, dots are also spread syntax, so only `... words ...` counts.
  if (words === undefined) return /^(?:\.{3}|…) .* (?:\.{3}|…)$/.test(line) && THE_REST.test(line);
  if (ELLIPSIS.test(words)) return !/\w/.test(words) || THE_REST.test(words) || IS_KEPT.test(words);
  return (
    ONLY_THAT.test(words) || (THE_REST.test(words) && IS_KEPT.test(words) && words.split(" ").length <= MOST_WORDS)
  );
}

const trimmed = (lines: string[]) => lines.map((line) => line.trim()).filter(Boolean);

/** Throws where a new placeholder stands in for code that goes. `removed` and `added` are one block of a diff. */
export function refusePlaceholder(removed: string[], added: string[]): void {
  const [gone, come] = [trimmed(removed), trimmed(added)];
  const placeholder = come.find((line) => isPlaceholder(line) && !gone.includes(line));
  const code = (lines: string[]) => lines.filter((line) => !isPlaceholder(line) && !COMMENT.test(line)).length;
  if (placeholder && code(come) < code(gone))
    throw new UserError(
      `Not changed: "${placeholder}" would replace real code. Write that code out, or edit only the lines that change.`,
    );
}
