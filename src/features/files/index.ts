// Reading and changing files, pictures and PDFs included. Only the tools' faces load at start-up.
import { existsSync } from "node:fs";
import { UserError } from "../../base/errors.ts";
import * as T from "../../base/json-schema.ts";
import { locate } from "../../base/files.ts";
import { once } from "../../base/once.ts";
import type { Plugin, PluginApi } from "../../plugin/plugin.ts";
import type { Tool } from "../../plugin/tool.ts";
import type { Planner } from "./change/change.ts";
import { trackSeen } from "./seen.ts";

const reading = once(() => import("./read/read.ts"));
const changing = once(() => import("./change/index.ts"));

const ReadArgs = T.Object({ file_path: T.String(), offset: T.Optional(T.Integer()), limit: T.Optional(T.Integer()) });
const WriteArgs = T.Object({ file_path: T.String(), content: T.String() });
const EditArgs = T.Object({
  file_path: T.String(),
  old_string: T.String(),
  new_string: T.String(),
  replace_all: T.Optional(T.Boolean()),
});
const PatchArgs = T.Object({ input: T.String() });

const OPENAI_MODEL = /^openai\/|\/(gpt-|o\d|codex)/;
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gm;

export const files: Plugin = {
  name: "files",
  setup(api: PluginApi) {
    const seen = trackSeen(api);

    /** A write would make the folder again, and the work would go on in an empty project. */
    function assertWorkspace(): undefined {
      const { workspace } = api.places;
      if (!existsSync(workspace))
        throw new UserError(`The workspace ${workspace} is gone. Put it back to go on, or start in another folder.`);
    }
    api.on("beforeStep", assertWorkspace);

    /** Every tool that changes files makes a plan in memory. An approval shows it, and a run carries it out. */
    function changeTool<Input extends T.TSchema>(
      face: Pick<Tool<Input>, "name" | "description" | "input" | "offeredTo">,
      paths: (args: T.Static<Input>) => string[],
      planner: () => Promise<Planner<T.Static<Input>>>,
    ): void {
      api.tool({
        ...face,
        target: (args) => paths(args).join(", "),
        effects: (args) => paths(args).map((path) => ({ kind: "write", path: locate(path, api.places) })),
        preview: async (args) => (await changing()).preview(api, seen, await planner(), args),
        async run(args, { effects }) {
          assertWorkspace();
          return (await changing()).carryOut(api, seen, await planner(), args, effects);
        },
      });
    }

    api.tool({
      name: "read",
      description:
        "Read a text file, picture or PDF, or list a folder. Most files come whole. For part of one, give offset (first line or PDF page, from 1) and limit.",
      input: ReadArgs,
      target: (args) => args.file_path,
      effects: (args) => [{ kind: "read", path: locate(args.file_path, api.places) }],
      run: async (args, context) => (await reading()).read(api, seen, args, context),
    });
    changeTool(
      {
        name: "write",
        description: "Create a file and its folders, or replace one that you have read whole. Prefer edit for changes.",
        input: WriteArgs,
      },
      (args) => [args.file_path],
      async () => (await changing()).planWrite,
    );
    changeTool(
      {
        name: "edit",
        description:
          "Replace old_string with new_string in a file. It must match one place, unless replace_all. Keep it short. No need to read again after.",
        input: EditArgs,
      },
      (args) => [args.file_path],
      async () => (await changing()).planEdit,
    );
    if (!api.settings.bare) {
      changeTool(
        {
          name: "apply_patch",
          description:
            "Change files, all or nothing. input:\n*** Begin Patch\n*** Add File: path\n+line\n*** Update File: path\n*** Move to: path (optional)\n@@ enclosing line (optional)\n context\n-old\n+new\n*** Delete File: path\n*** End Patch",
          input: PatchArgs,
          offeredTo: (model) => OPENAI_MODEL.test(model.name),
        },
        (args) => [...new Set(Array.from(args.input.matchAll(PATCHED_FILE), ([, path]) => path!.trim()))],
        async () => (await changing()).planPatch,
      );
    }

    api.on("onInput", async (input) => {
      if (input.attachments.length > 0) await (await import("./media/attach.ts")).attach(api, input);
    });
  },
};
