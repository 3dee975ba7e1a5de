// What people see of a batch, on standard error: a line for each task, a bar on a terminal, and a table at the end.
import { steadyNow } from "../base/clock.ts";
import { formatMs } from "../base/duration.ts";
import { formatBar, formatCost } from "../base/format.ts";
import { inert, oneLine } from "../base/text.ts";
import { addCost } from "../protocol/parts.ts";
import type { View } from "../protocol/views.ts";
import type { TaskRecord } from "./ledger.ts";

/** `state` is an outcome, or how a task stands that has none. */
export interface Standing {
  id: string;
  state: string;
  record?: TaskRecord;
  worker?: string;
}

const BAR_WIDTH = 20;
const REDRAW_MS = 200;

export function showProgress(total: number, out: NodeJS.WriteStream = process.stderr) {
  const startedAt = steadyNow();
  let [finished, running, spent, unpriced] = [0, 0, 0, false];
  const isLive = out.isTTY && process.env.TERM !== "dumb";
  const clear = () => void (isLive && out.write("\r\x1b[K"));

  function figures(): string {
    const left = finished > 0 && finished < total && ((steadyNow() - startedAt) / finished) * (total - finished);
    const cost = unpriced ? "cost unknown" : formatCost(spent);
    return [`${finished}/${total}`, `${running} running`, cost, left && `${formatMs(Math.max(left, 1000))} left`]
      .filter(Boolean)
      .join(", ");
  }

  function draw(): void {
    const bar = formatBar(finished / total, BAR_WIDTH);
    out.write(`\r${`${bar} ${figures()}`.slice(0, (out.columns || 80) - 1)}\x1b[K`);
  }
  const timer = isLive && total > 0 ? setInterval(draw, REDRAW_MS) : undefined;

  return {
    onProgress: (now: number, dollars: number) => void ([running, spent] = [now, dollars]),
    onRecord({ id, outcome, reason, branch, total_cost_usd }: TaskRecord): void {
      finished++;
      unpriced ||= total_cost_usd === null;
      clear();
      const detail = oneLine(reason ?? branch ?? "no changes", 200);
      out.write(inert(`${isLive ? "" : `[${figures()}] `}${oneLine(id, 40)}: ${outcome}, ${detail}\n`));
    },
    end: () => (clearInterval(timer), clear()),
  };
}

export function summaryTable(all: Standing[]): View {
  const row = (name: string, some: Standing[]) => {
    const records = some.flatMap(({ record }) => record ?? []);
    const cost = records.map((record) => record.total_cost_usd).reduce(addCost, 0);
    const steps = records.reduce((sum, record) => sum + record.num_turns, 0);
    const ids = name === "all" || name === "done" ? "" : oneLine(some.map(({ id }) => id).join(", "), 50);
    return [name, some.length, records.filter(({ branch }) => branch).length, steps, formatCost(cost), ids].map(String);
  };
  const rows = [...new Set(all.map(({ state }) => state))].sort().map((name) =>
    row(
      name,
      all.filter(({ state }) => state === name),
    ),
  );
  return {
    type: "table",
    columns: ["", "tasks", "branches", "steps", "cost", ""],
    rows: rows.length > 1 ? [...rows, row("all", all)] : rows,
  };
}

export const taskTable = (all: Standing[]): View => ({
  type: "table",
  columns: ["task", "state", "cost", ""],
  rows: all.map(({ id, state, record, worker }) => [
    oneLine(id, 40),
    state,
    record ? formatCost(record.total_cost_usd) : "",
    oneLine(record?.branch ?? record?.reason ?? worker ?? ""),
  ]),
});
