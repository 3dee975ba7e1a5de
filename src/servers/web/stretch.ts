// Reading a log from its end, so that a long session opens as fast as a short one.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { UserError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import type { Event, EventOf } from "../../protocol/events.ts";

const NEWLINE = 0x0a;
const READ_BYTES = 32 * 1024;
const ENOUGH = { events: 150, bytes: 1024 * 1024 };

/** The whole lines that end by the byte `before`, the last first, each with where it starts. */
function* linesBackwards(path: string, before: number): Generator<[line: string, start: number]> {
  const file = openSync(path, "r");
  try {
    let end = Math.min(before, fstatSync(file).size);
    for (let size = READ_BYTES; end > 0; size *= 2) {
      const from = Math.max(0, end - size);
      const buffer = Buffer.allocUnsafe(end - from);
      readSync(file, buffer, 0, buffer.length, from);
      for (let stop = buffer.lastIndexOf(NEWLINE); stop > 0;) {
        const previous = buffer.lastIndexOf(NEWLINE, stop - 1);
        if (previous < 0 && from > 0) break;
        yield [buffer.toString("utf8", previous + 1, stop), (end = from + previous + 1)];
        stop = previous;
      }
      if (from === 0) return;
    }
  } finally {
    closeSync(file);
  }
}

/** No call is open when a reply comes. */
const isBoundary = (event: Event) => event.type === "model.responded" && !event.aside;

/** The questions since the last reply that have no answer. */
export function openQuestions(path: string): EventOf<"question.asked">[] {
  const [asked, answered] = [[] as EventOf<"question.asked">[], new Set<string>()];
  for (const [line] of linesBackwards(path, Infinity)) {
    const event = parseJson(line) as Event | undefined;
    if (!event || event.type === "turn.ended" || isBoundary(event)) break;
    if (event.type === "question.answered") answered.add(event.id);
    if (event.type === "question.asked" && !answered.has(event.id)) asked.unshift(event);
  }
  return asked;
}

export function readStretch(path: string, { before = Infinity, after }: { before?: number; after?: number }) {
  const events: Event[] = [];
  let [start, bytes] = [0, 0];
  for (const [line, at] of linesBackwards(path, before)) {
    const event = parseJson(line) as Event | undefined;
    if (typeof event?.seq !== "number")
      throw new UserError(`${path} is damaged at byte ${at}. Mend that line, or delete it and those after it.`);
    if (after !== undefined && event.seq <= after) break;
    events.push(event);
    [start, bytes] = [at, bytes + line.length];
    if (after === undefined && (events.length >= ENOUGH.events || bytes >= ENOUGH.bytes) && isBoundary(event)) break;
  }
  return { events: events.reverse(), start };
}
