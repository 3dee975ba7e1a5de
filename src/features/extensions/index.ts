// The user's plugins: modules and lamps. Other features take a Claude plugin's parts from `api.found`.
import { dirname, join } from "node:path";
import type { Plugin } from "../../plugin/plugin.ts";
import { textPart, toParts } from "../../protocol/parts.ts";

export const extensions: Plugin = {
  name: "extensions",
  async setup(api) {
    const manage = () => import("./slash.ts");
    let unload: (() => Promise<void>) | undefined;
    async function load(): Promise<void> {
      await unload?.();
      unload = api.found.plugins.length > 0 ? await (await import("./load.ts")).loadPlugins(api) : undefined;
    }

    api.command({
      name: "plugins",
      description: "List plugins, or turn one on or off",
      argument: "[enable NAME | disable NAME]",
      needsIdle: true,
      run: async (argument, signal) => (await manage()).runPlugins(api, argument, signal),
    });
    api.command({
      name: "reload",
      description: "Read settings, instructions, skills, hooks and plugins again",
      needsIdle: true,
      run: async () => (await manage()).reload(api),
    });
    if (api.settings.bare) return;

    // The agent hears at once whether a lamp that it writes is valid, so it needs no tool for that.
    const drafts = join(api.places.workspace, ".snaffle/plugins");
    api.on("aroundTool", async ({ effects }, next) => {
      const result = await next();
      const written = effects.flatMap((effect) => (effect.kind === "write" ? effect.path : []));
      const manifest = written.find((path) => path.endsWith("/lamp.json") && dirname(dirname(path)) === drafts);
      if (!manifest || result.isError) return result;
      const verdict = await (await import("./lamp.ts")).reviewLamp(dirname(manifest));
      return { ...result, content: [...toParts(result.content), textPart(verdict)] };
    });
    api.on("diagnose", async () => (await manage()).findings(api));
    api.on("onSettings", load);
    await load();
  },
};
