// What is to go out, in a journal. Each chat gets its messages in order, and a retry starts at the part that failed.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { steadyNow } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { fenced, head, oneLine } from "../../base/text.ts";
import type { Residence } from "../../host/resident.ts";
import { ADDRESS, type Delivery, type Platform } from "../../protocol/groups/chat.ts";
import { openJournal } from "../../session/journal.ts";
import { type Gateways, splitAddress } from "./gateways.ts";
import { WEEK_MS } from "./inbox.ts";
import { backoffMs, type Button, Refusal, SlowDown } from "./platform.ts";

const PATIENCE_MS = 86_400_000;
/** After a long stop, a platform has this long to connect before old messages are given up. */
const GRACE_MS = 600_000;
const MOST_SHOWN = 5;
const MOST_REPORTS = 3;
const MOST_RECALLED = 8000;
const NOTICE = "undelivered:";

type Letter = {
  type: "letter";
  id: string;
  address: string;
  text: string;
  buttons?: Button[];
  /** It comes from outside the chat's conversation, as a scheduled report does. */
  isReport?: boolean;
  at: number;
  sent: number;
};
type Outcome = { type: "outcome"; id: string; address: string; at: number; reason?: string };
type Entry =
  | Letter
  | Outcome
  | { type: "part"; id: string; sent: number }
  | { type: "reports"; address: string; texts: string[] };

export type Post = ReturnType<typeof openOutbox>;

export function openOutbox({ home, host, log }: Residence, gateways: Gateways) {
  const letters = new Map<string, Letter>();
  const outcomes = new Map<string, Outcome>();
  const reports = new Map<string, string[]>();
  const underway = new Map<string, Promise<Delivery>>();
  const lastTo = new Map<string, Promise<unknown>>();
  // A full disk must neither hold a message back nor have it sent again.
  const { note } = openJournal<Entry>({
    path: join(home, "chat-outbox.jsonl"),
    version: 1,
    fold(entry) {
      if (entry.type === "letter") return letters.set(entry.id, entry);
      if (entry.type === "part") return (letters.get(entry.id)!.sent = entry.sent);
      if (entry.type === "reports") return reports.set(entry.address, entry.texts);
      return [letters.delete(entry.id), outcomes.set(entry.id, entry)];
    },
    snapshot() {
      for (const { id, at } of outcomes.values()) if (at < Date.now() - WEEK_MS) outcomes.delete(id);
      const unheard = [...reports].map(([address, texts]): Entry => ({ type: "reports", address, texts }));
      return [...outcomes.values(), ...letters.values(), ...unheard];
    },
  });

  async function sendRest(letter: Letter): Promise<void> {
    const { id, address, text, buttons = [] } = letter;
    if (address === "owner")
      throw new Refusal("No owner is paired on Telegram or Discord. `snaffle chat pair` does that.");
    if (!ADDRESS.test(address)) throw new Refusal("That is no chat's address. `/status` in a chat gives its address.");
    const [platform, chat] = splitAddress(address);
    const link = gateways.linkTo(platform);
    const parts = link.split(text);
    for (let index = letter.sent; index < parts.length; index++) {
      await link.send(chat, parts[index]!, {
        key: `${id}.${index}`,
        buttons: index === parts.length - 1 ? buttons : [],
      });
      note({ type: "part", id, sent: index + 1 });
    }
  }

  /** Gives the reason for giving up, if it did. */
  async function persist(letter: Letter, deadline: number): Promise<string | undefined> {
    for (let failures = 0; ; failures++) {
      try {
        return void (await sendRest(letter));
      } catch (error) {
        if (error instanceof Refusal || steadyNow() > deadline) return messageOf(error);
        await (error instanceof SlowDown ? sleep(error.waitMs) : gateways.pause(backoffMs(failures)));
      }
    }
  }

  async function carry(letter: Letter, deadline: number): Promise<Delivery> {
    const { id, address, text } = letter;
    const reason = await persist(letter, deadline);
    if (reason) log("warn", `Chat: a message to ${address} was not delivered: ${reason}`);
    if (reason && !id.startsWith(NOTICE) && gateways.ownerAddress())
      void deliver(
        NOTICE + id,
        "owner",
        `A message to ${address} was not delivered: ${reason}\n${fenced(oneLine(text, 200))}`,
      );
    if (!reason && letter.isReport)
      note({
        type: "reports",
        address,
        texts: [...(reports.get(address) ?? []), head(text, MOST_RECALLED)].slice(-MOST_REPORTS),
      });
    note({ type: "outcome", id, address, at: Date.now(), reason });
    underway.delete(id);
    if (reason) host.announce({ topic: "chat" });
    return toDelivery(reason);
  }

  function enqueue(letter: Letter): void {
    const { id, address, at } = letter;
    const deadline = steadyNow() + Math.max(at + PATIENCE_MS - Date.now(), GRACE_MS);
    const carried = (lastTo.get(address) ?? Promise.resolve()).then(() => carry(letter, deadline));
    underway.set(id, carried);
    lastTo.set(address, carried);
  }

  /** The message is in the journal by the time that this returns, if the disk has room. */
  function deliver(
    id: string,
    to: string,
    text: string,
    extras?: Pick<Letter, "buttons" | "isReport">,
  ): Promise<Delivery> {
    if (outcomes.has(id)) return Promise.resolve(toDelivery(outcomes.get(id)!.reason));
    const address = (to === "owner" && gateways.ownerAddress()) || to;
    if (!letters.has(id)) note({ type: "letter", id, address, text, ...extras, at: Date.now(), sent: 0 });
    resume();
    return underway.get(id)!;
  }

  function resume(): void {
    for (const letter of letters.values()) if (!underway.has(letter.id)) enqueue(letter);
  }

  return {
    deliver,
    resume,
    /** The latest reports that went to a chat since this was last asked. */
    takeReports(address: string): string[] {
      const texts = reports.get(address) ?? [];
      if (texts.length > 0) note({ type: "reports", address, texts: [] });
      return texts;
    },
    status: (platform: Platform) => ({
      waiting: [...letters.values()].filter(({ address }) => address.startsWith(platform)).length,
      failed: [...outcomes.values()]
        .flatMap(({ address, reason, at }) => (reason && address.startsWith(platform) ? { address, reason, at } : []))
        .slice(-MOST_SHOWN),
    }),
  };
}

const toDelivery = (reason?: string): Delivery => (reason ? { sent: false, reason } : { sent: true });
