// What people, tools and models say, in a form that belongs to no provider.
import * as T from "../base/json-schema.ts";
import { Dictionary } from "../base/schema.ts";

export const TextPart = T.Object({ type: T.Literal("text"), text: T.String() });
export type TextPart = T.Static<typeof TextPart>;

export const MediaPart = T.Object({
  type: T.Literal("media"),
  mediaType: T.String({ description: "image/png, image/jpeg, image/gif, image/webp or application/pdf" }),
  blob: T.String({ description: "The name of the file beside the log that holds the bytes" }),
  label: T.String({ description: "What it is, for people and for models that cannot see it" }),
});
export type MediaPart = T.Static<typeof MediaPart>;

export const Part = T.Union([TextPart, MediaPart]);
export type Part = T.Static<typeof Part>;

const opaque = T.Optional(
  Dictionary(T.Unknown(), { description: "Signatures and the like, replayed only to the model that sent them" }),
);

export const CallPart = T.Object({
  type: T.Literal("call"),
  id: T.String({ description: "Unique in its session" }),
  name: T.String(),
  args: T.String({ description: "As the model wrote them, which may not be JSON" }),
  opaque,
});
export type CallPart = T.Static<typeof CallPart>;

export const ReplyPart = T.Union([
  T.Object({ type: T.Literal("text"), text: T.String(), opaque }),
  T.Object({ type: T.Literal("thinking"), text: T.String(), opaque }),
  CallPart,
]);
export type ReplyPart = T.Static<typeof ReplyPart>;

export const Usage = T.Object(
  { input: T.Integer(), cacheRead: T.Integer(), cacheWrite: T.Integer(), output: T.Integer() },
  { description: "Token counts, which do not overlap" },
);
export type Usage = T.Static<typeof Usage>;

export const ToolSpec = T.Object({
  name: T.String(),
  description: T.String(),
  input: T.Unsafe<object>({ type: "object" }),
});
export type ToolSpec = T.Static<typeof ToolSpec>;
