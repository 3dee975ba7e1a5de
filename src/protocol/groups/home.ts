// The web UI's way in, its home, and reading a session without opening it.
import * as T from "../../base/json-schema.ts";
import { type Event, ratingFields } from "../events.ts";
import { method, Nothing, session } from "../method.ts";
import { Question } from "../questions.ts";
import { SessionSummary } from "./sessions.ts";

export const ListedSession = T.Object({
  ...SessionSummary.properties,
  running: T.Boolean({ description: "It is at work in the daemon" }),
  match: T.Optional(T.String({ description: "Where the query was found" })),
});
export type ListedSession = T.Static<typeof ListedSession>;

export const Waiting = T.Object({
  session,
  title: T.String(),
  workspace: T.String(),
  id: T.String(),
  question: Question,
  held: T.Boolean({ description: "The daemon has the session, and so can take the answer" }),
});
export type Waiting = T.Static<typeof Waiting>;

export const HOME_METHODS = {
  "web.link": method(
    "Makes a path that signs one browser in, once, within ten minutes",
    { workspace: T.Optional(T.String({ description: "The folder that the page offers first" })) },
    T.String(),
  ),
  "home.sessions": method(
    "Lists or searches sessions, the latest first. After it, the news `sessions` gives the ids of logs that change",
    { query: T.Optional(T.String()), workspace: T.Optional(T.String()), limit: T.Integer({ minimum: 1 }) },
    T.Array(ListedSession),
  ),
  "home.projects": method("Lists the folders of recent sessions, the latest first", {}, T.Array(T.String())),
  "home.inbox": method(
    "Lists the open questions of every session in the daemon, and of the latest outside it",
    {},
    T.Array(Waiting),
  ),
  "log.read": method(
    "Reads a stretch from the end of a log, which never parts a call from its result. The session is not opened",
    {
      session,
      before: T.Optional(T.Integer({ minimum: 0, description: "The `start` of a later stretch" })),
      after: T.Optional(T.Integer({ minimum: 0, description: "Give all the events after this one instead" })),
    },
    T.Object({
      summary: SessionSummary,
      events: T.Array(T.Unsafe<Event>({ type: "object", description: "An event" })),
      start: T.Integer({ description: "0 where nothing comes before" }),
      held: T.Boolean({ description: "The daemon has the session in memory" }),
    }),
  ),
  "session.rate": method(
    "Logs what the user thought of a turn",
    { session, turn: T.Integer({ minimum: 1, description: "The `seq` of its `turn.ended`" }), ...ratingFields },
    Nothing,
  ),
};
