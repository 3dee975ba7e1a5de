// What the user has entered, one JSON line each, in a file that only they can read.
import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readText, writeAtomically } from "../../../base/files.ts";
import { parseJson } from "../../../base/json.ts";
import { withLock } from "../../../base/lock.ts";

interface Remembered {
  version: number;
  workspace: string;
  text: string;
}

const VERSION = 1;
export const LONGEST_ENTRY = 100_000;
/** At this size, the older half goes. */
const MOST_BYTES = 2 ** 20;

const pathIn = (home: string) => join(home, "history.jsonl");

function parse(line: string): Remembered[] {
  const entry = parseJson(line) as Remembered | undefined;
  return entry?.version === VERSION && typeof entry.text === "string" ? [entry] : [];
}

/** The oldest first. A damaged line is passed over. */
export const readHistory = (home: string): Remembered[] =>
  readText(pathIn(home))?.trimEnd().split("\n").flatMap(parse) ?? [];

/** `text` must have had its secrets masked. */
export async function remember(home: string, workspace: string, text: string): Promise<void> {
  const path = pathIn(home);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  await withLock(path, () => {
    appendFileSync(path, `${JSON.stringify({ version: VERSION, workspace, text })}\n`, { mode: 0o600 });
    if (statSync(path).size <= MOST_BYTES) return;
    const all = readText(path)!;
    writeAtomically(path, all.slice(all.lastIndexOf("\n", all.length / 2) + 1));
  });
}
