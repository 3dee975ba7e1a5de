// The timeline fold: from a log's events to what each run spent its time and money on.
import { oneLine } from "../../../base/text.ts";
import { describer } from "../../../client/trace.ts";
import type { Roster, Task } from "../../../features/delegate/index.ts";
import { SUB_AGENT } from "../../../plugin/plugin.ts";
import type { Event, EventOf } from "../../../protocol/events.ts";
import type { Run, Span } from "../../../protocol/groups/workspace.ts";
import { addCost, addUsage, callsOf, NO_USAGE, textOf } from "../../../protocol/parts.ts";

const CHECK = "the check";

function gistOf({ parts, aside }: EventOf<"model.responded">): string {
  const calls = callsOf(parts).map(({ name }) => name);
  return oneLine(aside ? `For ${aside}` : textOf(parts).trim() || `Calls ${calls.join(", ") || "nothing"}`, 200);
}

export const emptyTimeline = () => ({
  runs: [] as (Run & { spans: Span[] })[],
  /** Calls and questions that have not ended, by id. */
  open: new Map<string, Span>(),
  subAgents: new Map<string, Task & { reported?: boolean }>(),
  describe: describer(),
  lastAt: 0,
});
export type Timeline = ReturnType<typeof emptyTimeline>;

export function foldTimeline(timeline: Timeline, event: Event): void {
  const { runs, open, subAgents, lastAt } = timeline;
  const { at } = event;
  const text = oneLine(timeline.describe(event)?.text ?? "", 200);
  timeline.lastAt = at;
  if (event.type === "plugin.recorded" && event.plugin === "delegate") {
    const entry = event.data as Parameters<Roster["record"]>[0];
    if ("reported" in entry) Object.assign(subAgents.get(entry.reported) ?? {}, { reported: true });
    else subAgents.set(entry.id, { ...entry });
  }
  if (event.type === "turn.started") runs.push({ prompt: "", start: at, cost: 0, usage: NO_USAGE, spans: [] });
  const run = runs.at(-1);
  if (!run || run.end) return;

  const begin = (id: string, kind: Span["kind"]) => run.spans.push(open.set(id, { kind, text, start: at }).get(id)!);
  const finish = (id: string, failed?: boolean) =>
    Object.assign(open.get(id) ?? {}, { end: at, failed }) && open.delete(id);
  // The check is no call. It runs from its note to whatever is said next.
  if (event.type !== "plugin.recorded") finish(CHECK, event.type === "note.shown" && event.level === "warning");
  switch (event.type) {
    case "note.shown":
      if (event.source === "verify" && event.level === "info") begin(CHECK, "tool");
      break;
    case "message.added":
      if (event.inputId) run.prompt ||= oneLine(textOf(event.parts.slice(-1)), 80);
      break;
    case "model.responded":
      Object.assign(run, { cost: addCost(run.cost, event.cost), usage: addUsage(run.usage, event.usage) });
      if (event.aside !== SUB_AGENT)
        run.spans.push({ kind: "model", text: gistOf(event), start: at - event.ms, end: at, usage: event.usage });
      break;
    case "model.failed":
      run.spans.push({ kind: "model", text, start: lastAt, end: at, failed: true });
      break;
    case "tool.started":
      begin(event.callId, "tool");
      break;
    case "tool.finished":
      if (!finish(event.callId, event.isError))
        run.spans.push({ kind: "tool", text, start: at, end: at, failed: true });
      break;
    case "question.asked":
      begin(event.id, "waiting");
      break;
    case "question.answered":
      finish(event.id);
      break;
    case "turn.ended":
      Object.assign(run, { end: at, outcome: event.outcome });
      for (const id of open.keys()) finish(id, true);
  }
}
