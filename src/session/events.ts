import { UserError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import type { Event } from "../protocol/events.ts";
import { LOG_VERSION } from "../protocol/names.ts";

/** The events in a log's lines, but for the first `after`. `path` names the log in errors. */
export function* parseEvents(lines: Iterable<string>, path: string, after = 0): Generator<Event> {
  let number = 0;
  for (const line of lines) {
    if (++number <= after) continue;
    const event = parseEvent(line);
    if (!event)
      throw new UserError(
        `${path}:${number} is damaged. Mend that line, or delete it and those after it to resume from there.`,
      );
    if (event.type === "session.created" && event.version > LOG_VERSION) {
      throw new UserError(
        `${path} was written by a newer snaffle (log format ${event.version}). Update snaffle to open it.`,
      );
    }
    yield event;
  }
}

function parseEvent(line: string): Event | undefined {
  const event = parseJson(line) as Event | null | undefined;
  return typeof event?.seq === "number" ? event : undefined;
}

/** A copy with `clean` applied to every string in it. */
export function mapStrings<Value>(value: Value, clean: (text: string) => string): Value {
  if (typeof value === "string") return clean(value) as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, clean)) as Value;
  const copy = { ...value };
  for (const key in copy) copy[key] = mapStrings(copy[key], clean);
  return copy;
}
