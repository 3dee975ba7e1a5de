// Keeps the bytes of the whole workspace safe through one turn, within the budget.
import { appendFileSync, closeSync, openSync } from "node:fs";
import { basename, dirname } from "node:path";
import { count } from "../../../base/text.ts";
import { once } from "../../../base/once.ts";
import { borrow, indexStamp } from "../store/git.ts";
import { stateLine } from "../store/journal.ts";
import { inFolder, shown, statOf, toRaw } from "../store/paths.ts";
import { runnerFor, type Surroundings } from "../store/programs.ts";
import { MB, roomFor, type Store, tickOf } from "../store/store.ts";
import { type Change, type Folders, sizeOf, surelySame } from "../store/version.ts";
import { isSettled, openCensus, writeCensus } from "./census.ts";
import { coverageFor, PRIVATE } from "./coverage.ts";
import { createTree, type Entry, TOO_MANY } from "./tree.ts";
import { createWatcher, isDue, nextTurnOfLoop, type Suspects } from "./watch.ts";

/** Up to this, a project is copied whole and owes nothing to git. More is copied only once a command needs it. */
const LIGHT_BYTES = 32 * MB;
const LIGHT_FILES = 2000;
/** Fewer files than this are quicker to look at than to keep in a census. */
const WORTH_A_CENSUS = 500;
const OVER_BUDGET = "there was no room within undo.max_store_mb";

const newFiles = (changes: Change[]) => changes.filter((change): change is Entry => change.after?.kind === "file");
const smallestFirst = (files: Entry[]) => files.sort((a, b) => sizeOf(a.after.stamp) - sizeOf(b.after.stamp));
const isLight = (files: Entry[]) =>
  files.length <= LIGHT_FILES && files.reduce((sum, { after }) => sum + sizeOf(after.stamp), 0) <= LIGHT_BYTES;

export type Snapshots = ReturnType<typeof createSnapshots>;

/** With `known`, it takes up where a killed turn left off. */
export function createSnapshots(api: Surroundings, store: Store, statePath: string, known?: Folders) {
  const root = toRaw(api.places.workspace);
  const coverage = coverageFor(api);
  const watcher = createWatcher(!known);
  const tree = createTree(root, coverage, watcher, known);
  /** Half of the budget is for the files as the turn finds them, and half for what it makes. */
  const half = (api.settings.undo.max_store_mb * MB) / 2;
  const room = { found: half, made: half };
  /** What had no copy when the turn began. */
  let exposed: string[] = [];
  const closing = new AbortController();
  const run = runnerFor(api, closing.signal);

  function keep({ path, before, after }: Entry, purse: keyof typeof room = "made"): void {
    const needed = roomFor(after.stamp);
    // As room runs short, large files go without first, so that a growing log cannot crowd out the sources.
    const affordable = needed <= (needed > MB / 4 ? room[purse] / 2 : room[purse]);
    const why = coverage.refuses(path, sizeOf(after.stamp)) ?? (affordable ? undefined : OVER_BUDGET);
    if (why) return void (after.why = why);
    if (before?.racy || !store.find(after)) store.keep(path, after, before);
    if (after.copy !== before?.copy) room[purse] -= needed;
  }

  async function keepAll(files: Entry[], purse?: keyof typeof room): Promise<void> {
    for (const file of smallestFirst(files)) {
      if (closing.signal.aborted) return;
      keep(file, purse);
      if (purse === "found" && !file.after.copy && file.after.why !== PRIVATE) exposed.push(file.path);
      if (isDue()) await nextTurnOfLoop();
    }
  }

  function versionAt(relative: string) {
    const path = inFolder(root, relative);
    return tree.folders.get(dirname(path))?.get(basename(path));
  }

  /** Does the light part of the baseline, and gives the rest, which waits until a command needs it. */
  const survey = once(async (): Promise<(() => Promise<void>) | undefined> => {
    const facts = { takenAt: Date.now() - tickOf(statOf(root)?.ctimeMs ?? 0), index: indexStamp(store.workspace) };
    store.create();
    const earlier = openCensus(store, run);
    if ((await earlier?.isSound()) && !closing.signal.aborted) tree.adopt(earlier);
    else earlier?.close();
    room.found -= tree.census()?.room() ?? 0;
    await tree.refresh();

    const uncopied = tree.find(({ kind, copy, why }) => (kind === "file" && !copy) || why === TOO_MANY);
    exposed = uncopied.flatMap(({ path, after }) => (after.why ? path : []));
    if (!isLight(newFiles(uncopied)) && !closing.signal.aborted) await borrow(run, store.workspace, versionAt);
    const files = newFiles(uncopied).filter(({ after }) => !after.copy);

    async function finish(): Promise<void> {
      await keepAll(files, "found");
      const census = tree.census();
      const outdated = tree.find(isSettled).length > WORTH_A_CENSUS || (census && census.index !== facts.index);
      if (!outdated || closing.signal.aborted) return;
      tree.adopt(writeCensus(store, run, tree, facts, census));
    }
    return isLight(files) ? void (await finish()) : finish;
  });

  /** Once this is done, every file is safe, and a kill loses nothing. */
  const baseline = once(async () => {
    await (
      await survey()
    )?.();
    const file = openSync(statePath, "a", 0o600);
    try {
      for (const [folder, entries] of tree.folders) {
        if (tree.resting.has(folder)) appendFileSync(file, tree.census()!.line(folder));
        if (entries.size > 0 || !tree.resting.has(folder)) appendFileSync(file, stateLine(folder, entries));
      }
    } finally {
      closeSync(file);
    }
  });

  async function changesIn(suspects?: Suspects): Promise<Change[]> {
    const changes: Change[] = [];
    await tree.refresh(suspects, changes);
    await keepAll(newFiles(changes));
    return changes.filter(({ before, after }) => !surelySame(before, after));
  }

  return {
    coverage,
    tree,
    survey,
    baseline,
    keep,

    /** What has changed since the last look, by the watcher's word where that can be trusted. */
    catchUp: async (): Promise<Change[]> => changesIn(await watcher.take()),

    /** The same, by looking at everything. Writes through a memory map or a hard link raise no event. */
    rescan: (): Promise<Change[]> => changesIn(),

    /** Brings the state on disk up to date. */
    note(changes: Change[]): void {
      const lines = changes.map(({ path, after }) => stateLine(dirname(path), [[basename(path), after]]));
      if (lines.length > 0) appendFileSync(statePath, lines.join(""));
    },

    /** What people should know is not safe, before commands run. */
    warning(): string | undefined {
      if (exposed.length === 0) return undefined;
      const first = exposed.slice(0, 3).map((path) => shown(path, api.places.workspace));
      const names = first.join(", ") + (exposed.length > 3 ? ", ..." : "");
      return `Snapshots skip ${count(exposed.length, "path")} (${names}), so undo cannot restore what commands do there. The limits are undo.max_file_mb, undo.max_store_mb, and 1 MB for a file that git ignores.`;
    },

    close(): void {
      closing.abort();
      tree.close();
    },
  };
}
