// What every stored session has spent.
import { statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../base/attempt.ts";
import { fileStamp, readText, writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/json.ts";
import { type Row, TALLIED, tally } from "../features/usage/tally.ts";
import type { Event } from "../protocol/events.ts";
import { logPath, storedIds } from "../session/shelf.ts";
import { readLines } from "../session/store.ts";

type SessionRow = Row & { session: string };

/** Each log's rows, so that only a log that has changed is read again. It can be deleted at any time. */
interface Index {
  /** The format, and the time zone that the days are in. */
  version: string;
  logs: [id: string, stamp: string, rows: SessionRow[]][];
}

const INDEX_VERSION = ["2", ...[0, 6].map((month) => new Date(2027, month).getTimezoneOffset())].join(" ");

/** Most of a log is tool output, which is not worth parsing. A damaged line must not hide the rest. */
function* talliedEvents(path: string): Generator<Event> {
  for (const line of readLines(path)) {
    const event = TALLIED.includes(/"type":\s*"([^"]+)"/.exec(line)?.[1] ?? "") && parseJson(line);
    if (event) yield event as Event;
  }
}

export function readRows(home: string): SessionRow[] {
  const indexPath = join(home, "cache", "usage.json");
  const stored = parseJson(readText(indexPath) ?? "") as Index | undefined;
  const known = new Map(stored?.version === INDEX_VERSION ? stored.logs.map((log) => [log[0], log]) : []);
  const logs = storedIds(home).map((id): Index["logs"][number] => {
    const stamp = fileStamp(statSync(logPath(home, id), { throwIfNoEntry: false }));
    const log = known.get(id);
    if (log?.[1] === stamp) return log;
    return [id, stamp, tally(talliedEvents(logPath(home, id))).map((row) => ({ ...row, session: id }))];
  });
  // In a home that cannot be written, the next listing is just as slow.
  if (logs.length !== known.size || logs.some((log) => log !== known.get(log[0])))
    attempt(() => writeAtomically(indexPath, JSON.stringify({ version: INDEX_VERSION, logs }), 0o600));
  return logs.flatMap((log) => log[2]);
}
