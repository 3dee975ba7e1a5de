import { oneLine } from "../../base/text.ts";
import type { Finding } from "../../plugin/plugin.ts";
import type { View } from "../../protocol/views.ts";
import type { Catalogue } from "./shelves.ts";

export const tableOf = ({ skills, skipped }: Catalogue): View => ({
  type: "table",
  columns: ["NAME", "FROM", "DESCRIPTION"],
  rows: [
    ...[...skills.values()].map(({ name, scope, description }) => [name, scope, oneLine(description, 80)]),
    ...skipped.map(({ name, state, path, reason }) => [name, state, `${path}: ${reason}`]),
  ],
});

export const findingsOf = ({ skills, skipped }: Catalogue): Finding[] => [
  ...[...skills.values()].flatMap(({ name, path }) =>
    path ? { area: "skills", name, state: "ok" as const, detail: path } : [],
  ),
  ...skipped.map(({ name, state, path, reason }) => ({ area: "skills", name, state, detail: `${path}: ${reason}` })),
];
