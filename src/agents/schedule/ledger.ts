// Jobs, their runs and what they have spent. Each change is one entry, so a crash never leaves half of one.
import { openJournal } from "../../session/journal.ts";
import type { JobRun, JobStatus } from "../../protocol/groups/schedules.ts";
import type { Conversation } from "../service.ts";
import type { Timing } from "./times.ts";

export interface Job {
  id: string;
  kind: JobStatus["kind"];
  name: string;
  to: Conversation;
  message: string;
  /** A webhook has none. */
  timing?: Timing;
  /** A time that has long passed is let go, and not made up for. */
  skipsLate?: boolean;
  /** A chat address, or `none`. Left out, the owner's if there is one. */
  deliver?: string;
  /** A webhook's own budget. An agent's holds besides. */
  dailyUsd?: number;
}

/** How a job stands. */
export interface Mark {
  job: Job;
  /** The first due time that has not been dealt with. */
  next: number | null;
  /** When `next` was worked out. */
  seenAt: number;
  paused: string | null;
  /** When it was removed, or ran for the last time. Its log stays for a while. */
  goneAt: number | null;
  /** In a row. */
  failures: number;
  /** The size of its context after the last run. */
  tokens: number;
}

/** One run of a job, or misses in a row. */
export interface Entry extends JobRun {
  /** A webhook's delivery, until its run has ended. */
  payload?: string | null;
  /** A report or a notice, until the outbox has settled it. */
  post?: { id: string; address: string; text: string } | null;
}

/** All that is kept of a job. */
export interface Page extends Mark {
  /** The oldest first. */
  runs: Map<string, Entry>;
  /** A webhook's latest deliveries, each by its id and by a digest of its body. */
  deliveries: Set<string>;
}

export interface Change {
  mark?: Partial<Mark>;
  /** Each is merged into the run of its id. */
  runs?: (Partial<Entry> & { id: string })[];
  deliveries?: string[];
  spent?: Spending;
}

interface Spending {
  account: string;
  day: string;
  dollars: number;
}

type Line = ({ type: "changed"; job: string } & Change) | { type: "spent"; spent: Spending };

/** Of each job. Runs that went well do not push out the others. */
const KEPT = { done: 20, others: 100, deliveries: 20_000 };
const GONE_KEPT_MS = 30 * 86_400_000;

export const isOpen = ({ state }: Entry): boolean => state === "waiting" || state === "running";
export const openRuns = (page: Page): Entry[] => [...page.runs.values()].filter(isOpen);

export type Ledger = ReturnType<typeof openLedger>;

export function openLedger(path: string, onChange: () => void) {
  const pages = new Map<string, Page>();
  const spending = new Map<string, Spending>();

  function fold(line: Line): void {
    if (line.spent) spending.set(line.spent.account, line.spent);
    if (line.type === "spent") return;
    const page = Object.assign(pages.get(line.job) ?? newPage(), line.mark);
    pages.set(line.job, page);
    for (const run of line.runs ?? []) page.runs.set(run.id, { ...page.runs.get(run.id)!, ...run });
    for (const id of line.deliveries ?? []) page.deliveries.add(id);
    while (page.deliveries.size > KEPT.deliveries) page.deliveries.delete(page.deliveries.values().next().value!);
    const room = { ...KEPT };
    for (const run of [...page.runs.values()].reverse())
      if (!isOpen(run) && !run.post && room[run.state === "done" ? "done" : "others"]-- <= 0) page.runs.delete(run.id);
  }

  function* snapshot(): Generator<Line> {
    const oldest = Date.now() - GONE_KEPT_MS;
    for (const [job, { runs, deliveries, ...mark }] of pages)
      if ((mark.goneAt ?? Infinity) > oldest || [...runs.values()].some(isOpen))
        yield { type: "changed", job, mark, runs: [...runs.values()], deliveries: [...deliveries] };
      else pages.delete(job);
    for (const spent of spending.values()) if (Date.parse(spent.day) > oldest) yield { type: "spent", spent };
  }

  const journal = openJournal({ path, version: 1, fold, snapshot });
  return {
    pages,
    sync: journal.sync,
    /** Throws if the disk refuses it, unless it is only to be noted. */
    change(job: string, change: Change, how: "record" | "note" = "record"): void {
      journal[how]({ type: "changed", job, ...change });
      onChange();
    },
    spentOn(account: string, day: string): number {
      const spent = spending.get(account);
      return spent?.day === day ? spent.dollars : 0;
    },
  };
}

const newPage = () =>
  ({ paused: null, failures: 0, tokens: 0, runs: new Map(), deliveries: new Set() }) as unknown as Page;
