// Chat gateways.
import * as T from "../../base/json-schema.ts";
import { Choice, Nullable } from "../../base/schema.ts";
import { method } from "../method.ts";

export const PLATFORMS = ["telegram", "discord", "twitch"] as const;
export type Platform = (typeof PLATFORMS)[number];

/** `owner`, or one chat: `telegram:CHAT[/TOPIC]`, `discord:CHANNEL`, `discord:@USER` or `twitch:CHANNEL`. */
export const ADDRESS = /^(owner|telegram:-?\d+(\/\d+)?|discord:@?\d+|twitch:[a-z\d_]+)$/;

export type Delivery = { sent: true } | { sent: false; reason: string };

/** How the daemon's other parts reach people in chat. */
export interface Outbox {
  /**
   * Stores the Markdown, and tries to send it for up to a day, across restarts. It settles once it is sent or given up,
   * and never rejects. The owner is told of a failure. The same `id` again, within a week, sends nothing more and
   * settles the same way: so after a restart, call it again to learn the outcome.
   */
  deliver(id: string, address: string, text: string): Promise<Delivery>;
  /** Whether the address `owner` leads anywhere. If not, a delivery to it fails at once. */
  hasOwner(): boolean;
  /** The chat that the session is answering just now, if its input came from one. */
  addressOf(session: string): string | undefined;
}

export const GatewayStatus = T.Object({
  platform: Choice(PLATFORMS),
  state: Choice(["connecting", "connected", "failing"]),
  problem: Nullable(T.String()),
  bot: Nullable(T.String({ description: "The bot's name, once the platform has told it" })),
  agent: Nullable(T.String({ description: "Who answers" })),
  owner: Nullable(T.String()),
  allow: T.Array(T.String()),
  refused: T.Array(T.Object({ id: T.String(), name: T.String() }), { description: "The latest who were not allowed" }),
  waiting: T.Integer({ description: "Messages in the outbox" }),
  failed: T.Array(T.Object({ address: T.String(), reason: T.String(), at: T.Integer() }), {
    description: "The latest that were given up",
  }),
});
export type GatewayStatus = T.Static<typeof GatewayStatus>;

export const CHAT_METHODS = {
  "chat.status": method(
    "Applies the `chat` settings as they are now, and says how each platform stands. The news topic is `chat`",
    { reconnect: T.Optional(Choice(PLATFORMS, { description: "Connect to it anew, as after a change of token" })) },
    T.Array(GatewayStatus),
  ),
  "chat.pair": method(
    "Makes a code. Whoever first sends it to the bot is allowed, and becomes the owner if there is none",
    { platform: Choice(PLATFORMS) },
    T.Object({ code: T.String(), expiresAt: T.Integer() }),
  ),
};
