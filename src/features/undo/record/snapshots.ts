// Keeps the bytes of the whole workspace safe through one turn, within the budget.
import { basename, dirname } from "node:path";
import { once } from "../../../base/once.ts";
import { count } from "../../../base/text.ts";
import { type Census, readCensus, writeCensus } from "../store/census.ts";
import { indexStamp } from "../store/git.ts";
import { shown, statOf, toRaw } from "../store/paths.ts";
import { runnerFor, type Surroundings } from "../store/programs.ts";
import { MB, type Store, tickOf } from "../store/store.ts";
import { type Change, lacksCopy, look, sizeOf, surelySame, type Version } from "../store/version.ts";
import { coverageFor, PRIVATE } from "./coverage.ts";
import { createLender, isHeavy } from "./lender.ts";
import { createScanner, TOO_MANY } from "./scanner.ts";
import { bytesKept, entriesIn, type Entry, takeCensus, type Tree } from "./tree.ts";
import { createWatcher, isDue, nextTurnOfLoop, type Suspects } from "./watch.ts";

const OVER_BUDGET = "there was no room within undo.max_store_mb";

const bytesOf = (files: Entry[]) => files.reduce((sum, { after }) => sum + sizeOf(after.stamp), 0);

export type Snapshots = ReturnType<typeof createSnapshots>;

/** With `known`, it takes up where a killed turn left off. */
export function createSnapshots(api: Surroundings, store: Store, known?: Tree) {
  const closing = new AbortController();
  const run = runnerFor(api, closing.signal);
  const coverage = coverageFor(api);
  const watcher = createWatcher(!known);
  const tree: Tree = known ?? new Map();
  const scanner = createScanner(store, tree, coverage, watcher, run, closing.signal);
  /** Half of the budget is for the files as the turn finds them, and half for what it makes. */
  const half = (api.settings.undo.max_store_mb * MB) / 2;
  const room = { found: half, made: half };
  /** What file tools have seen, which the tree may not have yet. */
  const captured = new Map<string, Version>();
  /** What had no copy when the turn began. */
  let exposed: Entry[] = [];

  function keep({ path, before, after }: Entry, purse: keyof typeof room): void {
    const size = sizeOf(after.stamp);
    // As room runs short, large files go without first, so that a growing log cannot crowd out the sources.
    const affordable = size <= (size > MB / 4 ? room[purse] / 2 : room[purse]);
    const why = coverage.refuses(path, size) ?? (affordable ? undefined : OVER_BUDGET);
    if (why) return void (after.why = why);
    const previous = captured.get(path) ?? before;
    store.keep(path, after, previous);
    if (after.copy !== previous?.copy) room[purse] -= size;
  }

  async function keepAll(files: Entry[], purse: keyof typeof room): Promise<void> {
    // Where all fit, a folder's files stay side by side in the store.
    if (bytesOf(files) > room[purse] / 2) files.sort((a, b) => sizeOf(a.after.stamp) - sizeOf(b.after.stamp));
    for (const file of files) {
      if (closing.signal.aborted) return;
      keep(file, purse);
      if (isDue()) await nextTurnOfLoop();
    }
  }

  /** Does the light part of the baseline, and gives the rest, which waits until a command needs it. */
  const survey = once(async (): Promise<() => Promise<Census>> => {
    const takenAt = Date.now() - tickOf(statOf(toRaw(store.workspace))?.ctimeMs ?? 0);
    const index = indexStamp(store.workspace);
    store.create();
    const earlier = await readCensus(store, run);
    await scanner.survey(earlier, createLender(run, store.workspace));
    room.found -= bytesKept(tree);
    const files = entriesIn(tree, lacksCopy);

    const finish = once(async () => {
      await keepAll(files, "found");
      closing.signal.throwIfAborted();
      exposed = entriesIn(
        tree,
        (version) => version.why === TOO_MANY || (lacksCopy(version) && version.why !== PRIVATE),
      );
      const pages = new Set(earlier?.folders.map(({ page }) => page));
      const census = { takenAt, index, folders: takeCensus(store, tree) };
      scanner.rely(census);
      if (index !== earlier?.index || census.folders.some(({ page }) => page && !pages.has(page)))
        writeCensus(store, census);
      return census;
    });
    if (!isHeavy(files.length, bytesOf(files))) await finish();
    return finish;
  });

  async function changesIn(suspects?: Suspects): Promise<Change[]> {
    const changes = await scanner.changes(suspects);
    const files = changes.filter((change): change is Entry => change.after?.kind === "file");
    await keepAll(files, "made");
    return changes.filter(({ before, after }) => !surelySame(before, after));
  }

  return {
    coverage,
    tree,
    survey,

    /** Once this is done, every file is safe. */
    baseline: async (): Promise<Census> => (await survey())(),

    /** What is at a path now, with a copy. It does not wait for the baseline. */
    capture(path: string): Version | undefined {
      const after = look(path);
      if (after?.kind !== "file") return after;
      keep({ path, before: tree.get(dirname(path))?.entries.get(basename(path)), after }, "made");
      captured.set(path, after);
      return after;
    },

    /** What has changed since the last look, by the watcher's word where that can be trusted. */
    catchUp: async (): Promise<Change[]> => changesIn(await watcher.take()),

    /** The same, by looking at everything. Writes through a memory map or a hard link raise no event. */
    rescan: (): Promise<Change[]> => changesIn(),

    /** What people should know is not safe, before commands run. */
    warning(): string | undefined {
      if (exposed.length === 0) return undefined;
      const first = exposed.slice(0, 3).map(({ path }) => shown(path, store.workspace));
      const names = first.join(", ") + (exposed.length > 3 ? ", ..." : "");
      return `Snapshots skip ${count(exposed.length, "path")} (${names}), so undo cannot restore what commands do there. The limits are undo.max_file_mb, undo.max_store_mb, and 1 MB for a file that git ignores.`;
    },

    close(): void {
      closing.abort();
      watcher.close();
    },
  };
}
