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

/** Each log's rows, so that only a log that has changed is read again. It can be deleted at any time. */
interface Index {
  /** The format, and the time zone that the days are in. */
  version: string;
  logs: Record<string, { stamp: string; rows: Row[] }>;
}

const INDEX_VERSION = ["1", ...[0, 6].map((month) => new Date(2027, month).getTimezoneOffset())].join(" ");

/** Most of a log is tool output, which is not worth parsing. A damaged line must not hide the rest. */
function* talliedEvents(path: string): Generator<Event> {
  for (const line of readLines(path)) {
    const event = TALLIED.includes(/"type":\s*"([^"]+)"/.exec(line)?.[1] ?? "") && parseJson(line);
    if (event) yield event as Event;
  }
}

export function readRows(home: string): (Row & { session: string })[] {
  const indexPath = join(home, "cache", "usage.json");
  const stored = parseJson(readText(indexPath) ?? "") as Index | undefined;
  const known = stored?.version === INDEX_VERSION ? stored.logs : {};
  const logs: Index["logs"] = {};
  for (const id of storedIds(home)) {
    const stamp = fileStamp(statSync(logPath(home, id), { throwIfNoEntry: false }));
    logs[id] = known[id]?.stamp === stamp ? known[id] : { stamp, rows: tally(talliedEvents(logPath(home, id))) };
  }
  // In a home that cannot be written, the next listing is just as slow.
  if (Object.keys({ ...known, ...logs }).some((id) => logs[id] !== known[id]))
    attempt(() => writeAtomically(indexPath, JSON.stringify({ version: INDEX_VERSION, logs }), 0o600));
  return Object.entries(logs).flatMap(([session, { rows }]) => rows.map((row) => ({ ...row, session })));
}
