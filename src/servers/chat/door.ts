// Who is heard. Everyone is refused until the settings name them, or they bring a pairing code.
import { randomInt } from "node:crypto";
import { UserError } from "../../base/errors.ts";
import { randomId } from "../../base/ids.ts";
import { inert, oneLine } from "../../base/text.ts";
import { placesFor } from "../../config/places.ts";
import { saveSettings } from "../../config/save.ts";
import type { Residence } from "../../host/resident.ts";
import type { Platform } from "../../protocol/groups/chat.ts";
import { isCommand } from "./desk.ts";
import type { Gateways } from "./gateways.ts";
import type { Inbox, Message } from "./inbox.ts";
import type { Post } from "./outbox.ts";
import { type Incoming, notSetUp } from "./platform.ts";

/** Without the letters and digits that look alike. */
const CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const CODE_MS = 600_000;
const MOST_REMEMBERED = 1000;
const MOST_SHOWN = 5;

export function createDoor({ home, env, host }: Residence, gateways: Gateways, inbox: Inbox, outbox: Post) {
  const codes = new Map<Platform, { code: string; expiresAt: number }>();
  const strangers = new Map<string, { platform: Platform; id: string; name: string }>();

  /** A Telegram link sends the code as `/start CODE`. */
  function takeCode(platform: Platform, text: string): boolean {
    const { code, expiresAt = 0 } = codes.get(platform) ?? {};
    return expiresAt > Date.now() && text.split(" ").at(-1)!.toUpperCase() === code && codes.delete(platform);
  }

  async function welcome(platform: Platform, { id, address, user }: Message): Promise<void> {
    const { owner = user, allow = [] } = gateways.settingsOf(platform);
    const [key, value] = owner === user ? ["owner", user] : ["allow", [...new Set([...allow, user])]];
    await saveSettings(placesFor(home, env), "user", [{ path: ["chat", platform, key], value }]);
    void outbox.deliver(
      id,
      address,
      `Paired${owner === user ? ": you are the owner" : ""}. Write to me, or try /help.`,
    );
    inbox.finish(id);
    await gateways.refresh();
  }

  /** A stranger is answered once, only in private, and leaves nothing on disk. */
  async function refuse(platform: Platform, { chat, user, name, direct }: Incoming): Promise<void> {
    const key = `${platform}:${user}`;
    if (strangers.has(key)) return;
    strangers.set(key, { platform, id: user, name: oneLine(inert(name), 40) });
    if (strangers.size > MOST_REMEMBERED) strangers.delete(strangers.keys().next().value!);
    host.announce({ topic: "chat" });
    if (!direct) return;
    const link = gateways.linkTo(platform);
    const [part] = link.split(`This bot is private. Send a pairing code, or give its owner your id: \`${user}\``);
    await link.send(chat, part!, { key: randomId(), buttons: [] });
  }

  return {
    /** Gives the message if it is to be acted on. It is on disk by then. */
    async admit(platform: Platform, incoming: Incoming): Promise<Message | undefined> {
      const { chat, mark, ...rest } = incoming;
      const address = `${platform}:${chat}`;
      const message = { ...rest, id: `chat:${platform}:${incoming.id}`, address, text: incoming.text.trim() };
      const { id, user, text, quoted, direct, addressed, files = [] } = message;
      if (inbox.has(id)) return undefined;
      const pairs = takeCode(platform, text);
      if (!pairs && !direct && !addressed && !isCommand(text)) return undefined;
      if (pairs) await welcome(platform, message);
      const allowed = gateways.allows(platform, user);
      const wanted = allowed && !pairs && Boolean(text || quoted || files.length > 0);
      if (wanted) inbox.record({ type: "received", message });
      if (!allowed) refuse(platform, incoming).catch(() => {});
      // What was refused is passed for good, even if its sender is allowed later.
      if (mark && (allowed || inbox.isMarked(address))) inbox.record({ type: "mark", address, mark });
      if (allowed) await inbox.sync();
      return wanted ? message : undefined;
    },
    async pair(platform: Platform) {
      await gateways.refresh();
      if (!gateways.all().some((gateway) => gateway.platform === platform)) throw new UserError(notSetUp(platform));
      const code = Array.from({ length: 8 }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join("");
      codes.set(platform, { code, expiresAt: Date.now() + CODE_MS });
      return codes.get(platform)!;
    },
    refused: (platform: Platform) =>
      [...strangers.values()]
        .flatMap(({ platform: own, id, name }) =>
          own === platform && !gateways.allows(platform, id) ? { id, name } : [],
        )
        .slice(-MOST_SHOWN),
  };
}
