// What must outlive the daemon: each conversation's sessions, and the runs.
import { join } from "node:path";
import { openJournal } from "../../session/journal.ts";
import type { Conversation, Run } from "../service.ts";

/** One of a conversation's sessions. */
export interface Chapter {
  session: string;
  to: Conversation;
  workspace: string;
  at: number;
  /** The conversation has started afresh since. */
  closed?: boolean;
}

type Entry = ({ type: "chapter" } & Chapter) | ({ type: "run"; id: string } & Partial<Run>);

const MOST_ENDED_RUNS = 5000;
const MOST_CLOSED_CHAPTERS = 20_000;

export function keyOf(to: Conversation): string {
  if ("session" in to) return `session ${to.session}`;
  return "agent" in to ? `agent ${JSON.stringify([to.agent, to.thread])}` : `plain ${to.key}`;
}

/** Adds to a set of ids, and takes the oldest out of `from` once there are too many. */
function age(ids: Set<string>, id: string, most: number, from: Map<string, unknown>): void {
  for (const oldest of ids.add(id)) {
    if (ids.size <= most) break;
    ids.delete(oldest);
    from.delete(oldest);
  }
}

export type Ledger = ReturnType<typeof openLedger>;

export function openLedger(home: string) {
  const runs = new Map<string, Run>();
  const unended = new Set<Run>();
  const chapters = new Map<string, Chapter>();
  const latest = new Map<string, Chapter>();
  const [ended, closed] = [new Set<string>(), new Set<string>()];

  function fold(entry: Entry): void {
    if (entry.type === "chapter") {
      const { type: _type, ...chapter } = entry;
      chapters.set(chapter.session, chapter);
      if (!chapter.closed) return void latest.set(keyOf(chapter.to), chapter);
      if (latest.get(keyOf(chapter.to))?.session === chapter.session) latest.delete(keyOf(chapter.to));
      return age(closed, chapter.session, MOST_CLOSED_CHAPTERS, chapters);
    }
    const { type: _type, ...facts } = entry;
    const run = Object.assign(runs.get(entry.id) ?? ({} as Run), facts);
    runs.set(run.id, run);
    if (!run.report) return void unended.add(run);
    unended.delete(run);
    // The session's log has these.
    Object.assign(run, { text: "", attachments: undefined, title: undefined });
    age(ended, run.id, MOST_ENDED_RUNS, runs);
  }

  function* snapshot(): Generator<Entry> {
    for (const chapter of chapters.values()) yield { type: "chapter", ...chapter };
    for (const run of runs.values()) if (!run.passing) yield { type: "run", ...run };
  }

  const { record, note, sync } = openJournal({ path: join(home, "runs.jsonl"), version: 1, fold, snapshot });

  function close(to: Conversation): void {
    const chapter = latest.get(keyOf(to));
    if (chapter) record({ type: "chapter", ...chapter, closed: true });
  }

  return {
    runs: runs as ReadonlyMap<string, Run>,
    unended: unended as ReadonlySet<Run>,
    chapters: chapters as ReadonlyMap<string, Chapter>,
    latest: (to: Conversation) => latest.get(keyOf(to)),
    close,
    sync,
    begin(chapter: Chapter): Chapter {
      close(chapter.to);
      record({ type: "chapter", ...chapter });
      return chapter;
    },
    /** A run that cannot be stored does not begin. One that has ended has done so, whatever the disk says. */
    update(run: Pick<Run, "id" | "passing">, facts: Partial<Run>): Run {
      (run.passing ? fold : facts.report ? note : record)({ type: "run", id: run.id, ...facts });
      return runs.get(run.id)!;
    },
  };
}
