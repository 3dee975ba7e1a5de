// A session's changes hunk by hunk, and reverting one of them.
import { readFileSync } from "node:fs";
import { attempt } from "../../../base/attempt.ts";
import { UserError } from "../../../base/errors.ts";
import { isWithin } from "../../../base/files.ts";
import { shortHash } from "../../../base/ids.ts";
import { withLock } from "../../../base/lock.ts";
import { fenced, head } from "../../../base/text.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { Check, Event } from "../../../protocol/events.ts";
import type { Hunk, Review } from "../../../protocol/groups/workspace.ts";
import { appendLine, fileOf, isRunning, readJournal, startOf } from "../store/journal.ts";
import { onDisk } from "../store/paths.ts";
import type { Surroundings } from "../store/programs.ts";
import { MB, openStore, type Store } from "../store/store.ts";
import { type Change, look, sizeOf, surelySame, type Version } from "../store/version.ts";
import { applyPlan } from "./apply.ts";
import { isUndone, loadTurn, turnsIn } from "./history.ts";
import { flipSafely, hunksIn, splitHunks } from "./hunks.ts";
import { type Plan, planReversal } from "./plan.ts";
import { diffOf, fileChanges } from "./words.ts";

const MOST_FILES = 300;
const MOST_TOLD_CHARACTERS = 4000;

async function turnOf(store: Store, id: string): Promise<Review["turns"][number]> {
  const journal = readJournal(store, id);
  if (!journal) return { id, prompt: "", state: "lost" };
  const running = !journal.ending && (await isRunning(store, id));
  return { id, prompt: journal.prompt, state: running ? "running" : isUndone(store, id) ? "undone" : "done" };
}

/** The changes of one turn, or of all that stand. Call it under the store's lock, since a turn has one reader at a time. */
async function load(api: Surroundings, store: Store, events: Iterable<Event>, only?: string) {
  const turns = await Promise.all(turnsIn(events).map((id) => turnOf(store, id)));
  const changes: Change[][] = [];
  for (const { id, state } of turns)
    if (only ? id === only && state !== "running" : state === "done")
      changes.push((await loadTurn(api, store, id))?.changes ?? []);
  return { turns, changes: changes.flat() };
}

const idOf = ({ path, before, after }: Change) => shortHash(`${path}\0${before?.stamp}`) + shortHash(`${after?.stamp}`);

/** A change beside the file as it is now. One that is not an edit to text is a single hunk. */
function examine(api: Surroundings, store: Store, change: Change) {
  const largest = api.settings.undo.max_file_mb * MB;
  const { path, before, after } = change;
  const diff = diffOf(store, change);
  const now = look(path);
  const bytes = now?.kind === "file" && sizeOf(now.stamp) <= largest && attempt(() => readFileSync(onDisk(path)));
  const [old, fresh] = diff.hunks ? [store.read(before), store.read(after)] : [];
  const texts = old && fresh && bytes ? ([old, fresh, bytes] as const) : undefined;
  const edits = texts && hunksIn(...texts);

  const holds = (version?: Version) =>
    surelySame(now, version) || (bytes && now?.mode === version?.mode && store.read(version)?.equals(bytes));
  const hunks = splitHunks(diff.hunks).map((text, index): Hunk => {
    const state = edits?.stateOf(text) ?? (holds(after) ? "applied" : holds(before) ? "reverted" : "overtaken");
    return { id: `${idOf(change)}-${index}`, text, state };
  });

  /** `folders` are those above the file that the agent removed. */
  function planFlip({ text, state }: Hunk, folders: Change[]): Plan {
    const whole = state === "applied" ? [change, ...folders] : [{ path, before: after, after: before }];
    if (!texts) return planReversal(store, whole, false, largest);
    const next = flipSafely(...texts, text);
    if (!next) return { steps: [], left: [{ path, why: "its lines cannot be told from those around them" }] };
    const kept = { ...now!, copy: store.invent(texts[2], now!.mode).copy };
    return { steps: [{ path, before: kept, after: store.invent(next, now!.mode), probable: false }], left: [] };
  }

  return { file: { ...diff, hunks }, planFlip };
}

export function review(api: Surroundings, events: Event[], turn?: string): Promise<Review> {
  const store = openStore(api.places);
  return withLock(store.folder, async () => {
    const { turns, changes } = await load(api, store, events, turn);
    const all = fileChanges(store, changes);
    const files = all.slice(0, MOST_FILES).map((change) => examine(api, store, change).file);
    return { turns, files, more: all.length - files.length, check: receiptOf(events, turns, files, turn) };
  });
}

/** The turn's receipt, or the latest. It is stale once the files are known to differ from those that it saw. */
function receiptOf(events: Event[], turns: Review["turns"], files: Review["files"], turn?: string): Check | null {
  const endings = events.filter((event) => event.type === "turn.ended");
  const ending = turn ? endings.find(({ at }) => at >= startOf(turn)) : endings.findLast(({ check }) => check);
  if (!ending?.check) return null;
  const stale =
    turns.some(({ id, state }) => state === "undone" || startOf(id) > ending.at) ||
    files.some(({ hunks }) => hunks.some(({ state }) => state === "reverted"));
  return { ...ending.check, stale: ending.check.stale || stale };
}

export function setHunk(api: PluginApi, turn: string | undefined, id: string, wanted: Hunk["state"]): Promise<void> {
  const store = openStore(api.places);
  return withLock(store.folder, async () => {
    const { turns, changes } = await load(api, store, api.session.events(), turn);
    const change = fileChanges(store, changes).find((each) => id.startsWith(`${idOf(each)}-`));
    const { file, planFlip } = change ? examine(api, store, change) : {};
    const hunk = file?.hunks.find((each) => each.id === id);
    if (!change || !file || !hunk) throw new UserError("The agent has changed this file since. Look at it again.");
    if (hunk.state === wanted) return;
    const refusal = (why: string) => new UserError(`${file.path} was left as it is: ${why}.`);
    if (hunk.state === "overtaken") throw refusal("these lines have changed again since");

    const folders = changes.filter(
      ({ path, before, after }) => before?.kind === "folder" && !after && isWithin(change.path, path),
    );
    const { steps, left } = await applyPlan(store, planFlip!(hunk, folders));
    if (left[0]) throw refusal(left[0].why);
    for (const { path, before, after } of steps)
      appendLine(fileOf(store, turns.at(-1)!.id, "reviewed"), { path, before, after });
    const did = wanted === "reverted" ? "reverted" : "brought back";
    const shown = hunk.text && `\n${fenced(head(hunk.text, MOST_TOLD_CHARACTERS), "diff")}`;
    const news = `The user ${did} this change of yours to ${file.path}. Read the file again before you rely on it.`;
    api.tell(news + shown, { keep: true });
    api.note(`You ${did} a change to ${file.path}.`);
  });
}
