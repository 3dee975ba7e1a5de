// The context as compaction sees it: a list of entries, each of which stays or goes as a whole.
import type { CallResult, Message } from "../../plugin/model.ts";
import { messageTokens } from "../../plugin/tokens.ts";
import { textOf } from "../../protocol/parts.ts";

/** The source of ledgers and summaries. */
export const SOURCE = "compaction";
export const LEDGER_TAG = "<receipts>";

export type Kind =
  /** A reply with calls, and their results. */
  | "step"
  /** What a plugin said in passing. */
  | "notice"
  | "ledger"
  /** Stands where whole turns were left out. */
  | "gap"
  /** The user's words. */
  | "request"
  /** A reply without calls. */
  | "reply"
  | "summary"
  /** A message or a step marked `keep`, such as instructions or the open plan. */
  | "kept";

export interface Entry {
  kind: Kind;
  seq: number;
  message: Exclude<Message, { role: "results" }>;
  results: readonly CallResult[];
  tokens: number;
}

export function entriesOf(messages: readonly Message[]): Entry[] {
  const entries: Entry[] = [];
  const latestOfName = new Map<string, Entry>();
  for (const message of messages) {
    const tokens = messageTokens(message);
    if (message.role !== "results") {
      entries.push({ kind: kindOf(message), seq: message.seq, message, results: [], tokens });
      continue;
    }
    const step = entries.at(-1)!;
    step.kind = "step";
    step.results = message.results;
    step.tokens += tokens;
    for (const { keep } of message.results) {
      if (keep === true) step.kind = "kept";
      else if (keep) latestOfName.set(keep, step);
    }
  }
  for (const step of latestOfName.values()) step.kind = "kept";
  return entries;
}

function kindOf(message: Entry["message"]): Kind {
  if (message.role === "assistant") return "reply";
  if (message.source === "user") return "request";
  if (message.source !== SOURCE) return message.keep ? "kept" : "notice";
  if (!message.ledger) return "summary";
  return textOf(message.parts).startsWith(LEDGER_TAG) ? "ledger" : "gap";
}

export const tokensOf = (sized: readonly { tokens: number }[]): number =>
  sized.reduce((sum, { tokens }) => sum + tokens, 0);

/** The stretches of neighbours that all pass a test. */
export function runsOf(entries: readonly Entry[], belongs: (entry: Entry) => boolean): Entry[][] {
  const runs: Entry[][] = [[]];
  for (const entry of entries) {
    if (belongs(entry)) runs.at(-1)!.push(entry);
    else if (runs.at(-1)!.length > 0) runs.push([]);
  }
  return runs.filter((run) => run.length > 0);
}

export const spanOf = (run: readonly Entry[], text: string) => ({ from: run[0]!.seq, to: run.at(-1)!.seq, text });

/** What `recall` knows a call by: its step's place in the log, and its place in the step if it has company. */
export const idOfCall = (seq: number, index: number, calls: number): string =>
  calls > 1 ? `#${seq}.${index + 1}` : `#${seq}`;
