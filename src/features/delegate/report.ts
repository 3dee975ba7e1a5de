// What a sub-agent did, by its own log. That holds as well after a crash as while it runs.
import { readText } from "../../base/files.ts";
import { formatCost } from "../../base/format.ts";
import { parseJson } from "../../base/json.ts";
import { count, firstFew, head } from "../../base/text.ts";
import type { Event, TurnReport } from "../../protocol/events.ts";
import { textOf } from "../../protocol/parts.ts";
import type { Task } from "./index.ts";

export interface Facts extends Pick<TurnReport, "result" | "steps" | "filesChanged" | "denials"> {
  ended?: TurnReport;
  /** The calls that have begun and not finished, by id. */
  doing: Map<string, string>;
  warning?: string;
  /** Its commands ran beside other sub-agents' in the same workspace. */
  overlapped?: boolean;
}

const MOST_FILES_NAMED = 50;

export function factsOf({ log }: Task): Facts {
  const facts: Facts = { result: "", steps: 0, filesChanged: [], denials: [], doing: new Map() };
  for (const line of readText(log)?.split("\n") ?? []) {
    const event = parseJson(line) as Event | undefined;
    if (event?.type === "turn.ended") return { ...facts, ...event, ended: event };
    if (event?.type === "note.shown" && event.level === "warning") facts.warning = event.text;
    if (event?.type === "plugin.recorded" && event.plugin === "undo")
      facts.overlapped ||= "overlapped" in (event.data as object);
    if (event?.type === "tool.started") facts.doing.set(event.callId, event.target);
    if (event?.type === "tool.finished") {
      facts.doing.delete(event.callId);
      if (event.view?.type === "diff") facts.filesChanged.push(...event.view.files.map(({ path }) => path));
    }
    if (event?.type === "model.responded" && !event.aside) {
      facts.steps++;
      facts.result = textOf(event.parts).trim() || facts.result;
    }
  }
  return facts;
}

export function statusOf({ ended, steps, doing, warning }: Facts, live: boolean): string {
  const calls = [...doing.values()].join("; ");
  if (live && !ended) return `running, at step ${steps + 1}${calls && `: ${calls}`}`;
  if (!ended && steps === 0) return `incomplete: ${warning ?? "it was stopped before its first step."}`;
  if (!ended) return `incomplete: snaffle ended while it ran.${calls && ` The outcome of this is unknown: ${calls}`}`;
  const { outcome, reason, denials } = ended;
  if (outcome === "done") return "completed";
  if (outcome === "blocked")
    return `incomplete: it was refused ${denials.map((each) => each.target || each.tool).join("; ")}`;
  return `incomplete: ${reason ?? "it was stopped."}`;
}

/** Its words are quoted line by line, so that none can pass for what snaffle saw. */
export function reportOn(task: Task, facts: Facts, live: boolean, more: { longest?: number; merge?: string } = {}) {
  const { ended, steps, result } = facts;
  const { longest = Infinity, merge } = more;
  const named = firstFew([...new Set(facts.filesChanged)], MOST_FILES_NAMED).join(", ");
  const doubt = facts.overlapped ? ", some perhaps by others at the same time" : "";
  const lines = [
    `${task.id}: ${statusOf(facts, live)}`,
    `Observed: ${count(steps, "step")}${ended?.cost ? `, ${formatCost(ended.cost)}` : ""}.`,
    !task.worktree && `Files changed${ended ? doubt : ", not counting by commands"}: ${named || "none"}`,
    ended?.check && `Check ${ended.check.passed ? "passed" : "failed"}: ${ended.check.command}`,
    merge,
    result && `Its own words, not verified:\n${head(result, longest).replace(/^/gm, "> ")}`,
    result.length > longest && 'The rest is cut. Get it with action "result".',
  ];
  return lines.filter(Boolean).join("\n");
}
