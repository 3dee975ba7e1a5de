// A session as one file that can be resumed elsewhere.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as T from "../base/json-schema.ts";
import { ifExists, UsageError } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { parseJson } from "../base/json.ts";
import { Dictionary } from "../base/schema.ts";
import { problemsWith } from "../base/validate.ts";
import { type Event, EventBody } from "../protocol/events.ts";
import { LOG_VERSION } from "../protocol/names.ts";
import { blobFolder, logPath, newSessionId, readEvents } from "./shelf.ts";

const FORMAT = "snaffle-session";
const VERSION = 1;
const BLOB_NAME = /^\w[\w.-]*$/;

const Portable = T.Object({
  format: T.Literal(FORMAT),
  version: T.Integer(),
  events: T.Array(T.Object({ type: T.String(), seq: T.Integer(), at: T.Integer() }), { minItems: 1 }),
  blobs: Dictionary(T.String()),
});

export function packSession(home: string, id: string): string {
  const events = [...readEvents(home, id)];
  const mentions = JSON.stringify(events);
  const files = ifExists(() => readdirSync(blobFolder(home, id), { withFileTypes: true })) ?? [];
  const names = files
    .filter((file) => file.isFile() && file.name.includes(".") && mentions.includes(file.name))
    .map(({ name }) => name);
  const blobs = Object.fromEntries(
    names.map((name) => [name, readFileSync(join(blobFolder(home, id), name), "base64")]),
  );
  return JSON.stringify({ format: FORMAT, version: VERSION, events, blobs });
}

/** Someone else's file chooses neither who pays nor what a plugin believes about this machine. */
function adopt(event: Event, id: string, workspace: string): Event {
  const { seq, at } = event;
  if (event.type === "session.created") return { seq, at, type: event.type, version: event.version, id, workspace };
  if (event.type === "session.configured") return { seq, at, type: event.type, title: event.title };
  return event.type === "plugin.recorded" ? { ...event, plugin: `imported:${event.plugin}` } : event;
}

function faultIn(event: Event, index: number): string | undefined {
  const schema = EventBody.anyOf.find(({ properties }) => properties.type.const === event.type);
  if (!schema || event.seq !== index + 1 || (event.type === "session.created") !== (index === 0))
    return `Event ${index + 1} is out of place.`;
  return problemsWith(schema, event).map(({ message }) => `Event ${index + 1}: ${message}`)[0];
}

/** Stores it as a new session of `workspace`, and gives its id. `source` names the file in errors. */
export function unpackSession(home: string, workspace: string, text: string, source: string): string {
  const given = parseJson(text) as { version: number; events: Event[]; blobs: Record<string, string> };
  if (problemsWith(Portable, given).length > 0)
    throw new UsageError(`${source} is not a session. Make one with \`snaffle sessions export --format portable\`.`);
  const [first] = given.events;
  if (given.version > VERSION || (first?.type === "session.created" && first.version > LOG_VERSION)) {
    throw new UsageError(`${source} was written by a newer snaffle. Update snaffle to import it.`);
  }
  const fault =
    given.events.map(faultIn).find(Boolean) ??
    (Object.keys(given.blobs).every((name) => BLOB_NAME.test(name)) ? undefined : "A picture's name is a path.");
  if (fault) throw new UsageError(`${source} is damaged. ${fault} Export it again.`);

  const id = newSessionId(workspace);
  for (const [name, base64] of Object.entries(given.blobs))
    writeAtomically(join(blobFolder(home, id), name), Buffer.from(base64, "base64"), 0o600);
  writeAtomically(
    logPath(home, id),
    given.events.map((event) => `${JSON.stringify(adopt(event, id, workspace))}\n`).join(""),
    0o600,
  );
  return id;
}
