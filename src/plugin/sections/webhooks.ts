import * as T from "../../base/json-schema.ts";
import { Choice, Closed, Dictionary } from "../../base/schema.ts";
import { ADDRESS } from "../../protocol/groups/chat.ts";
import { PERMISSION_MODES } from "../../protocol/names.ts";
import { amount, list, secret, text } from "./fields.ts";

const Values = T.Array(T.String({ title: "text in quotes" }), {
  description: "The values that this field of the payload may have",
  title: 'a list such as ["opened"], under a name that is in quotes if it holds dots',
});

const WebhookRule = Closed(
  {
    secret: T.Optional(secret("What deliveries are signed with")),
    message: text("What to do with a delivery"),
    events: list("Only these values of X-GitHub-Event start a run"),
    match: T.Optional(Dictionary(Values, { title: "a table" })),
    fields: list("The model sees only these fields of the payload"),
    agent: text("The agent that runs"),
    workspace: text("In place of an agent: the folder that a plain session works in"),
    profile: text("That session's profile"),
    permission: T.Optional(Choice(PERMISSION_MODES, { description: "That session's mode" })),
    deliver: T.Optional(
      T.String({
        description: "The chat that gets the reply, in place of the owner",
        pattern: `^none$|${ADDRESS.source}`,
        title: "owner, none, telegram:CHAT, discord:CHANNEL or twitch:CHANNEL",
      }),
    ),
    daily_budget_usd: amount("Once this is spent, deliveries wait for the next day"),
  },
  { title: "a table" },
);
export type WebhookRule = T.Static<typeof WebhookRule>;

export const WebhookSettings = T.Optional(Dictionary(WebhookRule));
