// Hooks in Claude Code's format. With none declared, nothing more loads.
import type { Plugin } from "../../plugin/plugin.ts";

export const hooks: Plugin = {
  name: "hooks",
  async setup(api) {
    let attached = false;
    async function attach(): Promise<void> {
      if (attached || !api.found.declarations.some(({ kind }) => kind === "hook")) return;
      attached = true;
      (await import("./events.ts")).attachHooks(api);
    }
    api.on("onSettings", attach);
    await attach();
  },
};
