// Language servers: the `lsp` tool, and new errors with each edit. With no server configured, this costs one failed stat.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "../../plugin/plugin.ts";

export const lsp: Plugin = {
  name: "lsp",
  async setup(api) {
    let detach: (() => Promise<void>) | undefined;

    async function look(): Promise<void> {
      const wanted =
        api.found.declarations.some(({ kind }) => kind === "lsp") || existsSync(join(api.places.home, "lsp.json"));
      void detach?.();
      detach = wanted && !api.settings.bare ? await (await import("./attach.ts")).attach(api) : undefined;
    }

    api.on("onSettings", look);
    api.on("onClose", () => detach?.());
    await look();
  },
};
