import { statSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { readText, writeAtomically } from "../../base/files.ts";
import { formatDay } from "../../base/format.ts";
import { placesFor } from "../../config/places.ts";
import { reportOn, reportViews, spendingRecord } from "../../features/usage/report.ts";
import { type Row, TALLIED, tally } from "../../features/usage/tally.ts";
import type { Event } from "../../protocol/events.ts";
import { logPath, storedIds } from "../../session/shelf.ts";
import { readLines } from "../../session/store.ts";
import { viewText } from "../../ui/print/view.ts";
import { defineSubcommand, JSON_FLAG, oneOf } from "../cli.ts";
import { printLine } from "../output.ts";

/** Each log's rows, so that only a log that has changed is read again. It can be deleted at any time. */
interface Index {
  /** The format, and the time zone that the days are in. */
  version: string;
  logs: Record<string, { stamp: string; rows: Row[] }>;
}

const INDEX_VERSION = ["1", ...[0, 6].map((month) => new Date(2027, month).getTimezoneOffset())].join(" ");
const DAY_MS = 86_400_000;

function parsed<Value>(json: string | undefined): Value | undefined {
  try {
    return JSON.parse(json ?? "") as Value;
  } catch {
    return undefined;
  }
}

/** Most of a log is tool output, which is not worth parsing. A damaged line must not hide the rest. */
function* talliedEvents(path: string): Generator<Event> {
  for (const line of readLines(path)) {
    const event = TALLIED.includes(/"type":\s*"([^"]+)"/.exec(line)?.[1] ?? "") && parsed<Event>(line);
    if (event) yield event;
  }
}

function readRows(home: string): (Row & { session: string })[] {
  const indexPath = join(home, "cache", "usage.json");
  const stored = parsed<Index>(readText(indexPath));
  const known = stored?.version === INDEX_VERSION ? stored.logs : {};
  const logs: Index["logs"] = {};
  for (const id of storedIds(home)) {
    const stats = statSync(logPath(home, id), { throwIfNoEntry: false });
    const stamp = `${stats?.size} ${stats?.mtimeMs}`;
    logs[id] = known[id]?.stamp === stamp ? known[id] : { stamp, rows: tally(talliedEvents(logPath(home, id))) };
  }
  try {
    if (Object.keys({ ...known, ...logs }).some((id) => logs[id] !== known[id]))
      writeAtomically(indexPath, JSON.stringify({ version: INDEX_VERSION, logs }), 0o600);
  } catch {
    // In a home that cannot be written, the next listing is just as slow.
  }
  return Object.entries(logs).flatMap(([session, { rows }]) => rows.map((row) => ({ ...row, session })));
}

function firstDay(since: string): string {
  const days = /^([1-9]\d{0,3})d$/.exec(since)?.[1];
  if (days) return formatDay(Date.now() - (Number(days) - 1) * DAY_MS);
  if (formatDay(Date.parse(`${since}T12:00`) || 0) === since) return since;
  throw new UsageError(`--since takes a date such as ${formatDay(Date.now())}, or days such as 7d, not "${since}".`);
}

export default defineSubcommand({
  usage: { usage: "Tokens, cost and cache hits of every session, and why the cache missed" },
  flags: {
    by: { type: "string", value: "GROUP", help: "day (the default), model or session" },
    since: { type: "string", value: "WHEN", help: "From a date such as 2027-01-31, or the last days, such as 7d" },
    json: JSON_FLAG,
  },
  examples: ["snaffle usage --since 7d", "snaffle usage --by model --json"],
  async run([extra], flags) {
    if (extra !== undefined)
      throw new UsageError(`snaffle usage takes no "${extra}". Group with --by day, model or session.`);
    const by = await oneOf(flags.by ?? "day", ["day", "model", "session"], "--by");
    const since = flags.since === undefined ? "" : firstDay(flags.since);
    const rows = readRows(placesFor(".", process.env).home)
      .filter(({ day }) => day >= since)
      .sort((a, b) => Number(a.day > b.day) - Number(a.day < b.day));
    const report = reportOn(rows, (row) => row[by]);
    if (flags.json) {
      const groups = report.groups.map(([name, spending]) => ({ [by]: name, ...spendingRecord(spending) }));
      return printLine(JSON.stringify({ groups, total: spendingRecord(report.total) }, null, 2));
    }
    if (rows.length === 0)
      return printLine(since ? `Nothing has been spent since ${since}.` : "Nothing has been spent yet.");
    printLine(reportViews(report, by.toUpperCase()).map(viewText).join("\n\n"));
  },
});
