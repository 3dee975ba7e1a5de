// The log's events. A session is nothing but a list of these.
import * as T from "../base/json-schema.ts";
import { Choice, Dictionary, Nullable } from "../base/schema.ts";
import { Part, ReplyPart, ToolSpec, Usage } from "./content.ts";
import { MODEL_FAULTS, OUTCOMES, PERMISSION_MODES, THINKING_LEVELS } from "./names.ts";
import { Answer, Question } from "./questions.ts";
import { View } from "./views.ts";

const event = <Type extends string, Fields extends T.TProperties>(type: Type, description: string, fields: Fields) =>
  T.Object({ type: T.Literal(type), ...fields }, { description });

export const Denial = T.Object({
  tool: T.String(),
  target: T.String(),
  reason: T.String(),
  remedy: T.Optional(T.String({ description: "The flag that would allow it" })),
});
export type Denial = T.Static<typeof Denial>;

export const Check = T.Object({
  command: T.String(),
  passed: T.Boolean(),
  exitCode: Nullable(T.Integer()),
  tree: Nullable(T.String({ description: "Identifies the state of the files that it ran on" })),
  stale: T.Boolean({ description: "Files have changed since" }),
  testsChanged: T.Array(T.String(), { description: "Test files that the turn changed" }),
});
export type Check = T.Static<typeof Check>;

const turnFacts = {
  outcome: Choice(OUTCOMES),
  result: T.String({ description: "The model's last words" }),
  reason: T.Optional(T.String({ description: "Why the outcome is not done" })),
  steps: T.Integer(),
  ms: T.Integer(),
  usage: Usage,
  cost: Nullable(T.Number({ description: "US dollars" })),
  filesChanged: T.Array(T.String()),
  denials: T.Array(Denial),
  check: Nullable(Check),
  structured: T.Optional(T.Unknown({ description: "The answer that fitted the requested JSON Schema" })),
};
export const TurnReport = T.Object(turnFacts);
export type TurnReport = T.Static<typeof TurnReport>;

export const choiceFields = {
  title: T.Optional(T.String()),
  model: T.Optional(T.String()),
  thinking: T.Optional(Choice(THINKING_LEVELS)),
  permission: T.Optional(Choice(PERMISSION_MODES)),
  profile: T.Optional(T.String()),
};
export const Choices = T.Object(choiceFields, { description: "What a user may change while a session lives" });
export type Choices = T.Static<typeof Choices>;

export const ratingFields = { rating: Nullable(Choice(["up", "down"])), note: T.Optional(T.String()) };

export const EventBody = T.Union([
  event("session.created", "The first line of every log", {
    version: T.Integer(),
    id: T.String(),
    workspace: T.String(),
    forkOf: T.Optional(T.String()),
    parent: T.Optional(T.String({ description: "The session that delegated to this one" })),
  }),
  event("session.configured", "A choice changed", choiceFields),
  event("session.rewound", "The conversation from event `to` onwards is taken back", { to: T.Integer() }),
  event("input.queued", "Input waits for the next step", {
    id: T.String(),
    source: T.String({ description: "`user`, or the plugin that speaks" }),
    parts: T.Array(Part),
  }),
  event("input.dropped", "Waiting input was taken back or refused", { id: T.String(), reason: T.Optional(T.String()) }),
  event("turn.started", "The agent set to work", {}),
  event("turn.ended", "The agent stopped", turnFacts),
  event("epoch.started", "The system prompt and the tools, frozen from here on", {
    sections: Dictionary(T.String()),
    tools: T.Array(ToolSpec),
  }),
  event("message.added", "The model is told something", {
    source: T.String({ description: "`user`, or the plugin that speaks" }),
    parts: T.Array(Part),
    inputId: T.Optional(T.String()),
    keep: T.Optional(T.Boolean({ description: "Compaction leaves it word for word" })),
    section: T.Optional(
      T.Object(
        { name: T.String(), text: T.String() },
        { description: "The part of the system prompt that it brings up to date" },
      ),
    ),
  }),
  event("context.edited", "Spans of old messages are replaced in what the model is sent", {
    source: T.String(),
    summary: T.String({ description: "For people" }),
    spans: T.Array(T.Object({ from: T.Integer(), to: T.Integer(), text: T.Optional(T.String()) })),
    cuts: T.Optional(
      T.Array(T.Object({ seq: T.Integer(), callId: T.Optional(T.String()), parts: T.Array(Part) }), {
        description: "Shorter content for one message, or for one call's result in it",
      }),
    ),
  }),
  event("model.responded", "A whole reply", {
    model: T.String(),
    parts: T.Array(ReplyPart),
    stop: Choice(["end", "length", "refusal", "stopped"]),
    usage: Usage,
    cost: Nullable(T.Number()),
    ms: T.Integer(),
    aside: T.Optional(
      T.String({ description: "The plugin that asked for it. It is billed, but is not part of the conversation" }),
    ),
  }),
  event("model.failed", "A request failed, and any partial reply is void", {
    model: T.String(),
    fault: Choice(MODEL_FAULTS),
    message: T.String(),
  }),
  event("tool.started", "Written before the tool runs", { callId: T.String(), target: T.String() }),
  event("tool.finished", "A call's result. One that was refused has no `tool.started`", {
    callId: T.String(),
    target: T.String(),
    parts: T.Array(Part),
    isError: T.Boolean(),
    view: T.Optional(View),
    denial: T.Optional(Denial),
    keep: T.Optional(
      T.Union([T.Literal(true), T.String()], {
        description: "Compaction leaves it, or the latest of this name, word for word",
      }),
    ),
    ms: T.Integer(),
  }),
  event("question.asked", "Waits for any client", { id: T.String(), question: Question }),
  event("question.answered", "The first answer", { id: T.String(), answer: Answer }),
  event("note.shown", "Said to people and not to the model", {
    source: T.String(),
    level: Choice(["info", "warning"]),
    text: T.String(),
    view: T.Optional(View),
  }),
  event("turn.rated", "What the user thought of a turn. The latest counts, and the model is not told", {
    turn: T.Integer({ description: "The `seq` of its `turn.ended`" }),
    ...ratingFields,
  }),
  event("plugin.recorded", "A plugin's own state", { plugin: T.String(), data: T.Unknown() }),
]);
export type EventBody = T.Static<typeof EventBody>;

/** `seq` counts from 1 without gaps. `at` is in milliseconds since 1970. */
export type Event = EventBody & { seq: number; at: number };
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

export const Delta = T.Union(
  [
    T.Object({ type: Choice(["text", "thinking"]), text: T.String() }),
    T.Object({ type: T.Literal("call"), name: T.String() }, { description: "The model has begun to write a call" }),
    T.Object(
      { type: T.Literal("status"), text: T.String() },
      { description: "What the model is waiting for, such as a download. Empty text ends it" },
    ),
    T.Object({ type: T.Literal("output"), callId: T.String(), text: T.String() }),
  ],
  { description: "Work in progress, pushed to clients and never logged" },
);
export type Delta = T.Static<typeof Delta>;
