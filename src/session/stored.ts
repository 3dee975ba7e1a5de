// A stored session, for reading. It takes no lock, so it works on one that is running.
import { UserError } from "../base/errors.ts";
import type { Event } from "../protocol/events.ts";
import { blobsIn } from "./blobs.ts";
import { createSession, type OpenSession } from "./session.ts";
import { blobFolder, logPath, readHeader } from "./shelf.ts";
import { readLines } from "./store.ts";

/** The session as it stood after its first `last` events. */
export function storedSession(home: string, id: string, last = Infinity): OpenSession {
  const path = logPath(home, id);
  function* read() {
    let count = 0;
    for (const line of readLines(path)) {
      if (++count > last) return;
      yield line;
    }
  }
  function append(): never {
    throw new UserError(`Session ${id} was opened for reading only.`);
  }
  const store = { read, append, close: async () => {} };
  const session = createSession({
    header: { ...readHeader(home, id), id },
    path,
    store,
    blobs: blobsIn(blobFolder(home, id)),
    mask: (text) => text,
  });
  session.load();
  return session;
}

/** The events that no rewind has taken back. */
export const liveEvents = (session: Pick<OpenSession, "fold">): Event[] =>
  session.fold<Event[]>(
    () => [],
    (events, event) => void events.push(event),
  ).current;
