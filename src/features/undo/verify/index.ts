// Proof of "done": snaffle runs the user's check itself.
import * as T from "../../../base/json-schema.ts";
import { Closed } from "../../../base/schema.ts";
import { once } from "../../../base/once.ts";
import { oneLine, shellQuote } from "../../../base/text.ts";
import type { Plugin, Turn } from "../../../plugin/plugin.ts";
import { trackerOf } from "../turns.ts";

export const verify: Plugin = {
  name: "verify",
  setup(api) {
    const tracker = trackerOf(api);
    const checker = once(async () => (await import("./check.ts")).createChecker(api));

    api.on("beforeTurnEnd", async (_reply, turn) => {
      if (!api.settings.verify?.trim()) return;
      // In a conversation, an answer to a question claims no work.
      if (tracker.own?.size === 0) return;
      if ((api.attended || api.parent) && !tracker.own && !(await tracker.started(turn))?.calls()) return;
      return (await checker()).judge(turn);
    });

    api.on("afterTurn", async (turn) => {
      if (turn.report.check) await (await checker()).finish(turn);
    });

    if (!api.settings.git_commit) return;
    let current: Turn;
    api.on("beforeStep", (turn) => void (current = turn));
    api.tool({
      name: "git_commit",
      description:
        "Commit the changes that you have made in this session, and nobody else's. The project's check runs first, and must pass.",
      input: Closed({ message: T.String({ description: "The commit message", pattern: "\\S" }) }),
      target: ({ message }) => oneLine(message),
      effects: ({ message }) => [
        { kind: "run", command: `git commit -m ${shellQuote(message)}`, cwd: api.places.workspace, unsandboxed: false },
      ],
      run: async ({ message }) => (await import("./commit.ts")).commitIfGreen(api, await checker(), current, message),
    });
  },
};
