import * as T from "../../base/json-schema.ts";
import { locate } from "../../base/files.ts";
import { once } from "../../base/once.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import { setupProcesses } from "./processes/index.ts";

const BashInput = T.Object({
  command: T.String(),
  timeout: T.Optional(T.Number({ description: "ms, default 120000" })),
  cwd: T.Optional(T.String()),
  unsandboxed: T.Optional(T.Boolean({ description: "Asks the user" })),
});

export const shell: Plugin = {
  name: "shell",
  setup(api) {
    const load = once(() => import("./run.ts"));
    const folderOf = (cwd = ".") => locate(cwd, api.places);

    api.tool({
      name: "bash",
      description: "Run a command in a sandbox, without stdin. Each call is a new shell in the workspace, or in cwd.",
      input: BashInput,
      target: ({ command }) => command,
      effects: ({ command, cwd, unsandboxed = false }) => [{ kind: "run", command, cwd: folderOf(cwd), unsandboxed }],
      preview: ({ command }) => ({ type: "terminal", command }),
      run: async (args, context) =>
        (await load()).runCommand(api, { ...args, cwd: folderOf(args.cwd) }, context, table),
    });
    const table = setupProcesses(api, folderOf);
    api.on("duringStep", () => {
      if (api.unhurried) return;
      api.exec.warm();
      load().catch(() => {});
    });
  },
};
