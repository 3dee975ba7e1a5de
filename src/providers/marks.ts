// Where Claude's cache is marked. The system prompt takes one of the four marks, and these are the others.
import type { Message } from "../plugin/model.ts";

export const CACHE_CONTROL = { type: "ephemeral" } as const;

/** The indexes of the messages to mark. A mark writes its prefix, and finds an earlier one at most 20 blocks back. */
export function markedMessages(messages: readonly Message[]): number[] {
  const inputBefore = (end: number) => messages.findLastIndex(({ role }, index) => index < end && role !== "assistant");
  const editOf = (message: Message) => (message.role === "user" && message.ledger) || 0;
  const tail = inputBefore(messages.length);
  const replied = messages.findLastIndex(({ role }) => role === "assistant");
  const latestEdit = messages.reduce((latest, message) => Math.max(latest, editOf(message)), 0);
  if (!latestEdit) return [inputBefore(replied), tail];

  // The next compaction is likely to leave all this as it is, so it is kept warm.
  const settled = messages.findLastIndex((message) => editOf(message) > 0);
  // Straight after a compaction the last request's tail is of no use. What came before the edit still is.
  const justEdited = (messages[replied]?.seq ?? 0) < latestEdit;
  const cachedUpTo = justEdited ? messages.findIndex((message) => editOf(message) === latestEdit) : replied;
  return [inputBefore(cachedUpTo), settled, tail];
}
