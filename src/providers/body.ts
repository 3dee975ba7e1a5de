// A request's bytes. Each message is serialised once, into pages where it lies next to its neighbours,
// so a body of any length is a few slices of memory that is already there.
import type { Message } from "../plugin/model.ts";
import { messageTokens, textTokens } from "../plugin/tokens.ts";
import { CACHE_CONTROL, markedMessages } from "./marks.ts";
import { GO_ON, itemsOf, type Replay, toJson } from "./replay.ts";
import { withObjectRoot } from "./schemas.ts";
import type { Envelope } from "./wire.ts";

const PAGE_BYTES = 128 * 1024;
const MARK = Buffer.from(`,"cache_control":${JSON.stringify(CACHE_CONTROL)}`);
/** A mark goes inside a message's last block, before `}]}`. */
const MARK_DEPTH = 3;
const CLOSING = Buffer.from("]}");

/** A message's items, each with a comma before it. */
interface Piece {
  page: Buffer;
  start: number;
  end: number;
  tokens: number;
}

export function bodyWriter(replay: Replay) {
  const { wire, target } = replay;
  const pieces = new WeakMap<Message, Piece>();
  let page = Buffer.alloc(0);
  let used = 0;
  let opening: { envelope: Envelope; bytes: Buffer; hasItems: boolean } | undefined;
  let fixed: { system: string; tools: Envelope["tools"]; tokens: number } | undefined;

  function pieceOf(message: Message, before: Message | undefined): Piece {
    const known = pieces.get(message);
    if (known) return known;
    const json = toJson(itemsOf(message, before, replay));
    const size = Buffer.byteLength(json);
    if (used + size > page.length) [page, used] = [Buffer.allocUnsafeSlow(Math.max(size, PAGE_BYTES)), 0];
    // The list's opening bracket becomes the comma, and the next piece overwrites its closing one.
    page.write(json, used);
    page.write(",", used);
    const piece = { page, start: used, end: json === "[]" ? used : used + size - 1, tokens: messageTokens(message) };
    used = piece.end;
    pieces.set(message, piece);
    return piece;
  }

  function openingOf(envelope: Envelope) {
    const keys = Object.keys(envelope) as (keyof Envelope)[];
    if (opening && keys.every((key) => opening!.envelope[key] === envelope[key])) return opening;
    const json = toJson(wire.envelope({ ...envelope, tools: envelope.tools.map(withObjectRoot) }, target)).slice(
      0,
      -CLOSING.length,
    );
    return (opening = { envelope, bytes: Buffer.from(json), hasItems: !json.endsWith("[") });
  }

  return {
    /** An estimate of the prompt's size. */
    tokens(system: string, tools: Envelope["tools"], messages: readonly Message[]): number {
      if (fixed?.system !== system || fixed.tools !== tools)
        fixed = { system, tools, tokens: textTokens(system + JSON.stringify(tools)) };
      return messages.reduce((sum, message, index) => sum + pieceOf(message, messages[index - 1]).tokens, fixed.tokens);
    },

    write(envelope: Envelope, given: readonly Message[]): Buffer[] {
      const messages = given.at(-1)?.role === "assistant" ? [...given, GO_ON] : given;
      const marked = wire.marks?.(target) ? markedMessages(messages) : [];
      const { bytes, hasItems } = openingOf(envelope);
      const body = [bytes];
      let run: Omit<Piece, "tokens"> | undefined;
      messages.forEach((message, index) => {
        const { page, start, end } = pieceOf(message, messages[index - 1]);
        if (start === end) return;
        if (run?.page === page && run.end === start) run.end = end;
        else {
          if (run) body.push(run.page.subarray(run.start, run.end));
          run = { page, start: run || hasItems ? start : start + 1, end };
        }
        if (!marked.includes(index)) return;
        body.push(page.subarray(run.start, end - MARK_DEPTH), MARK);
        run.start = end - MARK_DEPTH;
      });
      if (run) body.push(run.page.subarray(run.start, run.end));
      body.push(CLOSING);
      return body;
    },
  };
}
