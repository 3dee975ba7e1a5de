// A session's changes, files, terminal and timeline.
import * as T from "../../base/json-schema.ts";
import { Choice, Dictionary, Nullable } from "../../base/schema.ts";
import { Usage } from "../content.ts";
import { Check } from "../events.ts";
import { method, Nothing, session } from "../method.ts";
import { OUTCOMES } from "../names.ts";
import { FileDiff, View } from "../views.ts";

export const Hunk = T.Object({
  id: T.String(),
  text: T.String({ description: "From its @@ line. Empty where the change cannot be shown as text" }),
  state: Choice(["applied", "reverted", "overtaken"], {
    description: "By the file as it is now. `overtaken` means that these lines have changed again",
  }),
});
export type Hunk = T.Static<typeof Hunk>;

export const ReviewedFile = T.Object({ ...FileDiff.properties, hunks: T.Array(Hunk) });
export type ReviewedFile = T.Static<typeof ReviewedFile>;

export const Review = T.Object({
  turns: T.Array(
    T.Object({
      id: T.String(),
      prompt: T.String(),
      state: Choice(["done", "undone", "running", "lost"], { description: "`lost` means that it has no snapshots" }),
    }),
    { description: "Those that changed files, the oldest first" },
  ),
  files: T.Array(ReviewedFile),
  more: T.Integer({ description: "How many files are left out" }),
  check: Nullable(Check),
});
export type Review = T.Static<typeof Review>;

export const FileContent = T.Union([
  T.Object({ type: T.Literal("text"), bytes: T.Integer(), text: T.String(), cut: T.Boolean() }),
  T.Object({ type: T.Literal("picture"), bytes: T.Integer(), base64: T.String() }),
  T.Object({ type: T.Literal("binary"), bytes: T.Integer() }),
]);
export type FileContent = T.Static<typeof FileContent>;

export const FileMark = Choice(["modified", "added", "deleted", "untracked", "conflict", "ignored"]);
export type FileMark = T.Static<typeof FileMark>;

export const Span = T.Object({
  kind: Choice(["model", "tool", "waiting"]),
  text: T.String(),
  start: T.Integer(),
  end: T.Optional(T.Integer({ description: "Left out while it goes on" })),
  failed: T.Optional(T.Boolean()),
  usage: T.Optional(Usage),
});
export type Span = T.Static<typeof Span>;

export const Run = T.Object({
  prompt: T.String(),
  start: T.Integer(),
  end: T.Optional(T.Integer()),
  outcome: T.Optional(Choice(OUTCOMES)),
  cost: Nullable(T.Number()),
  usage: Usage,
});
export type Run = T.Static<typeof Run>;

const turn = T.Optional(T.String({ description: "One of the review's turns, in place of all that stand" }));
const path = T.String({ description: "Relative to the workspace, and within it" });
const terminal = T.String({ description: "What `terminal.open` gave" });
const size = { columns: T.Integer({ minimum: 1, maximum: 2000 }), rows: T.Integer({ minimum: 1, maximum: 2000 }) };

export const WORKSPACE_METHODS = {
  "review.get": method("What the agent changed, hunk by hunk", { session, turn }, Review),
  "review.set": method(
    "Reverts a hunk or brings it back, keeps every other edit to the file, and tells the model",
    { session, turn, hunk: T.String(), state: Choice(["applied", "reverted"]) },
    Nothing,
  ),
  "files.list": method(
    "A folder's first names, folders first. Those end in a slash",
    { session, path, limit: T.Integer({ minimum: 1 }) },
    T.Object({ names: T.Array(T.String()), more: T.Integer() }),
  ),
  "files.find": method("The files whose paths best match a few letters", { session, query: T.String() }, T.Array(path)),
  "files.marks": method(
    "Git's status by path. A mark on a path that ends in a slash holds for all below it",
    { session },
    T.Object({ marks: Dictionary(FileMark), more: T.Integer() }),
  ),
  "files.read": method("A file, or the start of a long one", { session, path }, FileContent),
  "terminal.open": method(
    "Gives the user's shell in the session's workspace, and starts it if need be. No sandbox confines it",
    { session, ...size },
    T.Object({ terminal: T.String(), end: T.Integer({ description: "How much it had printed before" }) }),
  ),
  "terminal.read": method(
    "Waits a few seconds for output past `after`, which is 0 or the last `end`. Old output is dropped",
    { terminal, after: T.Integer({ minimum: 0 }) },
    T.Object({ text: T.String(), end: T.Integer(), exited: T.Boolean() }),
  ),
  "terminal.write": method("Types into it", { terminal, text: T.String() }, Nothing),
  "terminal.resize": method("Sets its size", { terminal, ...size }, Nothing),
  "terminal.close": method("Hangs up on its shell", { terminal }, Nothing),
  "insight.get": method(
    "Each run of a session, and what one of them spent its time on",
    {
      session,
      subAgent: T.Optional(T.String({ description: "The id of one of its sub-agents, to ask about that instead" })),
      run: T.Optional(T.Integer({ minimum: 0, description: "An index into `runs`. By default the last" })),
    },
    T.Object({ runs: T.Array(Run), spans: T.Array(Span), now: T.Integer({ description: "By the host's clock" }) }),
  ),
  "insight.totals": method(
    "What /context and /usage show, whether or not the session is open",
    { session },
    T.Object({ context: View, usage: T.Array(View) }),
  ),
  "insight.subAgents": method(
    "How each of a session's sub-agents stands, by its own log",
    { session },
    T.Array(
      T.Object({
        id: T.String(),
        session: T.String({ description: "Its own" }),
        about: T.String(),
        state: Choice(["active", "done", "failed"]),
        status: T.String(),
        result: T.String({ description: "Its last words" }),
      }),
    ),
  ),
};
