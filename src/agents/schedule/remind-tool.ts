import * as T from "../../base/json-schema.ts";
import { Closed } from "../../base/schema.ts";
import type { Plugin } from "../../plugin/plugin.ts";

const duration = (description: string) =>
  T.Optional(T.String({ description, pattern: "^(\\d+(\\.\\d+)? ?[smhd] ?)*$", title: "a duration such as 1h30m" }));

const Reminding = Closed({
  message: T.Optional(T.String({ maxLength: 4000, description: "What to do then, complete in itself" })),
  in: duration("Such as 20m or 2d"),
  at: T.Optional(T.String({ description: "Such as 2027-03-01T09:00" })),
  every: duration("Repeats"),
  cron: T.Optional(T.String()),
  timezone: T.Optional(T.String({ description: "IANA name. Default: the machine's" })),
  cancel: T.Optional(T.String({ description: "A reminder's id" })),
});
export type Reminding = T.Static<typeof Reminding>;

export const remindPlugin = (run: (args: Reminding, session: string) => Promise<string>): Plugin => ({
  name: "reminders",
  setup(api) {
    // A sub-agent ends with its task.
    if (api.parent || api.settings.bare) return;
    api.tool({
      name: "remind",
      description:
        "Wakes you later with a message, once or repeatedly, and sends your reply to the user. With no arguments, gives the time and your reminders.",
      input: Reminding,
      target: ({ message, cancel }) => cancel ?? message ?? "",
      effects: () => [],
      run: (args) => run(args, api.session.id),
    });
  },
});
