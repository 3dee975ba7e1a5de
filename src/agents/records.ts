// What the daemon keeps of the agents: what was approved, and what each has spent today.
import { join } from "node:path";
import { formatDay } from "../base/format.ts";
import { openJournal } from "../session/journal.ts";
import type { Standing } from "./definition/rights.ts";

type Entry =
  /** `stamp` is that of the files when they were last read. */
  | { type: "standing"; id: string; standing?: Standing; stamp?: string }
  | { type: "spent"; id: string; day: string; dollars: number; tokens?: number }
  /** Whether an agent is doing something that could write a global agent's folder. */
  | { type: "exposed"; exposed: boolean };

export function openRecords(home: string) {
  const latest = new Map<string, Entry>();
  const get = <Type extends Entry["type"]>(type: Type, id = "") =>
    latest.get(`${type} ${id}`) as Extract<Entry, { type: Type }> | undefined;
  const { record, note } = openJournal<Entry>({
    path: join(home, "agents.jsonl"),
    version: 1,
    fold: (entry) => latest.set(`${entry.type} ${"id" in entry ? entry.id : ""}`, entry),
    snapshot: () => latest.values(),
  });

  /** `tokens` counts only those of unknown price. */
  function spentToday(id: string): { dollars: number; tokens: number } {
    const spent = get("spent", id);
    return { dollars: 0, tokens: 0, ...(spent?.day === formatDay(Date.now()) && spent) };
  }

  function spend(id: string, cost: number | null, used: number): void {
    const { dollars, tokens } = spentToday(id);
    const total = cost === null ? { dollars, tokens: tokens + used } : { dollars: dollars + cost, tokens };
    if (cost !== 0) note({ type: "spent", id, day: formatDay(Date.now()), ...total });
  }

  return { get, record, note, spentToday, spend };
}
