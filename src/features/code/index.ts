import * as T from "../../base/json-schema.ts";
import { oneLine } from "../../base/text.ts";
import type { Plugin, Turn } from "../../plugin/plugin.ts";

export const code: Plugin = {
  name: "code",
  setup(api) {
    if (api.settings.bare) return;
    let turn: Turn;
    api.on("afterReply", (_reply, current) => void (turn = current));
    api.tool({
      name: "code",
      description:
        "Run the body of an async JavaScript function, to make many tool calls in one step. `await tools.NAME(args)` gives a tool's text, or throws it. You see only what you console.log or return. There are no modules, timers or other I/O.",
      input: T.Object({ code: T.String() }),
      offeredTo: () => api.settings.code_mode === true,
      target: ({ code }) => oneLine(code),
      // Each call that it makes passes the gate by itself.
      effects: () => [],
      run: async ({ code }, context) => (await import("./run.ts")).runCode(api, code, turn, context),
    });
  },
};
