// What a tool or a command shows to people. Each front draws these kinds once, so a feature needs no UI code.
import * as T from "../base/json-schema.ts";
import { Choice, Nullable } from "../base/schema.ts";

export const FileDiff = T.Object({
  path: T.String(),
  change: Choice(["added", "changed", "removed"]),
  hunks: T.String({ description: "Unified diff hunks, from the first @@ line. Empty for a binary or huge file" }),
  note: T.Optional(T.String()),
});
export type FileDiff = T.Static<typeof FileDiff>;

export const View = T.Union([
  T.Object({ type: T.Literal("text"), text: T.String(), markdown: T.Optional(T.Boolean()) }),
  T.Object({
    type: T.Literal("terminal"),
    command: T.String(),
    output: T.Optional(T.String({ description: "Left out where it is the text of the tool's result" })),
    exitCode: T.Optional(Nullable(T.Integer())),
  }),
  T.Object({ type: T.Literal("diff"), files: T.Array(FileDiff) }),
  T.Object({
    type: T.Literal("file"),
    path: T.String(),
    firstLine: T.Integer(),
    lines: T.Integer(),
    totalLines: T.Optional(T.Integer()),
  }),
  T.Object({
    type: T.Literal("list"),
    items: T.Array(
      T.Object({
        text: T.String(),
        detail: T.Optional(T.String()),
        state: T.Optional(Choice(["open", "active", "done", "failed"])),
      }),
    ),
  }),
  T.Object({ type: T.Literal("table"), columns: T.Array(T.String()), rows: T.Array(T.Array(T.String())) }),
  T.Object({
    type: T.Literal("shares"),
    total: T.Number(),
    unit: T.String(),
    parts: T.Array(T.Object({ label: T.String(), amount: T.Number() })),
  }),
  T.Object({ type: T.Literal("image"), blob: T.String(), mediaType: T.String(), label: T.String() }),
]);
export type View = T.Static<typeof View>;
export type ViewOf<Type extends View["type"]> = Extract<View, { type: Type }>;
