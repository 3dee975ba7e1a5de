// The keys of AGENT.md.
import * as T from "../../base/json-schema.ts";
import { Choice, Closed, Dictionary } from "../../base/schema.ts";
import { SettingsSchema } from "../../plugin/settings.ts";
import { ADDRESS } from "../../protocol/groups/chat.ts";
import { PERMISSION_MODES, THINKING_LEVELS } from "../../protocol/names.ts";

/** What `tools` can name, and the tools that each stands for. Tools that are not here, every agent has. */
export const TOOLS: Record<string, string[]> = {
  read: ["read"],
  ls: ["read"],
  grep: ["grep"],
  find: ["find"],
  edit: ["edit", "apply_patch"],
  write: ["write"],
  bash: ["bash", "process", "git_commit"],
  web_fetch: ["web_fetch"],
  web_search: ["web_search"],
};

const Text = T.String({ pattern: "\\S", title: "text that is not empty" });
const text = T.Optional(Text);
const flag = T.Optional(T.Boolean({ title: "true or false" }));
const list = <Item extends T.TSchema>(item: Item) => T.Optional(T.Array(item, { title: "a list, such as [a, b]" }));
const whole = T.Optional(T.Integer({ minimum: 1, title: "a whole number of at least 1" }));
const dollars = T.Optional(T.Number({ exclusiveMinimum: 0, title: "US dollars, such as 2.50" }));
const model = T.Optional(T.String({ pattern: "^[^/\\s]+/\\S+$", title: "PROVIDER/ID" }));
const thinking = T.Optional(Choice(THINKING_LEVELS));

export const Server = T.Object(
  {
    command: text,
    cwd: text,
    url: T.Optional(T.String({ pattern: "^(https?://|\\$\\{)", title: "a URL that starts with http:// or https://" })),
  },
  { title: "a map with a command or a url" },
);

/** `delegation`, `collaboration` and `budget` may be written short. This is their long form. */
export const Keys = Closed(
  {
    name: text,
    title: text,
    description: text,
    icon: text,
    model,
    thinking,
    workspace: text,
    instructions: list(Text),
    tools: list(Choice(Object.keys(TOOLS))),
    skills: list(Text),
    plugins: list(T.String({ pattern: "^\\w[\\w.@-]*$", title: "the name of an installed plugin" })),
    extensions: list(Text),
    mcp: T.Optional(Dictionary(T.Unknown(), { title: "a map from names to servers" })),
    delegation: T.Optional(
      Closed({ enabled: flag, maxChildren: whole, model, thinking }, { title: "true, false or a map" }),
    ),
    collaboration: T.Optional(
      Closed({ enabled: flag, contacts: list(Text), acceptTasks: flag }, { title: "true, false or a map" }),
    ),
    schedule: list(
      Closed(
        {
          name: text,
          cron: Text,
          timezone: text,
          message: Text,
          deliver: T.Optional(
            T.String({ pattern: `^none$|${ADDRESS.source}`, title: "owner, none, or a chat such as telegram:12345" }),
          ),
          catch_up: flag,
        },
        { title: "a map with cron and message" },
      ),
    ),
    timeout: SettingsSchema.properties.timeout,
    permission: T.Optional(Choice(PERMISSION_MODES)),
    budget: T.Optional(
      Closed(
        { daily: dollars, run: dollars, steps: whole, tokens: whole },
        { title: "US dollars a day, or a map of daily, run, steps and tokens" },
      ),
    ),
    verify: text,
  },
  { title: "a map of keys, such as `name: Scribe`" },
);
export type Keys = T.Static<typeof Keys>;

export function inLongForm(keys: Record<string, unknown>): Record<string, unknown> {
  const long = { ...keys };
  for (const key of ["delegation", "collaboration"])
    if (typeof keys[key] === "boolean") long[key] = { enabled: keys[key] };
  if (typeof keys.budget === "number") long.budget = { daily: keys.budget };
  return long;
}
