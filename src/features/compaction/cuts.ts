// Shortening single messages and results, each with a pointer to its original.
import { count, head, tail } from "../../base/text.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { BYTES_PER_TOKEN, partsTokens } from "../../plugin/tokens.ts";
import type { MediaPart, Part } from "../../protocol/content.ts";
import { textOf, textPart } from "../../protocol/parts.ts";
import { type Entry, entriesOf, idOfCall, SOURCE } from "./history.ts";

/** A message without calls, or one call's result. */
export interface Piece {
  id: string;
  seq: number;
  callId?: string;
  parts: readonly Part[];
  tokens: number;
}

const POINTER_TOKENS = 24;
/** How many pictures and documents stay after each refusal in a row. */
const MEDIA_LEFT = [4, 1, 0];

export function piecesOf({ seq, message, results, tokens }: Entry): Piece[] {
  if (results.length === 0) {
    const parts = message.role === "user" ? message.parts : [textPart(textOf(message.parts))];
    return [{ id: `#${seq}`, seq, parts, tokens }];
  }
  return results.map(({ callId, parts }, index) => ({
    id: idOfCall(seq, index, results.length),
    seq,
    callId,
    parts,
    tokens: partsTokens(parts),
  }));
}

/** Frees `excess` tokens from the longest pieces, but takes none below `floor`. Says whether it cut any. */
export function shorten(api: PluginApi, pieces: Piece[], excess: number, floor: number, noun: string): boolean {
  const level = Math.max(floor, levelThatFrees(pieces, excess));
  const cuts = pieces
    .filter(({ tokens }) => tokens > level)
    .map((piece) => ({ seq: piece.seq, callId: piece.callId, parts: cutTo(piece, level, !api.settings.bare) }));
  if (cuts.length === 0) return false;
  const summary = `Cut ${count(cuts.length, noun)} to make room. The log keeps the whole text.`;
  api.session.append({ type: "context.edited", source: SOURCE, summary, spans: [], cuts });
  return true;
}

/** The size to cut the longest pieces down to. */
function levelThatFrees(pieces: Piece[], excess: number): number {
  const sizes = pieces.map(({ tokens }) => tokens).sort((a, b) => b - a);
  let above = 0;
  for (const [index, size] of sizes.entries()) {
    above += size;
    const level = (above - excess) / (index + 1);
    if (level >= (sizes[index + 1] ?? 0)) return level;
  }
  return 0;
}

function cutTo({ id, parts }: Piece, tokens: number, canRecall: boolean): Part[] {
  const media = parts.filter((part) => part.type === "media");
  const kept = partsTokens(media) + POINTER_TOKENS < tokens ? media : [];
  const text = textOf(kept.length > 0 ? parts : parts.map((part) => (part.type === "media" ? noteFor(part) : part)));
  const pointer = `[${id} cut here to fit the window${canRecall ? "; recall returns all of it" : ""}]`;
  return [...kept, textPart(bothEnds(text, tokens - partsTokens(kept) - POINTER_TOKENS, pointer))];
}

/** The start and the end of a text, about `tokens` in all, with `middle` for the rest. */
export function bothEnds(text: string, tokens: number, middle: string): string {
  const chars = Math.max(0, tokens) * BYTES_PER_TOKEN * (text.length / Buffer.byteLength(text) || 1);
  if (text.length <= chars) return text;
  return `${head(text, Math.floor(chars * 0.6))}\n${middle}\n${tail(text, Math.floor(chars * 0.4))}`.trim();
}

const noteFor = ({ label }: MediaPart) =>
  textPart(`[${label} was taken out, because the request could not hold it. Read it again if you need it.]`);

/** Replaces the older pictures and documents by notes. Says whether there were any. */
export function dropMedia(api: PluginApi): boolean {
  const pieces = entriesOf(api.session.prompt.messages).flatMap(piecesOf);
  const media = pieces.flatMap(({ parts }) => parts.filter((part) => part.type === "media"));
  const staying = MEDIA_LEFT.find((amount) => amount < media.length);
  if (staying === undefined) return false;
  const going = new Set<Part>(media.slice(0, media.length - staying));
  const cuts = pieces
    .filter(({ parts }) => parts.some((part) => going.has(part)))
    .map(({ seq, callId, parts }) => ({
      seq,
      callId,
      parts: parts.map((part) => (part.type === "media" && going.has(part) ? noteFor(part) : part)),
    }));
  const summary = `The provider refused the request, so notes stand in for ${going.size} of ${media.length} pictures and documents.`;
  api.session.append({ type: "context.edited", source: SOURCE, summary, spans: [], cuts });
  return true;
}
