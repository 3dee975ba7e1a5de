// The fold of what is pending or chosen in a session: waiting input, open questions, the running turn.
import type { Choices, Event, EventOf, TurnReport } from "../protocol/events.ts";
import { addCost, addUsage, NO_USAGE, textOf } from "../protocol/parts.ts";
import type { Question } from "../protocol/questions.ts";

export interface Standing {
  inbox: Map<string, EventOf<"input.queued">>;
  /** Every input's id so far, so that sending one again does nothing. */
  inputIds: Set<string>;
  questions: Map<string, Question>;
  choices: Choices;
  /** The figures of the turn that has started and not ended. */
  turn?: TurnReport;
  spent: Pick<TurnReport, "usage" | "cost">;
}

export const emptyStanding = (): Standing => ({
  inbox: new Map(),
  inputIds: new Set(),
  questions: new Map(),
  choices: {},
  spent: { usage: NO_USAGE, cost: 0 },
});

/** The report of a turn that has done nothing. */
export const emptyReport = (ending: Pick<TurnReport, "outcome" | "reason"> = { outcome: "done" }): TurnReport => ({
  ...ending,
  result: "",
  steps: 0,
  ms: 0,
  usage: NO_USAGE,
  cost: 0,
  filesChanged: [],
  denials: [],
  check: null,
});

/** This fold sees rewound events too: money spent and ids used stay so. */
export function foldStanding(standing: Standing, event: Event): void {
  switch (event.type) {
    case "session.configured": {
      const { type: _type, seq: _seq, at: _at, ...choices } = event;
      return void Object.assign(standing.choices, choices);
    }
    case "input.queued":
      standing.inputIds.add(event.id);
      return void standing.inbox.set(event.id, event);
    case "input.dropped":
      return void standing.inbox.delete(event.id);
    case "message.added":
      if (!event.inputId) return;
      standing.inputIds.add(event.inputId);
      return void standing.inbox.delete(event.inputId);
    case "question.asked":
      return void standing.questions.set(event.id, event.question);
    case "question.answered":
      return void standing.questions.delete(event.id);
    case "turn.started":
      return void (standing.turn = emptyReport());
    case "turn.ended":
      return void (standing.turn = undefined);
    case "model.responded":
      return addReply(standing, event);
    case "tool.finished":
      if (event.denial) standing.turn?.denials.push(event.denial);
  }
}

function addReply({ spent, turn }: Standing, reply: EventOf<"model.responded">): void {
  for (const total of turn ? [spent, turn] : [spent]) {
    total.usage = addUsage(total.usage, reply.usage);
    total.cost = addCost(total.cost, reply.cost);
  }
  if (!turn || reply.aside) return;
  turn.steps++;
  turn.result = textOf(reply.parts).trim() || turn.result;
}
