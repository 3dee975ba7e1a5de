// Tells the agent's changes from everyone else's through one turn, and writes its journal.
import { utimesSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../../base/errors.ts";
import { isWithin } from "../../../base/files.ts";
import type { Release } from "../../../base/lock.ts";
import { once } from "../../../base/once.ts";
import { createQueue } from "../../../base/queue.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import { headOf } from "../store/git.ts";
import {
  appendLine,
  byPath,
  claimTurn,
  endTurn,
  fileOf,
  JOURNAL_FORMAT,
  type Line,
  pinTurn,
  type Recorded,
  removeTurn,
  versionsIn,
} from "../store/journal.ts";
import { shown, statOf, toRaw } from "../store/paths.ts";
import { runnerFor } from "../store/programs.ts";
import { keepToBudget } from "../store/prune.ts";
import { MB, openStore } from "../store/store.ts";
import { type Change, isFileOrLink, look, surelySame } from "../store/version.ts";
import { REGENERATED } from "./coverage.ts";
import { createSnapshots } from "./snapshots.ts";
import { entriesIn } from "./tree.ts";

/** While a command runs, the journal's time is kept this fresh. After a kill, that says when the command ended. */
export const HEARTBEAT_MS = 100;
/** File times lag the clock by up to a tick. */
const TICK_MS = 10;
const OFF = "snapshots were off (undo.enabled)";

export interface TurnFacts {
  id: string;
  prompt: string;
  /** Notes in the session's log that this turn has a journal, or that it turned out not to need one. */
  mark(changed: boolean): void;
  warnOnce(text: string): void;
}

export type Recorder = ReturnType<typeof createRecorder>;

export function createRecorder(api: PluginApi, { id, prompt, mark, warnOnce }: TurnFacts) {
  const { workspace } = api.places;
  const root = toRaw(workspace);
  const store = openStore(api.places);
  const budget = api.settings.undo.max_store_mb * MB;
  const journalPath = fileOf(store, id, "jsonl");
  const snapshots = createSnapshots(api, store);
  const changes: Recorded[] = [];
  const commandTimes: [start: number, end: number][] = [];
  /** Why there are no snapshots, from some point of the turn on. */
  let failure = api.settings.undo.enabled ? undefined : OFF;
  let calls = 0;
  let commands = 0;
  /** A tool may call other tools, so commands can nest. */
  let commandsRunning = 0;
  let head: string | undefined;
  let release: Release | undefined;
  const inLine = createQueue();

  const write = (entry: Line) => appendLine(journalPath, entry);
  /** Once this is done, a kill loses nothing. */
  const baseline = once(async () => appendLine(fileOf(store, id, "state"), await snapshots.baseline()));
  const note = (seen: Change[]) => seen.length > 0 && appendLine(fileOf(store, id, "state"), seen);
  const capture = (path: string) => (failure ? look(path) : snapshots.capture(path));

  /** Snapshot work runs one piece at a time. A failure does not stop the agent: it is told, and undo then declines. */
  function safely<Value>(work: () => Value | Promise<Value>): Promise<Value | undefined> {
    return inLine(async () => {
      try {
        return failure ? undefined : await work();
      } catch (error) {
        failure = `its snapshots failed (${messageOf(error)})`;
        api.note(`This turn cannot be undone: ${failure}.`, { level: "warning" });
      }
    });
  }

  async function begin(): Promise<void> {
    if (calls++ > 0) return;
    mark(true);
    await safely(async () => {
      store.create();
      release = await claimTurn(store, id);
      write({ type: "began", format: JOURNAL_FORMAT, prompt });
    });
  }

  function record(found: Change[], by: Recorded["by"]): void {
    const recorded = found.map((change) => ({ ...change, by }));
    for (const change of recorded) changes.push(change);
    if (failure) return;
    write({ type: "called", changes: recorded });
    if (commandsRunning > 0) write({ type: "calling" });
  }

  /** What has changed since the last look is a command's work if one was running, and otherwise someone else's. */
  async function catchUp(byCommand = commandsRunning > 0): Promise<void> {
    const found = await snapshots.catchUp();
    if (byCommand) record(found, "command");
    note(found);
  }

  /** Runs a file tool. It names what it writes, so it need not wait for the baseline. */
  async function writing<Value>(paths: string[], work: () => Promise<Value>): Promise<Value> {
    await begin();
    const seenByCommand = (path: string) => commandsRunning > 0 && !failure && isWithin(path, workspace);
    const targets = new Set(paths.filter((path) => !seenByCommand(path)).map(toRaw));
    // That command may end first, and what changes while none runs is taken for someone else's.
    const call = paths.some(seenByCommand) ? () => running(work) : work;
    if (targets.size === 0) return call();
    // Folders may be made for these paths, or be removed with them.
    for (const path of targets)
      if (!statOf(dirname(path)) || isWithin(dirname(dirname(path)), root)) targets.add(dirname(path));
    const writes = [...targets].map((path) => ({ path, before: capture(path) }));
    await safely(() => write({ type: "calling", writes }));
    try {
      return await call();
    } finally {
      const found = writes
        .map(({ path, before }) => ({ path, before, after: capture(path) }))
        .filter(({ before, after }) => !surelySame(before, after));
      if (failure) record(found, "tool");
      else await safely(() => record(found, "tool"));
    }
  }

  /** Runs something that may change any file. */
  async function running<Value>(work: () => Promise<Value>): Promise<Value> {
    await begin();
    const first = commands++ === 0;
    await safely(async () => {
      await baseline();
      const warning = first && snapshots.warning();
      if (warning) warnOnce(warning);
      if (first) head = headOf(workspace);
      await catchUp();
      write({ type: "calling" });
      commandsRunning++;
    });
    const start = Date.now();
    const beat = () => void safely(() => utimesSync(journalPath, new Date(), new Date()));
    const heartbeat = setInterval(beat, HEARTBEAT_MS);
    try {
      return await work();
    } finally {
      clearInterval(heartbeat);
      commandTimes.push([start - TICK_MS, Date.now()]);
      // It counts as running until its own look, since another sub-agent's look may come first.
      await safely(() => (commandsRunning--, catchUp(true)));
    }
  }

  /** Looks at everything. What raised no event is put down to a command if its time says so. */
  const reconcile = () =>
    safely(async () => {
      await baseline();
      await catchUp();
      const missed = await snapshots.rescan();
      const duringCommand = ({ path, after }: Change) => {
        const at = after?.kind === "file" ? statOf(path)?.ctimeMs : undefined;
        return at !== undefined && commandTimes.some(([start, end]) => at >= start && at <= end + 1);
      };
      record(missed.filter(duringCommand), "command");
      note(missed);
    });

  const pinChanges = () => safely(() => pinTurn(store, runnerFor(api), id, changes, budget / 2));

  /** Closes the journal, and gives the files that the agent changed. */
  async function end(): Promise<string[]> {
    try {
      if (calls === 0) return [];
      if (commands > 0) await reconcile();
      await pinChanges();
      const changed = [...byPath(store, changes)];
      await safely(async () => {
        const headMoved = commands > 0 && headOf(workspace) !== head;
        const uncovered = commands > 0 ? entriesIn(snapshots.tree, ({ why }) => why === REGENERATED) : [];
        if (changed.length > 0 || headMoved) {
          endTurn(store, id, { headMoved, uncovered: uncovered.map(({ path }) => path) });
        } else {
          removeTurn(store, id);
          mark(false);
        }
        await keepToBudget(store, budget);
      });
      // A journal with a gap would restore the wrong thing.
      if (failure && release) removeTurn(store, id);
      const files = changed.filter(([, runs]) => versionsIn(runs).some(isFileOrLink));
      return files.map(([path]) => shown(path, workspace)).sort();
    } finally {
      snapshots.close();
      release?.();
    }
  }

  return {
    id,
    store,
    changes,
    snapshots,
    /** How many calls that can change files have begun. */
    calls: () => calls,
    failure: () => failure,
    /** Starts on the baseline. A failure shows when a command needs it. */
    prepare: () => void (failure ?? snapshots.survey().catch(() => {})),
    writing,
    running,
    reconcile,
    pinChanges,
    end,
  };
}
