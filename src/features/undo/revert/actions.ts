// Diff, undo and redo, for the command line and the slash commands alike. `turns` are ids, the oldest first.
import { renameSync, rmSync } from "node:fs";
import { UserError } from "../../../base/errors.ts";
import { withLock } from "../../../base/lock.ts";
import { count } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { Ask } from "../../../plugin/services.ts";
import type { FileDiff } from "../../../protocol/views.ts";
import { fileOf, type Journal, readJournal, readUndoing, writeUndoing } from "../store/journal.ts";
import { shown } from "../store/paths.ts";
import { MB, openStore, type Store } from "../store/store.ts";
import type { Change } from "../store/version.ts";
import { applyPlan } from "./apply.ts";
import { isUndone, loadTurn } from "./history.ts";
import { type Plan, planReversal } from "./plan.ts";
import { caveats, diffOf, fileChanges, isHarmless, needsAsking, outcomeLines, questionFor, titleOf } from "./words.ts";

export interface Outcome {
  text: string;
  /** `partly` means that something is named as not restored. */
  done: "wholly" | "partly" | "not";
}

export interface Consent {
  yes?: boolean;
  /** Overwrite other people's edits where they clash. */
  force?: boolean;
  ask: Ask;
}

const NO_SNAPSHOTS = "it has no snapshots. They were off, failed, or have been removed";

const isStuck = ({ left }: Plan) => left.some(({ stuck }) => stuck);
const toFinish = (verb: string) => `The disk is full or read-only. Once it can be written, ${verb} again to finish.`;

const planFor = (api: PluginApi, store: Store, changes: Change[], force: boolean) =>
  planReversal(store, changes, force, api.settings.undo.max_file_mb * MB);

export function standing(api: PluginApi, turns: string[]): string[] {
  const store = openStore(api.places);
  return turns.filter((id) => !isUndone(store, id));
}

export async function diffLast(api: PluginApi, turns: string[]): Promise<FileDiff[]> {
  const store = openStore(api.places);
  const id = standing(api, turns).at(-1);
  if (!id) return [];
  const journal = await loadTurn(api, store, id);
  if (!journal) throw new UserError(`Cannot show ${titleOf(id)}: ${NO_SNAPSHOTS}.`);
  return fileChanges(store, journal.changes).map((change) => diffOf(store, change));
}

export async function undoLast(api: PluginApi, turns: string[], consent: Consent): Promise<Outcome> {
  const id = standing(api, turns).at(-1);
  if (id) return undoTurns(api, [id], consent);
  return { text: "Nothing to undo: no turn's changes to files are on record, or all are undone.", done: "not" };
}

export async function undoTurns(
  api: PluginApi,
  turns: string[],
  { yes, force = false, ask }: Consent,
): Promise<Outcome> {
  const store = openStore(api.places);
  const journals: Journal[] = [];
  for (const id of turns) {
    const journal = await loadTurn(api, store, id);
    // Going on to an older turn would restore a state that the user did not ask for.
    if (!journal) return { text: `Cannot undo ${titleOf(id)}: ${NO_SNAPSHOTS}. Nothing was changed.`, done: "not" };
    journals.push(journal);
  }

  const all = journals.flatMap(({ changes }) => changes);
  const preview = !yes && planFor(api, store, all, force);
  if (preview && needsAsking(preview)) {
    const title = journals.length === 1 ? titleOf(turns[0]!, journals[0]) : count(journals.length, "turn");
    const question = questionFor(store, title, preview);
    const answer = await ask(question);
    const listing = question.view?.type === "text" ? question.view.text : "";
    if (!answer)
      return { text: `${question.title}\n${listing}\nNothing was changed. Add --yes to go ahead.`, done: "not" };
    if (answer.choice !== "yes" && answer.choice !== "force") return { text: "Nothing was changed.", done: "not" };
    force ||= answer.choice === "force";
  }

  return withLock(store.folder, async () => {
    const lines: string[] = [];
    let whole = true;
    for (const journal of journals.toReversed().filter(({ id }) => !isUndone(store, id))) {
      // Planned again, since files may have changed while the question waited.
      const plan = planFor(api, store, journal.changes, force);
      const steps = plan.steps.map(({ path, before, after }) => ({ path, before, after }));
      const stuck = fileOf(store, journal.id, "stuck");
      writeUndoing(store, journal.id, [...(readUndoing(store, journal.id, "stuck")?.changes ?? []), ...steps]);
      rmSync(stuck, { force: true });
      const result = await applyPlan(store, plan);
      whole &&= result.left.every(isHarmless);
      lines.push(
        ...outcomeLines(store, "Undid", titleOf(journal.id, journal), result),
        ...caveats(store, journal, result),
      );
      if (result.left.some(({ conflict }) => conflict))
        lines.push("To overwrite the edits that clash, redo, then undo with --force.");
      if (!isStuck(result)) continue;
      // The turn stays the next to be undone. Otherwise trying again would take back the one before it.
      renameSync(fileOf(store, journal.id, "undone"), stuck);
      return { text: [...lines, toFinish("undo")].join("\n"), done: "not" };
    }
    return { text: lines.join("\n") || "Another snaffle has just undone it.", done: whole ? "wholly" : "partly" };
  });
}

export async function redoLast(api: PluginApi, turns: string[]): Promise<Outcome> {
  const store = openStore(api.places);
  const nothing: Outcome = { text: "Nothing to redo.", done: "not" };
  if (!turns.some((id) => isUndone(store, id))) return nothing;
  return withLock(store.folder, async () => {
    // Of turns undone in one go, the oldest was undone last.
    const [last] = turns
      .flatMap((id) => {
        const undoing = readUndoing(store, id);
        return undoing ? { id, ...undoing } : [];
      })
      .sort((a, b) => b.at - a.at);
    if (!last) return nothing;
    const title = titleOf(last.id, readJournal(store, last.id));
    const result = await applyPlan(store, planFor(api, store, last.changes, false));
    if (isStuck(result))
      return { text: [...outcomeLines(store, "Redid", title, result), toFinish("redo")].join("\n"), done: "partly" };
    rmSync(fileOf(store, last.id, "undone"));
    const unplaced = new Set(result.left.map(({ path }) => path));
    const copies = last.changes.flatMap(({ path, before }) => {
      const copy = unplaced.has(path) && store.unpack(before);
      return copy ? `${shown(path, store.workspace)} as it was before the undo: ${copy}` : [];
    });
    const text = [...outcomeLines(store, "Redid", title, result), ...copies].join("\n");
    return { text, done: result.left.every(isHarmless) ? "wholly" : "partly" };
  });
}
