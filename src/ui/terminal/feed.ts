// The conversation in the order shown: finished blocks, which are painted once, and the few that may still change.
import { tail } from "../../base/text.ts";
import { BROKE_OFF, type Entry, type Transcript } from "../../client/transcript.ts";
import type { Event } from "../../protocol/events.ts";
import type { Update } from "../../protocol/methods.ts";
import { type Block, drawBlock } from "./draw/block.ts";
import { clean, hang, more } from "./draw/layout.ts";
import { createSplitter, endOf, type Piece, piecesOf } from "./draw/pieces.ts";
import type { Shown } from "./face.ts";
import { italic, muted } from "./theme.ts";

const LIVE_THINKING_LINES = 3;
const MOST_LIVE_ENTRIES = 30;
/** How much of a resumed session goes into the scrollback. */
const RESUMED_LINES = 500;

const isFinished = (entry: Entry) => entry.kind !== "tool" || entry.result !== undefined;

export type Feed = ReturnType<typeof createFeed>;

export function createFeed(transcript: Transcript, about: string) {
  let blocks: Block[] = [{ kind: "banner", about, seq: 0 }];
  /** How many blocks have been painted, and how many entries have become blocks. */
  let [painted, taken] = [0, 0];
  let seq = transcript.entries.at(-1)?.seq ?? 0;
  let { draft } = transcript;
  let splitter = createSplitter();
  let thinkingShown = false;
  /** What of the last reply was shown as it streamed, and so is left out when its entries come. */
  let streamed = { seq: 0, text: false, thinking: false };

  function addPieces(pieces: Piece[], at = seq): void {
    for (const piece of pieces) blocks.push({ kind: "piece", piece, seq: at });
  }

  function closeThinking(): void {
    if (!thinkingShown && draft.thinking.trim()) blocks.push({ kind: "thinking", text: draft.thinking, seq });
    thinkingShown = true;
  }

  function closeDraft(cause: Event | undefined): void {
    closeThinking();
    addPieces(splitter.end());
    if (cause?.type === "model.failed" && draft.text.trim()) show({ kind: "note", level: "warning", text: BROKE_OFF });
    // A client that joined late, or fell behind, has missed some of it.
    const parts = cause?.type === "model.responded" ? cause.parts : [];
    const whole = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    streamed = { seq, text: draft.text.trim() === whole.trim(), thinking: draft.thinking !== "" };
    [draft, splitter, thinkingShown] = [transcript.draft, createSplitter(), false];
  }

  function takeFinished(): void {
    for (let entry; (entry = transcript.entries[taken]) && isFinished(entry); taken++) {
      const repeats =
        (entry.kind === "text" || entry.kind === "thinking") && entry.seq === streamed.seq && streamed[entry.kind];
      if (repeats) continue;
      // In pieces, so that a window with the end of a long reply in it draws only that end.
      if (entry.kind === "text") addPieces(piecesOf(entry.text), entry.seq);
      else blocks.push(entry);
    }
  }

  const show = (shown: Shown): void => void blocks.push({ ...shown, seq });

  /** The last `most` lines of the blocks before `end`, drawing none that they do not reach. */
  function lastLines(most: number, width: number, end = blocks.length): { lines: string[]; whole: boolean } {
    const drawn: string[][] = [];
    let [index, length] = [end, 0];
    while (index > 0 && length < most) {
      drawn.push(drawBlock(blocks[--index]!, blocks[index - 1], width));
      length += drawn.at(-1)!.length;
    }
    return {
      lines: drawn
        .reverse()
        .flat()
        .slice(Math.max(0, length - most)),
      whole: index === 0 && length <= most,
    };
  }

  function unfinished(): Block[] {
    const piece = splitter.open();
    const entries = transcript.entries.slice(taken, taken + MOST_LIVE_ENTRIES);
    return piece ? [...entries, { kind: "piece", piece: endOf(piece), seq }] : entries;
  }

  takeFinished();
  addPieces(splitter.push(draft.text));
  let resumed = blocks.length > 1;

  return {
    show,
    /** Every block, for the pager. */
    all: (): Block[] => [...blocks, ...unfinished()],

    update({ event, delta }: Update): void {
      seq = event?.seq ?? seq;
      if (transcript.draft !== draft) closeDraft(event);
      if (delta?.type === "text") {
        closeThinking();
        addPieces(splitter.push(delta.text));
      }
      if (event?.type === "session.rewound") {
        const stays = (block: Block) => block.seq < event.to;
        painted = blocks.slice(0, painted).filter(stays).length;
        [blocks, taken] = [blocks.filter(stays), transcript.entries.length];
      }
      takeFinished();
    },

    /** The lines that have become final since `markPainted`. */
    fresh(width: number): string[] {
      if (!resumed) {
        return blocks.slice(painted).flatMap((block, index) =>
          // The user's own command has already written to the terminal.
          block.kind === "input" && block.source === "shell"
            ? []
            : drawBlock(block, blocks[painted + index - 1], width),
        );
      }
      const { lines, whole } = lastLines(RESUMED_LINES, width);
      return whole ? lines : ["", muted("… earlier messages (ctrl+o)"), ...lines];
    },
    markPainted: (): void => void ([painted, resumed] = [blocks.length, false]),
    /** The last lines that have been painted, to fill a window again. */
    again: (rows: number, width: number): string[] => lastLines(rows, width, painted).lines,

    live(width: number): string[] {
      const open = unfinished();
      const lines = open.flatMap((block, index) => drawBlock(block, open[index - 1] ?? blocks.at(-1), width));
      const unseen = transcript.entries.length - taken - MOST_LIVE_ENTRIES;
      if (unseen > 0) lines.push(more(unseen));
      if (thinkingShown || !draft.thinking.trim()) return lines;
      // Wrapping starts at a paragraph, so that the words keep their places as more arrive.
      const recent = tail(draft.thinking, 4000).trimEnd();
      const thought = clean(
        recent.slice(recent.lastIndexOf("\n", recent.length - LIVE_THINKING_LINES * width) + 1),
      ).replace(/\n+/g, "\n");
      return [...lines, "", ...hang("  ", italic(muted(thought)), width).slice(-LIVE_THINKING_LINES)];
    },
  };
}
