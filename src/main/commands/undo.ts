import { createInterface } from "node:readline/promises";
import { inert } from "../../base/text.ts";
import { placesFor } from "../../config/places.ts";
import { standing, undoLast } from "../../features/undo/revert/actions.ts";
import { turnsIn } from "../../features/undo/revert/history.ts";
import { startOf, storedTurns } from "../../features/undo/store/journal.ts";
import { openStore } from "../../features/undo/store/store.ts";
import { IN_WORKTREE } from "../../features/undo/turns.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Ask } from "../../plugin/services.ts";
import { findSession, listSessions, readEvents, readHeader } from "../../session/shelf.ts";
import { viewText } from "../../ui/print/view.ts";
import { defineSubcommand, type FlagValues, WORKSPACE_FLAG } from "../cli.ts";
import { withSession } from "../local.ts";
import { printOutcome } from "../output.ts";

export const TURN_FLAGS = {
  session: { type: "string", value: "ID", help: "That session's turns, in place of all in this folder" },
  workspace: WORKSPACE_FLAG,
} as const;

/** The store knows every session's turns, but only the logs know of later ones that have no snapshots. */
function turnsOfFolder(api: PluginApi): string[] {
  const { home, workspace } = api.places;
  const turns = new Set(storedTurns(openStore(api.places)));
  const newest = startOf(standing(api, [...turns]).at(-1) ?? "0");
  for (const { id, updatedAt } of listSessions(home, workspace)) {
    if (updatedAt < newest) break;
    for (const turn of turnsIn(readEvents(home, id))) if (!turn.endsWith(IN_WORKTREE)) turns.add(turn);
  }
  return [...turns].sort();
}

/** Runs `work` on the turns that the flags choose. No log is written to, so their session may be open elsewhere. */
export function withTurns<Value>(
  flags: FlagValues<typeof TURN_FLAGS>,
  work: (api: PluginApi, turns: string[]) => Promise<Value>,
): Promise<Value> {
  const { home, workspace: here } = placesFor(flags.workspace ?? ".", process.env);
  const id = flags.session === undefined ? undefined : findSession(home, here, flags.session);
  const workspace = id ? readHeader(home, id).workspace : here;
  return withSession({ workspace }, (_, api) => work(api, id ? turnsIn(readEvents(home, id)) : turnsOfFolder(api)));
}

const askOnTerminal: Ask = async ({ title, view, choices }) => {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((done) => terminal.on("close", () => done("")));
  process.stderr.write(`${inert(title)}\n${view ? viewText(view) : ""}\n`);
  const offer = choices.map(({ id, label }) => `[${id[0]}] ${label}`).join("  ");
  const typed = (await Promise.race([terminal.question(`${offer}: `).catch(() => ""), closed])).trim().toLowerCase();
  terminal.close();
  return { choice: choices.find(({ id }) => typed && id.startsWith(typed))?.id };
};

export default defineSubcommand({
  usage: { undo: "Take back what the agent's last turn did to files. Run it again to go further back" },
  flags: {
    yes: { type: "boolean", short: "y", help: "Do not ask first" },
    force: { type: "boolean", help: "Overwrite other edits where they clash with the agent's. Redo brings them back" },
    ...TURN_FLAGS,
  },
  examples: ["snaffle undo", "snaffle undo --session 3f9a --yes"],
  run: (_, { yes, force, ...flags }) =>
    withTurns(flags, (api, turns) => undoLast(api, turns, { yes, force, ask: askOnTerminal })).then(printOutcome),
});
