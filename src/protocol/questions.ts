// Approvals and the model's own questions are one mechanism: a logged question that any client may answer.
import * as T from "../base/json-schema.ts";
import { Choice } from "../base/schema.ts";
import { View } from "./views.ts";

export const Question = T.Object({
  kind: Choice(["approval", "choice"], {
    description: "An approval's choices have the ids allow, always_allow, deny and always_deny",
  }),
  title: T.String(),
  reason: T.Optional(T.String({ description: "Why it is asked" })),
  view: T.Optional(View),
  choices: T.Array(T.Object({ id: T.String(), label: T.String(), detail: T.Optional(T.String()) })),
  freeText: T.Optional(T.Boolean({ description: "Words are welcome, beside a choice or in place of one" })),
  selected: T.Optional(T.String({ description: "The choice to start on, such as the one in force" })),
  secret: T.Optional(T.Boolean({ description: "The words are a credential: typed hidden, and never logged" })),
});
export type Question = T.Static<typeof Question>;

export const Answer = T.Object(
  { choice: T.Optional(T.String()), text: T.Optional(T.String()) },
  { description: "With neither field, the question was dismissed, or its time ran out" },
);
export type Answer = T.Static<typeof Answer>;
