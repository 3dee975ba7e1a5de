// The timeline fold: from a log's events to what each run spent its time and money on.
import { UserError } from "../../../base/errors.ts";
import { oneLine } from "../../../base/text.ts";
import { describer } from "../../../client/trace.ts";
import type { Task } from "../../../features/delegate/index.ts";
import { SUB_AGENT } from "../../../plugin/plugin.ts";
import type { Session } from "../../../plugin/services.ts";
import type { Event } from "../../../protocol/events.ts";
import type { Run, Span } from "../../../protocol/groups/workspace.ts";
import { addCost, addUsage, NO_USAGE, textOf } from "../../../protocol/parts.ts";
import { parseEvents } from "../../../session/events.ts";
import { readLines } from "../../../session/store.ts";

const emptyTimeline = () => ({
  runs: [] as (Run & { spans: Span[] })[],
  /** Calls and questions that have not ended, by id. */
  open: new Map<string, Span>(),
  /** Each sub-agent's log, by its id. */
  logs: new Map<string, string>(),
  describe: describer(),
  lastAt: 0,
});
type Timeline = ReturnType<typeof emptyTimeline>;

function foldTimeline(timeline: Timeline, event: Event): void {
  const { runs, open, logs, lastAt } = timeline;
  const { at } = event;
  const text = oneLine(timeline.describe(event)?.text ?? "", 200);
  timeline.lastAt = at;
  if (event.type === "plugin.recorded" && event.plugin === "delegate")
    logs.set((event.data as Task).id, (event.data as Task).log);
  if (event.type === "turn.started") runs.push({ prompt: "", start: at, cost: 0, usage: NO_USAGE, spans: [] });
  const run = runs.at(-1);
  if (!run || run.end) return;

  const begin = (id: string, kind: Span["kind"]) => run.spans.push(open.set(id, { kind, text, start: at }).get(id)!);
  const finish = (id: string, failed?: boolean) =>
    Object.assign(open.get(id) ?? {}, { end: at, failed }) && open.delete(id);
  switch (event.type) {
    case "message.added":
      if (event.inputId) run.prompt ||= oneLine(textOf(event.parts.slice(-1)), 80);
      break;
    case "model.responded":
      Object.assign(run, { cost: addCost(run.cost, event.cost), usage: addUsage(run.usage, event.usage) });
      if (event.aside !== SUB_AGENT)
        run.spans.push({ kind: "model", text, start: at - event.ms, end: at, usage: event.usage });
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

const timelines = new WeakMap<Session, { readonly current: Timeline }>();

function subAgentTimeline({ logs }: Timeline, id: string): Timeline {
  const log = logs.get(id);
  if (!log) throw new UserError(`This session has no sub-agent "${oneLine(id, 40)}".`);
  const timeline = emptyTimeline();
  for (const event of parseEvents(readLines(log), log)) foldTimeline(timeline, event);
  return timeline;
}

export function insightOf(session: Session, subAgent?: string, index = -1) {
  if (!timelines.has(session)) timelines.set(session, session.fold(emptyTimeline, foldTimeline));
  const own = timelines.get(session)!.current;
  const { runs } = subAgent ? subAgentTimeline(own, subAgent) : own;
  return { runs: runs.map(({ spans: _spans, ...run }) => run), spans: runs.at(index)?.spans ?? [], now: Date.now() };
}
