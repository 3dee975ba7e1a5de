// Where Claude's cache is marked. The system prompt takes one of the four marks, and these are the others.
import type { Message } from "../plugin/model.ts";

export const CACHE_CONTROL = { type: "ephemeral" } as const;

/** The indexes of the messages to mark. A mark writes its prefix, and finds an earlier one at most 20 blocks back. */
export function markedMessages(messages: readonly Message[]): number[] {
  const editOf = (message: Message) => (message.role === "user" && message.ledger) || 0;
  const latestEdit = (among: readonly Message[]) => among.reduce((latest, each) => Math.max(latest, editOf(each)), 0);
  const lastInput = (among: readonly Message[]) => among.findLastIndex(({ role }) => role !== "assistant");
  // The next compaction is likely to leave all up to here as it is, so it is kept warm.
  const lastLedger = (among: readonly Message[]) => among.findLastIndex(editOf);

  const replied = messages.findLastIndex(({ role }) => role === "assistant");
  const edit = latestEdit(messages);
  // What the last request also began with. Straight after a compaction, that ends where the edit starts.
  const justEdited = edit > (messages[replied]?.seq ?? 0);
  const shared = messages.slice(
    0,
    justEdited ? messages.findIndex((each) => editOf(each) === edit) : Math.max(replied, 0),
  );
  // An input was once a request's tail, and so was written, unless an edit has changed its prefix since.
  const written =
    (shared[lastInput(shared)]?.seq ?? 0) > latestEdit(shared) || !justEdited ? lastInput(shared) : lastLedger(shared);
  return [written, lastLedger(messages), lastInput(messages)];
}
