// Cuts Markdown, as it streams, into short pieces that later text cannot change.
// A closed piece is drawn once and left in the scrollback, so a frame costs the same however long the reply grows.

export interface Piece {
  /** Without the indent that its lines share. */
  text: string;
  indent: number;
  /** Set for the inside of a fence. */
  language?: string;
  /** A blank line comes before it. */
  gap: boolean;
}

export interface Splitter {
  /** Takes more text, and gives the pieces that it closed. */
  push(text: string): Piece[];
  /** The piece that is still growing. */
  open(): Piece | undefined;
  end(): Piece[];
}

const FENCE = /^(\s*)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const LIST_ITEM = /^([-*+]|\d+[.)]) /;
/** Past this, code is cut at the next top-level statement, where no string or comment is likely to be open. */
const USUAL_LINES = 10;
const MOST_LINES = 30;
const SHOWN_WHILE_OPEN = 3000;

const indentOf = (line: string) => line.length - line.trimStart().length;

export function createSplitter(): Splitter {
  let lines: string[] = [];
  let partial = "";
  let gap = true;
  let fence: { marks: string; indent: number; language: string } | undefined;
  let closed: Piece[] = [];

  function toPiece(of: string[]): Piece | undefined {
    if (of.length === 0) return undefined;
    const indent = fence?.indent ?? indentOf(of[0]!);
    const text = of.map((line) => line.slice(Math.min(indent, indentOf(line)))).join("\n");
    return { text: fence ? text : text.trimEnd(), indent, language: fence?.language, gap };
  }

  function close(gapAfter: boolean): void {
    const piece = toPiece(lines);
    if (piece) closed.push(piece);
    gap = gapAfter || (gap && !piece);
    lines = [];
  }

  function addCode(line: string, { marks, indent }: NonNullable<typeof fence>): void {
    const bare = line.trim();
    if (bare.startsWith(marks) && /^(`+|~+)$/.test(bare) && indentOf(line) < indent + 4) {
      close(true);
      fence = undefined;
      return;
    }
    const atTopLevel = lines.at(-1)?.trim() === "" && bare !== "" && indentOf(line) <= indent;
    if (lines.length >= (atTopLevel ? USUAL_LINES : MOST_LINES)) close(false);
    lines.push(line);
  }

  function addProse(line: string): void {
    const [, lead, marks, language = ""] = FENCE.exec(line) ?? [];
    if (marks) {
      close(true);
      fence = { marks, indent: lead!.length, language };
      return;
    }
    if (!line.trim()) return void (lines.length > 0 && lines.push(""));
    const afterBlank = lines.at(-1) === "";
    const depth = indentOf(line) - indentOf(lines[0] ?? line);
    const startsBlock = depth < 0 || (depth === 0 && (afterBlank || LIST_ITEM.test(line.trimStart())));
    // A table's columns depend on all of its rows.
    if (startsBlock || (lines.length >= MOST_LINES && !line.includes("|"))) close(afterBlank);
    lines.push(line);
  }

  const add = (line: string) => (fence ? addCode(line, fence) : addProse(line));

  return {
    push(text) {
      closed = [];
      const [first, ...others] = text.split("\n");
      partial += first;
      for (const next of others) {
        add(partial);
        partial = next;
      }
      return closed;
    },
    // What may yet become a fence is not shown.
    open: () => toPiece(/^\s*(`{1,2}|(`{3}|~{3}).*)?$/.test(partial) ? lines : [...lines, partial]),
    end() {
      closed = [];
      if (partial) add(partial);
      close(true);
      return closed;
    },
  };
}

/** The end of a long piece, which is all that fits the window while it grows. A table keeps its heading. */
export function endOf(piece: Piece): Piece {
  if (piece.text.length <= 2 * SHOWN_WHILE_OPEN) return piece;
  // The start moves in steps, so that the words keep their places from frame to frame.
  const end = piece.text.slice(piece.text.length - SHOWN_WHILE_OPEN - (piece.text.length % SHOWN_WHILE_OPEN));
  const heading = /^\|.{0,500}\n.{0,500}\n/.exec(piece.text)?.[0];
  return { ...piece, text: heading ? heading + end.slice(end.indexOf("\n") + 1) : end.toWellFormed() };
}

export function piecesOf(text: string): Piece[] {
  const splitter = createSplitter();
  return [...splitter.push(text), ...splitter.end()];
}
