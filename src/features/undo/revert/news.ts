// An undo may come from another process, so the model hears of it when its next turn begins.
import { existsSync } from "node:fs";
import { firstFew } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import { byPath, fileOf, readJournal, readUndoing } from "../store/journal.ts";
import { shown } from "../store/paths.ts";
import { openStore } from "../store/store.ts";
import { mark, type Past } from "../turns.ts";

const MOST_NAMED = 30;

export async function catchUpOnTurns(api: PluginApi, { turns }: Past): Promise<void> {
  const store = openStore(api.places);
  for (const [turn, told] of turns) {
    // A killed turn is settled before this one changes more. In a fork, it may still be running elsewhere.
    if (existsSync(fileOf(store, turn, "state")))
      await (await import("./history.ts")).loadTurn(api, store, turn).catch(() => {});
    const undone = existsSync(fileOf(store, turn, "undone"));
    const journal = undone === told.undone ? undefined : readJournal(store, turn);
    if (!journal) continue;
    const changes = readUndoing(store, turn)?.changes ?? journal.changes;
    const paths = [...byPath(store, changes).keys()].map((path) => shown(path, store.workspace));
    const names = firstFew(paths, MOST_NAMED).join(", ");
    const what = undone ? "undid" : "brought back";
    if (paths.length > 0)
      api.tell(
        `The user ${what} the changes that you made for "${journal.prompt}" in: ${names}. Read a file again before you rely on it.`,
        { keep: true },
      );
    mark(api, { turn, undone });
  }
}
