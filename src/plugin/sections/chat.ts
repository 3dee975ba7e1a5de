import * as T from "../../base/json-schema.ts";
import { list, secret, section, text, url } from "./fields.ts";

// A number could lose digits, so ids are text.
const userId = (description?: string) =>
  T.String({ description, pattern: "^\\d+$", title: 'a user id of digits in quotes, such as "1290000000000000123"' });

const common = {
  token: T.Optional(secret("The bot's token")),
  owner: T.Optional(userId("The user who gets approvals and notices, and who alone answers them")),
  allow: T.Optional(
    T.Array(userId(), { description: "Other users who may talk to the bot", title: 'a list such as ["123", "456"]' }),
  ),
  agent: text("The agent that answers. Without one, each chat is a plain session"),
  workspace: text("Where plain sessions work, in place of the daemon's workspace"),
  base_url: url("Replaces the platform's address"),
};

export const ChatSettings = section({
  telegram: section(common),
  discord: section(common),
  twitch: section({ ...common, channels: list("The channels to join, beside the bot's own") }),
});
export type GatewaySettings = NonNullable<T.Static<typeof ChatSettings>["twitch"]>;
