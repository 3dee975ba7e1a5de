// The one path by which `write`, `edit` and `apply_patch` reach the disk.
import { messageOf } from "../../../base/errors.ts";
import { locate } from "../../../base/files.ts";
import type { PluginApi } from "../../../plugin/plugin.ts";
import type { Effect, ToolResult } from "../../../plugin/tool.ts";
import type { View } from "../../../protocol/views.ts";
import { judgedPath } from "../disk.ts";
import type { Seen } from "../seen.ts";
import { type Change, type Plan, type Planner, startPlan } from "./change.ts";
import { commit } from "./commit.ts";
import { diffView } from "./view.ts";

export { planEdit, planWrite } from "./edit.ts";
export { planPatch } from "./patch.ts";

const realChanges = ({ changes }: Plan): Change[] =>
  [...changes.values()].filter(({ before, after }) => (before && after ? !before.equals(after) : before !== after));

export function preview<Args>(api: PluginApi, seen: Seen, planner: Planner<Args>, args: Args): View {
  const plan = startPlan(api, seen, (name) => locate(name, api.places));
  try {
    planner(plan, args);
    return diffView(realChanges(plan), api.places);
  } catch (error) {
    return { type: "text", text: `As things stand, this call fails: ${messageOf(error)}` };
  }
}

/** Synchronous, so that nothing in this process comes between reading a file and writing it. */
export function carryOut<Args>(
  api: PluginApi,
  seen: Seen,
  planner: Planner<Args>,
  args: Args,
  effects: Effect[],
): ToolResult {
  const plan = startPlan(api, seen, (name) => judgedPath(api, name, effects));
  const content = planner(plan, args);
  const changes = realChanges(plan);
  if (changes.length === 0) return { content: "No change: that text is already there. Line endings are kept." };
  const view = diffView(changes, api.places);
  commit(changes);
  for (const { path, after, known } of changes) if (after) seen.changed(path, after, known);
  return { content, view };
}
