// Settings, as panels: data that a front draws once, so that a new setting or a plugin needs no UI code.
import * as T from "../../base/json-schema.ts";
import { Choice, Dictionary } from "../../base/schema.ts";
import { method } from "../method.ts";
import { View } from "../views.ts";
import { CommandResult } from "./sessions.ts";

const Values = Dictionary(T.Unknown());
const workspace = T.Optional(T.String({ description: "The daemon's own, if left out" }));
const place = {
  workspace,
  panel: T.String(),
  scope: T.Optional(Choice(["user", "project"], { description: "Whose config.toml a form shows" })),
};

export const PanelAction = T.Object({
  id: T.String({ description: "It lapses once what it would act on has changed" }),
  label: T.String(),
  input: T.Optional(Dictionary(T.Unknown(), { description: "The JSON Schema of its form" })),
  values: T.Optional(Dictionary(T.Unknown(), { description: "What the form starts with. A secret is `(hidden)`" })),
  fallbacks: T.Optional(Dictionary(T.Unknown(), { description: "What holds where a field is left empty" })),
  confirm: T.Optional(T.String({ description: "A question to put first" })),
  command: T.Optional(T.String({ description: "The slash command that it runs, for which it needs a session" })),
});
export type PanelAction = T.Static<typeof PanelAction>;

export const PanelItem = T.Object({
  name: T.String(),
  detail: T.Optional(T.String()),
  tag: T.Optional(T.String()),
  state: T.Optional(Choice(["ok", "skipped", "broken"])),
  actions: T.Array(PanelAction),
});
export type PanelItem = T.Static<typeof PanelItem>;

export const PanelPage = T.Object({
  about: T.Optional(T.String()),
  warnings: T.Array(T.String()),
  views: T.Array(View),
  items: T.Optional(T.Array(PanelItem)),
  actions: T.Array(PanelAction),
  form: T.Optional(PanelAction),
  scoped: T.Optional(T.Boolean({ description: "A project can have its own values for the form" })),
});
export type PanelPage = T.Static<typeof PanelPage>;

export const SETTINGS_METHODS = {
  "settings.panels": method(
    "Lists the panels, those of enabled plugins last",
    { workspace },
    T.Array(T.Object({ name: T.String(), title: T.String(), group: T.String() })),
  ),
  "settings.panel": method("What a panel shows now. It holds no secret", place, PanelPage),
  "settings.act": method(
    "Runs an action or saves a form, unless its id has lapsed. Open sessions take up the change. The news topic is `settings`",
    { ...place, action: T.String(), input: T.Optional(Values), session: T.Optional(T.String()) },
    CommandResult,
  ),
};
