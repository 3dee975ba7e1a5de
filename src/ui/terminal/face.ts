// The terminal has two faces, the full one and plain lines. This is what the rest asks of either.
import type { Attachment, Update } from "../../protocol/methods.ts";
import type { Answer, Question } from "../../protocol/questions.ts";
import type { View } from "../../protocol/views.ts";

/** What the user sees that is not in the session's log. */
export type Shown =
  | { kind: "typed" | "error"; text: string }
  | { kind: "note"; level: "info" | "warning"; text: string; view?: View }
  | { kind: "view"; view: View };

export interface Asking {
  /** The user's own command led to it, so it cannot surprise them in the middle of a word. */
  expected: boolean;
  /** It was answered elsewhere, or withdrawn. */
  signal?: AbortSignal;
}

export interface Face {
  /** A session has been opened, and the transcript holds its past. */
  begin(): void;
  /** The transcript has taken this in. With nothing, the status has changed. */
  update(update?: Update): void;
  show(shown: Shown): void;
  ask(question: Question, asking: Asking): Promise<Answer>;
  /** Offers text for the user to edit and send. */
  draft(text: string): void;
  /** Adds a picture to the next message. */
  attach(attachment: Attachment): void;
  /** Leaves the terminal to `work`, in the state that a shell would. `typed` is what the user entered to start it. */
  lend<Value>(work: () => Promise<Value>, typed?: string): Promise<Value>;
  /** Throws a UserError for a theme that cannot be used. */
  restyle(theme: string): Promise<void>;
  clear(): void;
  /** Hands the terminal back for good. */
  end(): void | Promise<void>;
}

export interface Surroundings {
  /** Where history and themes are kept. */
  home: string;
  userHome: string;
  workspace: string;
  version: string;
}
