import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as T from "typebox";
import { UserError } from "../../base/errors.ts";
import { realPath, writeAtomically } from "../../base/files.ts";
import type { Plugin } from "../../plugin/plugin.ts";

export const files: Plugin = {
  name: "files",
  setup(api) {
    const locate = (path: string) => realPath(resolve(api.places.workspace, path));
    api.tool({
      name: "read",
      description: "Read a file.",
      input: T.Object({ file_path: T.String(), offset: T.Optional(T.Integer()), limit: T.Optional(T.Integer()) }),
      target: (args) => args.file_path,
      effects: (args) => [{ kind: "read", path: locate(args.file_path) }],
      run({ file_path, offset = 1, limit = 2000 }) {
        const lines = readFileSync(locate(file_path), "utf8").split("\n");
        return lines.slice(offset - 1, offset - 1 + limit).join("\n");
      },
    });
    api.tool({
      name: "write",
      description: "Create or replace a file.",
      input: T.Object({ file_path: T.String(), content: T.String() }),
      target: (args) => args.file_path,
      effects: (args) => [{ kind: "write", path: locate(args.file_path) }],
      run({ file_path, content }) {
        writeAtomically(locate(file_path), content);
        return "Written.";
      },
    });
    api.tool({
      name: "edit",
      description: "Replace text in a file.",
      input: T.Object({
        file_path: T.String(),
        old_string: T.String(),
        new_string: T.String(),
        replace_all: T.Optional(T.Boolean()),
      }),
      target: (args) => args.file_path,
      effects: (args) => [{ kind: "write", path: locate(args.file_path) }],
      run({ file_path, old_string, new_string, replace_all }) {
        const pieces = readFileSync(locate(file_path), "utf8").split(old_string);
        if (pieces.length === 1) throw new UserError("old_string is not in the file.");
        if (pieces.length > 2 && !replace_all) throw new UserError("old_string matches more than once.");
        writeAtomically(locate(file_path), pieces.join(new_string));
        return "Edited.";
      },
    });
  },
};
