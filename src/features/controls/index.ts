// What the user steers a session with: its model, its mode, mentions of files, and the model's own questions.
import type { Plugin } from "../../plugin/plugin.ts";
import { PERMISSION_MODES } from "../../protocol/names.ts";
import { askTool } from "./ask.ts";
import { attachMentions } from "./mentions.ts";
import { MODE_MEANINGS } from "./modes.ts";

const COMMANDS = {
  model: { description: "Choose the model", argument: "[PROVIDER/ID]" },
  thinking: { description: "Choose how hard the model thinks", argument: "[LEVEL]" },
  permissions: { description: "List the rules in force, or forget a saved one", argument: "[forget]" },
  rename: { description: "Name this session", argument: "[NAME]" },
  export: { description: "Save this conversation as Markdown", argument: "[FILE]" },
};

export const controls: Plugin = {
  name: "controls",
  setup(api) {
    for (const name of Object.keys(COMMANDS) as (keyof typeof COMMANDS)[]) {
      api.command({
        name,
        ...COMMANDS[name],
        run: async (argument, signal) => (await import("./commands.ts")).commands[name](api, argument.trim(), signal),
      });
    }
    for (const permission of PERMISSION_MODES) {
      api.command({
        name: permission,
        description: MODE_MEANINGS[permission],
        async run() {
          await api.configure({ permission, profile: api.settings.profile === "plan" ? "build" : undefined });
          return `Mode: ${permission}. ${MODE_MEANINGS[permission]}.`;
        },
      });
    }
    api.on("beforeStep", (turn) => attachMentions(api, turn));
    if (api.attended && !api.settings.bare) api.tool(askTool(api));
  },
};
