export type { Part, ReplyPart, Usage } from "../../protocol/content.ts";
export type { Delta, Event, EventOf, TurnReport } from "../../protocol/events.ts";
export type {
  Connection,
  MethodName,
  Notification,
  Params,
  Result,
  SessionStatus,
  Update,
} from "../../protocol/methods.ts";
export type { Outcome } from "../../protocol/names.ts";
export type { Answer, Question } from "../../protocol/questions.ts";
export type { View } from "../../protocol/views.ts";
