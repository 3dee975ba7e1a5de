// The turn loop: ask the model, run its calls, and repeat until it has nothing more to do.
import { setMaxListeners } from "node:events";
import { messageOf } from "../base/errors.ts";
import type { Model } from "../plugin/model.ts";
import type { Ending, Turn } from "../plugin/plugin.ts";
import { callsOf } from "../protocol/parts.ts";
import { closeOpenCalls, runCalls } from "./calls.ts";
import type { Engine } from "./engine.ts";
import { refreshEpoch } from "./epoch.ts";
import { firstAnswer } from "./registry.ts";
import { carryOn } from "./recovery.ts";
import { nextReply } from "./request.ts";

async function runSteps(engine: Engine, turn: Turn): Promise<Ending> {
  const { session, registry } = engine;
  while (true) {
    if (turn.toolsChanged) {
      turn.toolsChanged = false;
      await turn.model.prepare?.(turn.signal);
      await refreshEpoch(engine, turn.model);
    }
    turn.signal.throwIfAborted();
    admitInput(engine);
    const stopped = await firstAnswer(registry.hooks.beforeStep, turn);
    if (stopped) return stopped;

    const reply = await nextReply(engine, turn);
    if (callsOf(reply.parts).length > 0) {
      await runCalls(engine, callsOf(reply.parts), turn, reply.stop === "length");
    } else if (session.standing.inbox.size === 0) {
      const ending = await firstAnswer(registry.hooks.beforeTurnEnd, reply, turn);
      if (ending !== "continue") return ending ?? { outcome: "done" };
    }
  }
}

/** Input that arrived while the model or a tool was busy steers the next step. */
function admitInput({ session }: Engine): void {
  for (const { id, source, parts } of session.standing.inbox.values()) {
    session.append({ type: "message.added", source, parts, inputId: id, keep: true });
  }
}

export interface RunningTurn {
  turn: Turn;
  /** Settles once `turn.ended` is in the log. It rejects only if the log cannot be written. */
  ended: Promise<Ending>;
}

/** Starts a turn, or goes on with one that a crash left open in the log. */
export function startTurn(engine: Engine, model: Model): RunningTurn {
  const controller = new AbortController();
  // Each of a reply's reads listens to it, and Node 20 warns of a leak at eleven.
  setMaxListeners(0, controller.signal);
  let imposed: Ending | undefined;
  const wasOpen = engine.session.standing.turn !== undefined;
  if (!wasOpen) engine.session.append({ type: "turn.started" });
  const turn: Turn = {
    model,
    toolsChanged: true,
    startedAt: Date.now(),
    signal: controller.signal,
    report: engine.session.standing.turn!,
    abort(ending) {
      imposed ??= ending;
      controller.abort();
    },
  };
  const ended = (wasOpen ? carryOn(engine, turn) : Promise.resolve())
    .then(() => runSteps(engine, turn))
    .catch((error: unknown): Ending => ({ outcome: "error", reason: messageOf(error) }))
    .then((ending) => endTurn(engine, turn, imposed ?? ending));
  return { turn, ended };
}

async function endTurn({ session, registry }: Engine, turn: Turn, ending: Ending): Promise<Ending> {
  const { report } = turn;
  closeOpenCalls(session);
  // A turn that could not log its end has left its reason here.
  Object.assign(report, { reason: undefined }, ending);
  if (report.outcome === "done" && report.denials.length > 0) report.outcome = "blocked";
  for (const hook of registry.hooks.afterTurn) {
    try {
      await hook(turn);
    } catch (error) {
      session.append({ type: "note.shown", source: "snaffle", level: "warning", text: messageOf(error) });
    }
  }
  session.append({ type: "turn.ended", ...report, ms: Math.max(0, Date.now() - turn.startedAt) });
  return report;
}
