// The patch format that OpenAI's models are trained to write.
import { UserError } from "../../../base/errors.ts";
import { oneLine } from "../../../base/text.ts";

export interface Hunk {
  /** Lines to pass, in order, on the way to the hunk. */
  anchors: string[];
  /** The context with the removed lines. */
  said: string[];
  /** The context with the added lines. */
  wanted: string[];
  atEnd: boolean;
}

export type Section =
  | { action: "Add"; name: string; content: string }
  | { action: "Delete"; name: string }
  | { action: "Update"; name: string; moveTo?: string; hunks: Hunk[] };

const HEADER = /^\*\*\* (Add|Update|Delete) File:(.*)$/;
const MOVE = "*** Move to:";

const invalid = (why: string, line?: string) =>
  new UserError(`Nothing changed: ${why}${line === undefined ? "" : `, but found "${oneLine(line, 80)}"`}.`);

export function parsePatch(patch: string): Section[] {
  const lines = patch.toWellFormed().split(/\r?\n/);
  // Text around the envelope, such as a shell's here-document, is passed over.
  const begin = lines.findIndex((line) => line.trim() === "*** Begin Patch");
  const end = lines.findLastIndex((line) => line.trim() === "*** End Patch");
  if (begin < 0 || end < begin) throw invalid('a patch goes between "*** Begin Patch" and "*** End Patch"');

  const sections: { action: string; name: string; body: string[] }[] = [];
  for (const line of lines.slice(begin + 1, end)) {
    const [, action, name] = HEADER.exec(line) ?? [];
    if (action) sections.push({ action, name: name!.trim(), body: [] });
    else if (sections.length > 0) sections.at(-1)!.body.push(line);
    else if (line.trim()) throw invalid('expected "*** Add File:", "*** Update File:" or "*** Delete File:"', line);
  }
  if (sections.length === 0) throw invalid("the patch names no file");
  return sections.map(({ action, name, body }) => {
    while (body.at(-1) === "") body.pop();
    return action === "Update"
      ? parseUpdate(name, body)
      : action === "Add"
        ? parseAdd(name, body)
        : parseDelete(name, body);
  });
}

function parseAdd(name: string, body: string[]): Section {
  const bare = body.find((line) => line !== "" && !line.startsWith("+"));
  if (bare !== undefined) throw invalid(`each line of the new ${name} must start with +`, bare);
  return { action: "Add", name, content: body.map((line) => `${line.slice(1)}\n`).join("") };
}

function parseDelete(name: string, body: string[]): Section {
  if (body.length > 0) throw invalid(`nothing follows "*** Delete File: ${name}"`, body[0]);
  return { action: "Delete", name };
}

function parseUpdate(name: string, body: string[]): Section {
  const moveTo = body[0]?.startsWith(MOVE) ? body.shift()!.slice(MOVE.length).trim() : undefined;
  const hunks: Hunk[] = [];
  const isStarted = (hunk: Hunk) => hunk.said.length + hunk.wanted.length > 0;
  body.forEach((line, index) => {
    const opens = line.startsWith("@@");
    // An empty line is context that lost its space, unless it only sets hunks apart.
    if (line === "" && body[index + 1]?.startsWith("@@")) return;
    if (hunks.length === 0 || (opens && isStarted(hunks.at(-1)!)))
      hunks.push({ anchors: [], said: [], wanted: [], atEnd: false });
    const hunk = hunks.at(-1)!;
    const [mark = " ", text] = [line[0], line.slice(1)];
    if (opens) {
      const anchor = line.replace(/^@@(?: -[\d,]+ \+[\d,]+ @@)?/, "").trim();
      if (anchor) hunk.anchors.push(anchor);
    } else if (line.trim() === "*** End of File" && mark === "*") {
      hunk.atEnd = true;
    } else if (!" -+".includes(mark)) {
      throw invalid(`each line of a hunk in ${name} must start with a space, - or +`, line);
    } else {
      if (mark !== "+") hunk.said.push(text);
      if (mark !== "-") hunk.wanted.push(text);
    }
  });
  if (!moveTo && !hunks.some(isStarted)) throw invalid(`the update of ${name} has no hunk`);
  return { action: "Update", name, moveTo, hunks: hunks.filter(isStarted) };
}
