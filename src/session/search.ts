// Finding words in stored sessions.
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { attempt } from "../base/attempt.ts";
import { escapeRegExp, oneLine } from "../base/text.ts";
import type { Event } from "../protocol/events.ts";
import type { SessionSummary } from "../protocol/methods.ts";
import { endingOf, folderIn, readEvents, summariesOf } from "./shelf.ts";

const CONTEXT = 40;
const FLAGS = [
  "--no-config",
  "--no-ignore",
  "--files-with-matches",
  "--max-depth=1",
  "--ignore-case",
  "--fixed-strings",
];

function saidIn(event: Event): string[] {
  if (event.type !== "message.added" && event.type !== "model.responded" && event.type !== "tool.finished") return [];
  if (event.type === "message.added" && !event.inputId) return [];
  return event.parts.flatMap((part) => (part.type === "call" ? [part.args] : part.type === "text" ? [part.text] : []));
}

function firstMatch(events: Iterable<Event>, pattern: RegExp): string | undefined {
  for (const event of events) {
    for (const text of saidIn(event)) {
      const at = text.search(pattern);
      if (at >= 0) return oneLine(text.slice(Math.max(0, at - CONTEXT)).toWellFormed(), 100);
    }
  }
}

/** The sessions in which anyone said `words`, in any case, the latest first. */
export function* searchSessions(
  home: string,
  words: string,
  workspace?: string,
): Generator<SessionSummary & { match: string }> {
  // ripgrep rules out most logs at once. It cannot tell what was said from the system prompt and the JSON around it.
  const args = [
    ...FLAGS,
    `--glob=*${endingOf(workspace)}.jsonl`,
    "--",
    JSON.stringify(words).slice(1, -1),
    folderIn(home),
  ];
  const { stdout } = spawnSync(rgPath, args, { encoding: "utf8", maxBuffer: Infinity });
  const candidates = stdout.split("\n").flatMap((path) => basename(path, ".jsonl") || []);
  const pattern = new RegExp(escapeRegExp(words), "i");
  for (const summary of summariesOf(home, candidates, workspace)) {
    // One damaged log must not hide the others.
    const match = summary.workspace && attempt(() => firstMatch(readEvents(home, summary.id), pattern));
    if (match) yield { ...summary, match };
  }
}
