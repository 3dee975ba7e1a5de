// `grep` and `find`, on ripgrep. Only their faces load at start-up.
import * as T from "../../base/json-schema.ts";
import { once } from "../../base/once.ts";
import { Choice } from "../../base/schema.ts";
import type { Plugin } from "../../plugin/plugin.ts";

const searching = once(() => import("./search.ts"));

const GrepArgs = T.Object({
  pattern: T.String(),
  path: T.Optional(T.String()),
  glob: T.Optional(T.String()),
  output_mode: T.Optional(Choice(["content", "files_with_matches", "count"])),
  ignore_case: T.Optional(T.Boolean()),
  context: T.Optional(T.Integer()),
  multiline: T.Optional(T.Boolean()),
  head_limit: T.Optional(T.Integer()),
});
/** Claude Code's names, which models use from habit. Lines are numbered with or without `-n`. */
const HABITS = ["-i", "-n", "-A", "-B", "-C", "type"] as const;
export type GrepArgs = T.Static<typeof GrepArgs> & Partial<Record<(typeof HABITS)[number], unknown>>;

const FindArgs = T.Object({ pattern: T.String(), path: T.Optional(T.String()), head_limit: T.Optional(T.Integer()) });
export type FindArgs = T.Static<typeof FindArgs>;

const target = ({ pattern, path }: FindArgs) => (path ? `${pattern} in ${path}` : pattern);

export const search: Plugin = {
  name: "search",
  setup(api) {
    if (api.settings.bare) return;
    api.tool({
      name: "grep",
      description:
        "Search files for a regex (ripgrep). Gives numbered lines. Skips git-ignored files unless path names them.",
      input: GrepArgs,
      alsoTakes: [...HABITS],
      target,
      effects: async (args) => [{ kind: "read", path: (await searching()).scopeOf(api, args.path, args.glob).root }],
      run: async (args, context) => (await searching()).grep(api, args, context),
    });
    api.tool({
      name: "find",
      description: "List files by glob, such as *.ts (any depth) or src/**/*.{c,h}. Skips what grep skips.",
      input: FindArgs,
      target,
      effects: async (args) => [{ kind: "read", path: (await searching()).scopeOf(api, args.path, args.pattern).root }],
      run: async (args, context) => (await searching()).find(api, args, context),
    });
  },
};
