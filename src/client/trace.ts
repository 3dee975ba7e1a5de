// An event as one line of a trace.
import { formatCost, formatCount } from "../base/format.ts";
import { count } from "../base/text.ts";
import type { CallPart } from "../protocol/content.ts";
import type { Event } from "../protocol/events.ts";
import { callsOf, promptTokens, textOf, wordsOf } from "../protocol/parts.ts";

export const EVENT_LAYERS = ["session", "model", "tool", "gate"] as const;

export interface TraceLine {
  layer: string;
  /** As snaffle sees it. */
  direction?: "in" | "out";
  text: string;
  ms?: number;
}

/** `step` is the number of the conversation's latest reply. Events that only keep the books give no line. */
function traceLine(event: Event, step: number): TraceLine | undefined {
  const line = (
    layer: (typeof EVENT_LAYERS)[number],
    direction: TraceLine["direction"],
    text: string,
    ms?: number,
  ) => ({ layer, direction, text, ms });
  switch (event.type) {
    case "session.created":
      return line("session", undefined, `${event.id} in ${event.workspace}`);
    case "session.rewound":
      return line("session", undefined, `rewound to event ${event.to}`);
    case "input.queued":
      return line("session", "in", `${event.source}: ${wordsOf(event.parts)}`);
    case "note.shown":
      return line("session", "out", event.text);
    case "turn.ended":
      return line(
        "session",
        "out",
        `${event.outcome} after ${count(event.steps, "step")}, ${formatCost(event.cost)}. ${event.reason ?? ""}`,
        event.ms,
      );
    case "epoch.started":
      return line("model", "out", `system prompt, and ${count(event.tools.length, "tool")}`);
    case "message.added":
      return event.inputId ? undefined : line("model", "out", `${event.source}: ${wordsOf(event.parts)}`);
    case "context.edited":
      return line("model", "out", event.summary);
    case "model.responded": {
      const { usage, parts, aside } = event;
      const tokens = `${formatCount(promptTokens(usage))} in (${formatCount(usage.cacheRead)} cached), ${formatCount(usage.output)} out`;
      const said = [...callsOf(parts).map(({ name }) => `[${name}]`), textOf(parts)].join(" ");
      return line(
        "model",
        "in",
        `${aside ? `for ${aside}` : `step ${step}`}, ${event.model}, ${tokens}: ${said}`,
        event.ms,
      );
    }
    case "model.failed":
      return line("model", "in", `${event.fault}: ${event.message}`);
    case "tool.started":
      return line("tool", "out", event.target);
    case "tool.finished":
      if (event.denial)
        return line("gate", "out", `refused ${event.denial.tool} ${event.target}: ${event.denial.reason}`);
      return line(
        "tool",
        "in",
        `${event.isError ? "failed" : "ok"}, ${formatCount(textOf(event.parts).length)} characters: ${wordsOf(event.parts)}`,
        event.ms,
      );
    case "question.asked":
      return line("gate", "out", `asks: ${event.question.title}`);
    case "question.answered":
      return line("gate", "in", [event.answer.choice, event.answer.text].filter(Boolean).join(": ") || "dismissed");
  }
}

/** Describes a session's events in order. Only a reply says which tool a call is to. */
export function describer(): (event: Event) => TraceLine | undefined {
  let step = 0;
  let calls: CallPart[] = [];
  return (event) => {
    if (event.type === "model.responded" && !event.aside) [step, calls] = [step + 1, callsOf(event.parts)];
    const line = traceLine(event, step);
    const call = "callId" in event && line?.layer === "tool" && calls.find(({ id }) => id === event.callId);
    return call ? { ...line, text: `${call.name} ${line.text}` } : line;
  };
}
