import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Plugin, PluginApi } from "../../plugin/plugin.ts";
import type { Hub } from "./hub.ts";

/** The user's files that may declare servers, the weakest first. */
export function userFiles({ places, settings }: Pick<PluginApi, "places" | "settings">): string[] {
  if (settings.bare || places.skipsUserFiles) return [];
  const others = [".codex/config.toml", ".claude.json"].map((name) => join(places.userHome, name));
  return [...others, join(places.home, "mcp.json")].filter((file) => existsSync(file));
}

export const mcp: Plugin = {
  name: "mcp",
  setup(api) {
    let hub: Hub | undefined;
    async function look(): Promise<void> {
      const files = userFiles(api);
      if (!hub && !files[0] && !api.settings.mcp_config && !api.found.declarations.some(({ kind }) => kind === "mcp"))
        return;
      hub ??= (await import("./hub.ts")).createHub(api);
      await hub.look(files);
    }
    api.on("onSettings", look);
    api.command({
      name: "mcp",
      description: "Check the MCP servers, restart one, or sign in to one",
      argument: "[restart|login NAME]",
      async run(argument, signal) {
        await look();
        return (await import("./status.ts")).runSlash(api, hub, argument, signal);
      },
    });
    return look();
  },
};
