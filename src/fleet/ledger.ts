// What this machine knows of a batch: which runs have started and ended, each task's result, and the money spent.
import { join } from "node:path";
import { openJournal } from "../session/journal.ts";
import type { Ended, ResultRecord } from "./run.ts";

export type TaskRecord = ResultRecord & {
  id: string;
  /** Null where the task changed nothing, or has not finished. */
  branch: string | null;
  /** The git folder that has the branch, and the commit that the task started from. */
  repository: string;
  base: string;
  attempts?: { outcome: string; lines: number; total_cost_usd: number | null; session_id: string }[];
};

/** A run's key is its task's key, a dash, and the number of the attempt. */
type Entry =
  | { type: "asked"; task: string; wording: string }
  | { type: "started"; run: string; commit: string; session: string }
  | { type: "ended"; run: string; ended: Ended }
  | { type: "spent"; dollars: number }
  | { type: "reported"; task: string; record: TaskRecord }
  | { type: "dropped"; task: string; runs: string[] };

type EntryOf<Type> = Extract<Entry, { type: Type }>;

export function openLedger(folder: string) {
  const state = {
    asked: new Map<string, EntryOf<"asked">>(),
    started: new Map<string, EntryOf<"started">>(),
    ended: new Map<string, EntryOf<"ended">>(),
    reported: new Map<string, EntryOf<"reported">>(),
    spent: 0,
  };
  const { asked, started, ended, reported } = state;

  function fold(entry: Entry): unknown {
    if (entry.type === "spent") return (state.spent += entry.dollars);
    if (entry.type === "asked") return asked.set(entry.task, entry);
    if (entry.type === "started") return started.set(entry.run, entry);
    if (entry.type === "ended") return ended.set(entry.run, entry);
    if (entry.type === "reported") return reported.set(entry.task, entry);
    for (const run of entry.runs) for (const each of [started, ended]) each.delete(run);
    return reported.delete(entry.task);
  }

  const snapshot = (): Entry[] => [
    { type: "spent", dollars: state.spent },
    ...asked.values(),
    ...started.values(),
    ...ended.values(),
    ...reported.values(),
  ];
  return Object.assign(state, openJournal({ path: join(folder, "ledger.jsonl"), version: 1, fold, snapshot }));
}
