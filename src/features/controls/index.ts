// What the user steers a session with: its model, its mode, mentions of files, and the model's own questions.
import { isLean } from "../../plugin/lean.ts";
import { newFromUser } from "../../plugin/model.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import { MODE_MEANINGS, PERMISSION_MODES } from "../../protocol/names.ts";
import { textOf } from "../../protocol/parts.ts";
import { askTool } from "./ask.ts";

const COMMANDS = {
  model: { description: "Choose the model", argument: "[PROVIDER/ID]" },
  thinking: { description: "Choose how hard the model thinks", argument: "[LEVEL]" },
  permissions: { description: "List the rules in force, or forget a saved one", argument: "[forget]" },
  rename: { description: "Name this session", argument: "[NAME]" },
  export: { description: "Save this conversation as Markdown", argument: "[FILE]" },
  doctor: { description: "Say what this session has found, skipped, or cannot use" },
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
    api.on("onInput", async ({ parts }) => {
      const model = parts.some(({ type }) => type === "media") && (await api.model());
      if (model && !model.facts.vision)
        api.note(
          `${model.name} cannot see pictures, and gets only their names. If it can, set vision = true under [providers.NAME.models.ID] in config.toml.`,
          { level: "warning" },
        );
    });
    api.on("beforeStep", async (turn) => {
      const words = textOf(newFromUser(api.session.prompt, "controls").flatMap(({ parts }) => parts));
      if (words.includes("@") || (words && isLean(api.settings, turn.model)))
        await (await import("./mentions.ts")).attachMentions(api, turn, words);
    });
    if (api.attended && !api.settings.bare) api.tool(askTool(api));
  },
};
