// How the terminal and the web UI name things.
import { formatMs } from "../../base/duration.ts";
import { formatCost } from "../../base/format.ts";
import { count, oneLine } from "../../base/text.ts";
import type { ToolEntry } from "../../client/transcript.ts";
import type { Check, TurnReport } from "../../protocol/events.ts";
import type { Outcome } from "../../protocol/names.ts";
import type { Question } from "../../protocol/questions.ts";
import { exact } from "./exact.ts";

export const ENDINGS: Record<Outcome, ["muted" | "warning" | "error", string]> = {
  done: ["muted", "Done"],
  blocked: ["warning", "Done, with calls refused"],
  interrupted: ["warning", "Interrupted"],
  limit: ["warning", "Stopped at a limit"],
  check_failed: ["error", "The check still fails"],
  error: ["error", "Failed"],
};

const SLOW_MS = 2000;

/** What follows the words of an ending. */
export const figuresOf = ({ ms, steps, cost }: TurnReport): string =>
  [formatMs(ms), steps > 1 && count(steps, "step"), cost && formatCost(cost)].filter(Boolean).join(" · ");

export const toneOf = ({ passed, stale }: Check) => (passed ? (stale ? "warning" : "success") : "error");

/** How long a call took, if that is worth saying. */
export const slowness = ({ result }: ToolEntry): string => (result && result.ms >= SLOW_MS ? formatMs(result.ms) : "");

export const isSilent = (output: string): boolean => !output.trim() || output.trim() === "(no output)";

/** A call that has not started has no target yet. Its first argument is most often that. */
export function targetOf({ target, call }: ToolEntry): string {
  const first =
    target ||
    /^\s*\{\s*"\w+"\s*:\s*"((?:[^"\\]|\\.){0,200})/
      .exec(call.args)?.[1]
      ?.replace(/\\([n"\\])/g, (_, escaped) => (escaped === "n" ? " " : escaped));
  return oneLine(exact(first ?? ""), 400);
}

/** An approval's title is a tool and its target. The target is left to the view, where that shows it in full. */
export function headingOf({ kind, title, view }: Question): string {
  if (kind !== "approval") return title;
  const [, tool, target = ""] = /^(\S+) (.+?)…?$/.exec(title) ?? [];
  const shown = view?.type === "terminal" ? view.command : view?.type === "diff" ? view.files[0]?.path : undefined;
  return `Allow ${tool && shown && oneLine(shown, 400).startsWith(target) ? `this ${tool} call` : title}?`;
}
