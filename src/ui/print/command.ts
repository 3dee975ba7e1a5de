// A slash command in place of a prompt.
import type { SessionClient } from "../../client/session.ts";
import type { TurnReport } from "../../protocol/events.ts";
import { addCost, addUsage, NO_USAGE } from "../../protocol/parts.ts";
import type { Update } from "../../protocol/methods.ts";
import { viewText } from "./view.ts";

/** A script's prompt may be a stranger's text, so it reaches no command that changes settings, trust or files. */
const COMMAND = /^\/(compact|context|usage|cost|doctor)(?:\s+([^]*))?$/;

export function commandIn(session: SessionClient, prompt: string) {
  const [, name, argument = ""] = COMMAND.exec(prompt) ?? [];
  if (!name) return undefined;
  const spent: Pick<TurnReport, "usage" | "cost"> = { usage: NO_USAGE, cost: 0 };
  return {
    hear({ event }: Update): void {
      if (event?.type !== "model.responded") return;
      spent.usage = addUsage(spent.usage, event.usage);
      spent.cost = addCost(spent.cost, event.cost);
    },
    async run(): Promise<TurnReport> {
      const startedAt = Date.now();
      const { views } = await session.call("session.command", { name, argument });
      const [result, ms] = [views.map(viewText).join("\n"), Date.now() - startedAt];
      return { outcome: "done", result, ms, ...spent, steps: 0, filesChanged: [], denials: [], check: null };
    },
  };
}
