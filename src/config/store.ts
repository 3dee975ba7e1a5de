// The home's small private files: JSON with a version and named entries.
import { dirname } from "node:path";
import { attempt } from "../base/attempt.ts";
import { UsageError } from "../base/errors.ts";
import { readText, realPath, writeAtomically } from "../base/files.ts";
import { withLock } from "../base/lock.ts";
import { isTable } from "./layers.ts";
import { makePrivateFolder } from "./places.ts";

const VERSION = 1;

export function readStore<Value>(file: string): Map<string, Value> {
  const text = readText(file);
  if (text === undefined) return new Map();
  // The parser's own message would quote the file, which may hold secrets.
  const stored = attempt(() => JSON.parse(text) as { version?: unknown; entries?: unknown } | null);
  if (Number(stored?.version) > VERSION) throw new UsageError(`${file} is from a newer snaffle. Update this one.`);
  if (stored?.version !== VERSION || !isTable(stored.entries))
    throw new UsageError(`${file} is damaged. Mend it, or move it away to start afresh.`);
  return new Map(Object.entries(stored.entries as Record<string, Value>));
}

/** For a file that has one writer. */
export function writeStore<Value>(file: string, entries: Iterable<[string, Value]>): void {
  const text = JSON.stringify({ version: VERSION, entries: Object.fromEntries(entries) }, null, 2);
  writeAtomically(file, `${text}\n`, 0o600);
}

/** Reads, changes and saves the entries while no other process does. Gives what `change` gives. */
export function changeStore<Value, Result>(
  file: string,
  change: (entries: Map<string, Value>) => Result | Promise<Result>,
): Promise<Result> {
  makePrivateFolder(dirname(file));
  const target = realPath(file);
  return withLock(target, async () => {
    const entries = readStore<Value>(target);
    const result = await change(entries);
    writeStore(target, entries);
    return result;
  });
}
