// The plan for `apply_patch`.
import { lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UserError } from "../../../base/errors.ts";
import { locate } from "../../../base/files.ts";
import { once } from "../../../base/once.ts";
import { asShown } from "../text.ts";
import type { Change, Plan } from "./change.ts";
import { excerptFor, hint, setContent, setText } from "./edit.ts";
import { reindenter } from "./indent.ts";
import { type Hunk, parsePatch } from "./patch-format.ts";
import { endingAt, rewrite } from "./rewrite.ts";
import { essence } from "./slips.ts";

export function planPatch(plan: Plan, { input }: { input: string }): string {
  for (const section of parsePatch(input)) {
    const change = plan.open(section.name);
    if (section.action === "Add") {
      setContent(plan, vacant(change), section.content);
    } else if (section.action === "Delete") {
      remove(plan, change, section.name);
    } else {
      update(plan, change, section.hunks);
      const target = section.moveTo ? plan.open(section.moveTo) : change;
      if (target !== change) {
        plan.assertSeen(vacant(target));
        Object.assign(target, { after: change.after, mode: change.mode, known: change.known });
        remove(plan, change, section.name);
      }
    }
  }
  return "Applied.";
}

function vacant(change: Change): Change {
  if (change.after) throw new UserError(`Nothing changed: ${change.name} already exists. Update it instead.`);
  return change;
}

function remove(plan: Plan, change: Change, name: string): void {
  plan.bytesOf(change);
  // The change is to the file that a link leads to, which is not what is meant to go.
  const entry = join(locate(dirname(name), plan.api.places), basename(name));
  if (lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink())
    throw new UserError(`Nothing changed: ${name} is a link. Use rm or mv for it.`);
  change.after = undefined;
}

function update(plan: Plan, change: Change, hunks: Hunk[]): void {
  // A hunk that goes by the file's end needs all of it.
  const sought = hunks.flatMap(({ anchors, said, atEnd }) => [...anchors, atEnd ? "" : said.join("\n")]);
  const file = excerptFor(plan.bytesOf(change), sought, hunks.flatMap(({ wanted }) => wanted).join(""));
  const lastEnding = endingAt(file.text, file.text.length);
  // A hunk is made of whole lines, so a last line without a newline borrows one.
  const unended = file.text !== "" && !file.text.endsWith("\n");
  const text = unended ? file.text + lastEnding : file.text;
  const own = text.split("\n").slice(0, -1);
  const ownText = (from: number, to = own.length) => (from < to ? `${own.slice(from, to).join("\n")}\n` : "");
  const lines = text.includes("\r\n") || !text.isWellFormed() ? asShown(text).split("\n").slice(0, -1) : own;
  const essences = once(() => lines.map(essence));

  let result = "";
  let next = 0;
  hunks.forEach((hunk, index) => {
    const { said, wanted } = hunk;
    const at = findHunk({ lines, essences, linesAbove: file.linesAbove }, hunk, next);
    if (typeof at === "string")
      throw new UserError(
        `Nothing changed: hunk ${index + 1} of ${change.name} ${at}${at === MISSING ? hint(plan, change, said) : ""}`,
      );
    const end = at + said.length;
    result += ownText(next, at);
    result += rewrite({
      actual: ownText(at, end),
      said: [...said, ""],
      wanted: [...wanted, ""],
      ending: own[Math.max(0, end - 1)]?.endsWith("\r") ? "\r\n" : "\n",
      reindent: reindenter(said, lines.slice(at, end), wanted, lines, 0),
    });
    next = end;
  });
  result += ownText(next);
  setText(change, file, unended ? result.replace(/\r?\n$/, "") : result);
}

const MISSING = "does not match. Hunks go in the file's order.";

interface Lines {
  lines: string[];
  essences(): string[];
  linesAbove(): number;
}

/** The line at which a hunk applies, from `from` on, or else why there is none. */
function findHunk(
  { lines, essences, linesAbove }: Lines,
  { anchors, said, atEnd }: Hunk,
  from: number,
): number | string {
  let anchored = -1;
  for (const anchor of anchors.map(essence)) {
    const seek = (start: number, fits: (line: string) => boolean) =>
      essences().findIndex((line, index) => index >= start && fits(line));
    // Several hunks in one function may each name it, so the line can lie behind.
    const starts = anchored < 0 ? [from, 0] : [anchored + 1];
    const found = starts
      .flatMap((start) => [seek(start, (line) => line === anchor), seek(start, (line) => line.includes(anchor))])
      .find((index) => index >= 0);
    if (found === undefined) return `follows "@@ ${anchor}", but there is no such line.`;
    anchored = found;
  }
  if (said.length === 0) return anchored < 0 || atEnd ? lines.length : Math.max(from, anchored + 1);

  const last = lines.length - said.length;
  const first = Math.max(from, anchored, atEnd ? last : 0);
  const matches = (pool: string[], part: string[]) => {
    const found: number[] = [];
    for (let at = first; at <= last && found.length < 2; at++)
      if (pool[at] === part[0] && part.every((line, offset) => line === pool[at + offset])) found.push(at);
    return found;
  };
  const exact = matches(lines, said);
  const [found, second] = exact.length > 0 ? exact : matches(essences(), said.map(essence));
  if (found === undefined) return MISSING;
  if (second === undefined || anchored >= 0) return found;
  const top = linesAbove() + 1;
  return `matches at lines ${top + found} and ${top + second}. Add context, or an "@@ line" above it.`;
}
