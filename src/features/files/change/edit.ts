// The plans for `write` and `edit`.
import { isUtf8 } from "node:buffer";
import { UserError } from "../../../base/errors.ts";
import { count } from "../../../base/text.ts";
import { asShown, decodeFile, isBinary, type TextFile } from "../text.ts";
import type { Change, Plan } from "./change.ts";
import { aroundAll, type Excerpt, excerptOf } from "./excerpt.ts";
import { nearestText } from "./match.ts";
import { replaceText } from "./replace.ts";
import { endingAt, rewrite } from "./rewrite.ts";

/** The nearest text in a larger file would take seconds to find. */
const MOST_HINTED_BYTES = 4 * 2 ** 20;
const NOT_ASCII = /[^\0-\x7f\udc80-\udcff]/u;

interface EditArgs {
  file_path: string;
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

export function planWrite(plan: Plan, { file_path, content }: { file_path: string; content: string }): string {
  const change = plan.open(file_path);
  setContent(plan, change, content);
  return change.before ? "Replaced." : "Created.";
}

/** A file that is replaced keeps its encoding and line endings, which the model was not shown. */
export function setContent(plan: Plan, change: Change, content: string): void {
  if (!change.before?.length) return void (change.after = Buffer.from(content));
  plan.assertSeen(change);
  const file = decodeFile(change.before);
  const { text } = file;
  const wanted = content
    .toWellFormed()
    .replace(/^\ufeff/, "")
    .split("\n");
  setText(change, file, rewrite({ actual: text, said: asShown(text).split("\n"), wanted, ending: endingAt(text, 0) }));
}

export function planEdit(plan: Plan, { file_path, old_string, new_string, replace_all }: EditArgs): string {
  const change = plan.open(file_path);
  if (old_string === "") {
    if (change.before?.length) throw new UserError("old_string is empty. Give the text to replace.");
    return planWrite(plan, { file_path, content: new_string });
  }
  if (old_string === new_string)
    throw new UserError("Not changed: old_string and new_string are the same. Put the changed text in new_string.");
  const [old, fresh] = [old_string.toWellFormed(), new_string.toWellFormed()];
  const file = excerptFor(plan.bytesOf(change), [old], fresh);
  const replaced = replaceText(file.text, old, fresh, replace_all, file.linesAbove());
  if (!replaced) {
    const remedy = hint(plan, change, old_string.split("\n")) || " Read the file, and copy old_string from it.";
    throw new UserError(`Not changed: old_string is not in the file.${remedy}`);
  }
  setText(change, file, replaced.text);
  const where = replaced.matches > 1 ? count(replaced.matches, "place") : `line ${replaced.line}`;
  return `Edited ${where}.${replaced.loose ? " old_string differed in spacing or quotes, so new_string was fitted to the file." : ""}`;
}

/** The part of a file in which `fresh` may take the place of any of the `sought` texts. */
export function excerptFor(bytes: Buffer, sought: string[], fresh: string): Excerpt {
  // Whether new text suits the encoding depends on the whole file.
  return excerptOf(bytes, NOT_ASCII.test(fresh) && !isUtf8(bytes) ? [0, bytes.length] : aroundAll(bytes, sought));
}

export function setText(change: Change, file: TextFile, text: string): void {
  // Its encoding is unknown, and UTF-8 in the midst of it would be wrong for every reader.
  if (!file.text.isWellFormed() && !text.isWellFormed() && !NOT_ASCII.test(file.text) && NOT_ASCII.test(text))
    throw new UserError(`Not changed: ${change.name} is not UTF-8, so new text must be ASCII. iconv can convert it.`);
  change.after = file.encode(text);
}

/** The nearest text, if the model may see it. Leave to change a file is not leave to read it. */
export function hint({ api }: Plan, { path, after }: Change, said: string[]): string {
  if (!after || after.length > MOST_HINTED_BYTES || isBinary(after) || !api.gate.mayRead(path)) return "";
  return nearestText(asShown(decodeFile(after).text).split("\n"), said, api.secrets.mask);
}
