// What a killed process left open in the log. Either way, the next request is valid and no call runs twice.
import type { Turn } from "../plugin/plugin.ts";
import type { OpenSession } from "../session/session.ts";
import { closeOpenCalls, runCalls } from "./calls.ts";
import type { Engine } from "./engine.ts";
import { notify } from "./epoch.ts";
import { byName } from "./registry.ts";

function closeLooseEnds(session: OpenSession): void {
  for (const id of session.standing.questions.keys()) session.append({ type: "question.answered", id, answer: {} });
  closeOpenCalls(session);
}

/** Ends the open turn as interrupted. */
export function recover({ session }: Engine): void {
  closeLooseEnds(session);
  const { turn } = session.standing;
  if (turn)
    session.append({
      type: "turn.ended",
      ...turn,
      outcome: "interrupted",
      reason: "snaffle stopped in the middle of this turn.",
    });
}

/** Gets the open turn ready to go on. Calls that were only waiting for an answer wait for it again. */
export async function carryOn(engine: Engine, turn: Turn): Promise<void> {
  const { session, registry } = engine;
  const { open } = session.context;
  const unanswered = open?.calls.filter(({ id }) => !open.results.has(id)) ?? [];
  const harmless = unanswered.every(
    ({ id, name }) => !open?.started.has(id) || byName(registry.tools).get(name)?.repeatable,
  );
  if (session.standing.questions.size > 0 && harmless) await runCalls(engine, unanswered, turn);
  closeLooseEnds(session);
  if (session.context.sections)
    notify(session, "snaffle was restarted, which ended any background processes. Go on with the task.");
}
