// Where a session's time, money and context went.
import { basename } from "node:path";
import { UserError } from "../../../base/errors.ts";
import { oneLine } from "../../../base/text.ts";
import { sharesOf } from "../../../features/compaction/shares.ts";
import { factsOf, statusOf } from "../../../features/delegate/report.ts";
import { reportOn, reportViews } from "../../../features/usage/report.ts";
import { tally } from "../../../features/usage/tally.ts";
import type { Session } from "../../../plugin/services.ts";
import type { Span } from "../../../protocol/groups/workspace.ts";
import type { Result } from "../../../protocol/methods.ts";
import { lookUp } from "../../../providers/catalogue/index.ts";
import { parseEvents } from "../../../session/events.ts";
import { readLines } from "../../../session/store.ts";
import type { Onlooker } from "./onlooker.ts";
import { emptyTimeline, foldTimeline, type Timeline } from "./timeline.ts";

/** An open session's log is read once, however often it is asked about. */
const timelines = new WeakMap<Session, { readonly current: Timeline }>();

function timelineOf(session: Session, subAgent?: string): Timeline {
  if (!timelines.has(session)) timelines.set(session, session.fold(emptyTimeline, foldTimeline));
  const own = timelines.get(session)!.current;
  if (subAgent === undefined) return own;
  const log = own.subAgents.get(subAgent)?.log;
  if (!log) throw new UserError(`This session has no sub-agent "${oneLine(subAgent, 40)}".`);
  const its = emptyTimeline();
  for (const event of parseEvents(readLines(log), log)) foldTimeline(its, event);
  return its;
}

export function runsOf({ session }: Onlooker, subAgent?: string, index = -1): Result<"insight.get"> {
  const { runs, open, lastAt } = timelineOf(session(), subAgent);
  const run = runs.at(index);
  // A request is logged only once it is answered.
  const asking: Span[] =
    run && !run.end && open.size === 0 ? [{ kind: "model", text: "Replying…", start: lastAt }] : [];
  return {
    runs: runs.map(({ spans: _spans, ...rest }) => rest),
    spans: [...(run?.spans ?? []), ...asking],
    now: Date.now(),
  };
}

export const subAgentsOf = ({ session }: Onlooker): Result<"insight.subAgents"> =>
  [...timelineOf(session()).subAgents.values()].map((task) => {
    const facts = factsOf(task);
    const live = !facts.ended && !task.reported;
    const state = live ? "active" : facts.ended?.outcome === "done" ? "done" : "failed";
    const { id, about, log } = task;
    return { id, session: basename(log, ".jsonl"), about, state, status: statusOf(facts, live), result: facts.result };
  });

export async function totalsOf({ session, settings, window }: Onlooker): Promise<Result<"insight.totals">> {
  const [provider = "", ...id] = session().standing.choices.model?.split("/") ?? [];
  const whole = window ?? settings.context_window ?? (await lookUp(provider, id.join("/")))?.window;
  const report = reportOn(tally(session().events(), true), ({ model }) => model);
  return { context: sharesOf(session(), whole ?? session().tokens), usage: reportViews(report, "MODEL") };
}
