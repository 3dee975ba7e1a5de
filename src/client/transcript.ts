// The transcript fold: from a session's updates to what people see. Every front shares it.
import type { CallPart, Part } from "../protocol/content.ts";
import type { Delta, Event, EventOf } from "../protocol/events.ts";
import type { Update } from "../protocol/methods.ts";
import { textOf } from "../protocol/parts.ts";
import type { Question } from "../protocol/questions.ts";
import type { View } from "../protocol/views.ts";

export interface ToolEntry {
  kind: "tool";
  seq: number;
  call: CallPart;
  target: string;
  state: "waiting" | "running" | "done" | "failed";
  /** The end of what it has printed, while it runs. */
  output: string;
  result?: EventOf<"tool.finished">;
}

export type Entry =
  | { kind: "input"; seq: number; source: string; parts: Part[] }
  | { kind: "text" | "thinking"; seq: number; text: string }
  | ToolEntry
  | { kind: "note"; seq: number; level: "info" | "warning"; text: string; view?: View }
  | { kind: "end"; seq: number; report: EventOf<"turn.ended"> };

export interface Transcript {
  entries: Entry[];
  /** The reply that is streaming in. It is void if the request fails. */
  draft: { text: string; thinking: string; call?: string; status?: string };
  /** Input that the model has not been given yet. */
  queued: Map<string, EventOf<"input.queued">>;
  questions: Map<string, Question>;
  /** Calls without a result. */
  openCalls: Map<string, ToolEntry>;
  /** By the `seq` of the turn's end. */
  ratings: Map<number, EventOf<"turn.rated">>;
  /** When the running turn began. */
  runningSince?: number;
}

/** For a front that cannot take back what it has shown of a void reply. */
export const BROKE_OFF = "That reply broke off, and does not count.";

const LIVE_OUTPUT_CHARACTERS = 8000;
const emptyDraft = () => ({ text: "", thinking: "" });

export const emptyTranscript = (): Transcript => ({
  entries: [],
  draft: emptyDraft(),
  queued: new Map(),
  questions: new Map(),
  openCalls: new Map(),
  ratings: new Map(),
});

/** A result's view, with the output that a command's leaves out of the log. */
export const viewOf = ({ view, parts }: EventOf<"tool.finished">): View | undefined =>
  view?.type === "terminal" ? { ...view, output: view.output ?? textOf(parts) } : view;

/** Changes the transcript in place. Entries are only ever added at the end, or taken from it by a rewind. */
export function foldTranscript(transcript: Transcript, { event, delta, failure }: Update): void {
  if (event) foldEvent(transcript, event);
  if (delta) foldDelta(transcript, delta);
  if (!failure) return;
  transcript.entries.push({ kind: "note", seq: transcript.entries.at(-1)?.seq ?? 0, level: "warning", text: failure });
  transcript.runningSince = undefined;
}

function foldDelta({ draft, openCalls }: Transcript, delta: Delta): void {
  if (delta.type === "call") draft.call = delta.name;
  else if (delta.type === "status") draft.status = delta.text;
  else if (delta.type !== "output") draft[delta.type] += delta.text;
  else {
    const entry = openCalls.get(delta.callId);
    if (entry) entry.output = (entry.output + delta.text).slice(-LIVE_OUTPUT_CHARACTERS);
  }
}

function foldEvent(transcript: Transcript, event: Event): unknown {
  const { entries, queued, questions, openCalls } = transcript;
  const { seq } = event;
  switch (event.type) {
    case "input.queued":
      return queued.set(event.id, event);
    case "input.dropped":
      return queued.delete(event.id);
    case "message.added":
      if (!event.inputId) return;
      queued.delete(event.inputId);
      return entries.push({ kind: "input", seq, source: event.source, parts: event.parts });
    case "turn.started":
      return (transcript.runningSince = event.at);
    case "turn.ended":
      transcript.runningSince = undefined;
      transcript.draft = emptyDraft();
      return entries.push({ kind: "end", seq, report: event });
    case "turn.rated":
      return transcript.ratings.set(event.turn, event);
    case "model.responded":
      return event.aside ?? addReply(transcript, event);
    case "model.failed":
      return (transcript.draft = emptyDraft());
    case "tool.started":
      return Object.assign(openCalls.get(event.callId) ?? {}, { target: event.target, state: "running" });
    case "tool.finished":
      Object.assign(openCalls.get(event.callId) ?? {}, {
        target: event.target,
        state: event.isError ? "failed" : "done",
        output: "",
        result: event,
      });
      return openCalls.delete(event.callId);
    case "question.asked":
      return questions.set(event.id, event.question);
    case "question.answered":
      return questions.delete(event.id);
    case "note.shown":
      return entries.push({ kind: "note", seq, level: event.level, text: event.text, view: event.view });
    case "context.edited":
      return entries.push({ kind: "note", seq, level: "info", text: event.summary });
    case "session.rewound":
      return (entries.length = entries.findLastIndex((entry) => entry.seq < event.to) + 1);
  }
}

function addReply(transcript: Transcript, { seq, parts }: EventOf<"model.responded">): void {
  transcript.draft = emptyDraft();
  for (const part of parts) {
    if (part.type === "call") {
      const entry: ToolEntry = { kind: "tool", seq, call: part, target: "", state: "waiting", output: "" };
      transcript.openCalls.set(part.id, entry);
      transcript.entries.push(entry);
    } else if (part.text.trim()) {
      transcript.entries.push({ kind: part.type, seq, text: part.text });
    }
  }
}
