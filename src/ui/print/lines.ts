// The transcript as plain lines.
import { formatMs } from "../../base/duration.ts";
import { formatCost, formatCount } from "../../base/format.ts";
import { count, firstFew, inert, oneLine } from "../../base/text.ts";
import type { Entry, ToolEntry } from "../../client/transcript.ts";
import type { Check, TurnReport } from "../../protocol/events.ts";
import { promptTokens, textOf, wordsOf } from "../../protocol/parts.ts";
import { viewText } from "./view.ts";

const MOST_FILES_NAMED = 8;

export const callLine = ({ call, target }: ToolEntry): string =>
  inert(`· ${oneLine(call.name, 64)} ${target}`).trimEnd();

/** The end of a failed call's result, which is where the cause usually is. */
export function failureLine({ result }: ToolEntry): string {
  const last = textOf(result?.parts ?? []).trimEnd();
  const text = result?.denial ? `refused: ${result.denial.reason}` : last.slice(last.lastIndexOf("\n") + 1);
  return `  ! ${inert(oneLine(text, 200))}`;
}

export function entryText(entry: Entry): string {
  switch (entry.kind) {
    case "input":
      return inert(wordsOf(entry.parts)).replace(/^/gm, "> ");
    case "text":
      return inert(entry.text).trim();
    case "thinking":
      return "";
    case "tool":
      return entry.state === "failed" ? `${callLine(entry)}\n${failureLine(entry)}` : callLine(entry);
    case "note":
      return `${entry.level === "warning" ? "warning: " : ""}${inert(entry.text)}${entry.view ? `\n${viewText(entry.view)}` : ""}`;
    case "end":
      return endingText(entry.report);
  }
}

export function endingText(report: TurnReport): string {
  const { outcome, reason, denials, filesChanged, check, steps } = report;
  const remedies = [...new Set(denials.flatMap(({ remedy }) => remedy ?? []))];
  const lines = [
    filesChanged.length > 0 && `changed: ${fileList(filesChanged)}`,
    check && checkLine(check),
    // A run that failed before its first step has nothing to show but the reason.
    (steps > 0 || outcome !== "error") && figuresLine(report),
    denials.length > 0 &&
      `${count(denials.length, "call")} refused.${remedies.length > 0 ? ` To allow, run again with: ${remedies.join(" ")}` : ""}`,
    reason && `snaffle: ${reason}`,
  ];
  return inert(lines.filter(Boolean).join("\n"));
}

export const fileList = (paths: string[]): string => firstFew(paths, MOST_FILES_NAMED).join(", ");

export function checkLine({ command, passed, stale, testsChanged }: Check): string {
  const tests = testsChanged.length > 0 ? `; the run also changed ${count(testsChanged.length, "test file")}` : "";
  return `check ${passed ? "passed" : "failed"}: ${oneLine(command)}${stale ? "; files have changed since" : ""}${tests}`;
}

function figuresLine({ outcome, steps, ms, usage, cost }: TurnReport): string {
  const tokens = `${formatCount(promptTokens(usage))} in, ${formatCount(usage.output)} out`;
  const price = cost === null ? "" : ` · ${formatCost(cost)}`;
  return `${outcome.replace("_", " ")} · ${count(steps, "step")} · ${formatMs(ms)} · ${tokens}${price}`;
}
