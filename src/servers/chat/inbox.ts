// What has come in and is not done with, in a journal.
import { join } from "node:path";
import type { Run } from "../../agents/service.ts";
import type { Platform } from "../../protocol/groups/chat.ts";
import { openJournal } from "../../session/journal.ts";
import { splitAddress } from "./gateways.ts";
import type { Incoming } from "./platform.ts";

/** Longer than any platform keeps a message to deliver it again. */
export const WEEK_MS = 7 * 86_400_000;

/** Its `id` is its run's too. */
export interface Message extends Omit<Incoming, "chat"> {
  address: string;
}

/** The chat that a run's message came from. */
export const originOf = (run?: Run): string | undefined => (run?.id.startsWith("chat:") ? run.deliver : undefined);

type Entry =
  | { type: "received"; message: Message }
  /** A run's reply is owed to a chat. */
  | { type: "owed"; id: string; address: string }
  | { type: "done"; id: string; at: number }
  | { type: "mark"; address: string; mark: string };

export type Inbox = ReturnType<typeof openInbox>;

export function openInbox(home: string) {
  const entries = new Map<string, Exclude<Entry, { type: "mark" }>>();
  const marks = new Map<string, string>();
  const { record, note, sync } = openJournal<Entry>({
    path: join(home, "chat-inbox.jsonl"),
    version: 1,
    fold(entry) {
      if (entry.type === "mark") marks.set(entry.address, entry.mark);
      else entries.set(entry.type === "received" ? entry.message.id : entry.id, entry);
    },
    snapshot() {
      for (const [id, entry] of entries)
        if (entry.type === "done" && entry.at < Date.now() - WEEK_MS) entries.delete(id);
      return [...entries.values(), ...[...marks].map(([address, mark]): Entry => ({ type: "mark", address, mark }))];
    },
  });

  return {
    record,
    sync,
    has: (id: string) => entries.has(id),
    messageOf(id: string): Message | undefined {
      const entry = entries.get(id);
      return entry?.type === "received" ? entry.message : undefined;
    },
    owe: (id: string, address: string) => note({ type: "owed", id, address }),
    finish: (id: string) => note({ type: "done", id, at: Date.now() }),
    open: () => [...entries.values()].filter((entry) => entry.type !== "done"),
    isMarked: (address: string) => marks.has(address),
    marks: (platform: Platform): [chat: string, mark: string][] =>
      [...marks].flatMap(([address, mark]) => (address.startsWith(platform) ? [[splitAddress(address)[1], mark]] : [])),
  };
}
