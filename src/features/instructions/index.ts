import { join } from "node:path";
import { isWithin, readText, realPath } from "../../base/files.ts";
import type { Plugin } from "../../plugin/plugin.ts";

export const instructions: Plugin = {
  name: "instructions",
  setup(api) {
    if (api.settings.bare) return;
    api.context({
      name: "AGENTS.md",
      text() {
        const path = realPath(join(api.places.workspace, "AGENTS.md"));
        // A cloned project could link it to one of the user's keys.
        const text = isWithin(path, api.places.workspace) ? readText(path) : undefined;
        return text?.trim() && `The project's instructions, from AGENTS.md:\n${text}`;
      },
    });
  },
};
