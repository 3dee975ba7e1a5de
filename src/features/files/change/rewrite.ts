// Puts the model's new text in place of a match, keeping every byte that it did not mean to change.
import { UserError } from "../../../base/errors.ts";
import { changedBlocks } from "../../../base/diff.ts";
import type { Reindent } from "./indent.ts";
import { refusePlaceholder } from "./placeholder.ts";
import { withOwnMarks } from "./slips.ts";

export interface Rewrite {
  /** The matched text, as the file has it. */
  actual: string;
  /** The model's copy of it, line for line. */
  said: string[];
  wanted: string[];
  /** The line ending around the match, for when it has none of its own. */
  ending: string;
  reindent?: Reindent;
}

/** The ending of the line that `offset` is on, or else of the line before. */
export function endingAt(text: string, offset: number): string {
  const next = text.indexOf("\n", offset);
  return text[(next < 0 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}

export function rewrite({ actual, said, wanted, ending, reindent }: Rewrite): string {
  const pieces = actual.split(/(\r?\n)/);
  const own = pieces.filter((_, index) => index % 2 === 0);
  const lines: { text: string; ending: string }[] = [];
  const emit = (text: string, like: number) => lines.push({ text, ending: pieces[2 * like + 1] ?? ending });

  let next = 0;
  for (const { from, to, start, end } of changedBlocks(said, wanted)) {
    for (; next < from; next++) emit(own[next]!, next);
    next = to;
    if (start === end) continue;
    const [removed, added] = [said.slice(from, to), wanted.slice(start, end)];
    refusePlaceholder(removed, added);
    const [before, after] = [removed.join("\n"), own.slice(from, to).join("\n")];
    const marked = before === after ? added.join("\n") : withOwnMarks(added.join("\n"), before, after);
    if (marked.includes("\ufffd") && !actual.isWellFormed())
      throw new UserError("Not changed: \ufffd stands for bytes that are not UTF-8. Edit the text around it instead.");
    marked.split("\n").forEach((line, index) => {
      // A new line takes after the one that it replaces, or else the one above.
      const like = Math.max(0, Math.min(from + index, to - 1));
      const fitted = reindent?.(line, like, start + index) ?? line;
      // A carriage return that the model wrote itself is meant.
      if (fitted.endsWith("\r")) lines.push({ text: fitted, ending: "\n" });
      else emit(fitted, like);
    });
  }
  for (; next < own.length; next++) emit(own[next]!, next);
  return lines.map((line, index) => (index < lines.length - 1 ? line.text + line.ending : line.text)).join("");
}
