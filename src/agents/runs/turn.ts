// Takes one run through a session. The session's log says how far it has come, so a new daemon can do the same again.
import { formatMs } from "../../base/duration.ts";
import { UserError } from "../../base/errors.ts";
import { followInput } from "../../client/session.ts";
import type { Agent } from "../../host/agent.ts";
import type { Ending } from "../../plugin/plugin.ts";
import type { Event, TurnReport } from "../../protocol/events.ts";
import { emptyReport } from "../../session/standing.ts";
import type { Run } from "../service.ts";

export const timedOut = (ms: number): Ending => ({
  outcome: "limit",
  reason: `The run reached its timeout of ${formatMs(ms)}.`,
});

/** `last` is the event that settled the input. */
function reportOf(last: Event): TurnReport {
  if (last.type !== "turn.ended") return emptyReport({ outcome: "interrupted", reason: "The message was taken back." });
  const { type: _type, seq: _seq, at: _at, ...report } = last;
  return report;
}

async function send(agent: Agent, { id, text, attachments, title, source = "user" }: Run): Promise<void> {
  if (title && agent.engine.session.standing.inputIds.size === 0) await agent.configure({ title });
  // A question that comes before the turn, such as whether to trust the folder, would not outlive a restart.
  const before = agent.questions.leaveOpen(false);
  await agent.send({ id, text, attachments, source }).finally(() => agent.questions.leaveOpen(before));
}

/** `signal` interrupts it. */
export async function takeTurn(agent: Agent, run: Run, timeout: number, signal: AbortSignal): Promise<TurnReport> {
  const { session } = agent.engine;
  const follow = followInput(run.id);
  const wasSent = session.standing.inputIds.has(run.id);
  for (const event of wasSent ? session.events() : []) {
    const last = follow(event);
    if (last) return reportOf(last);
  }

  let stopListening!: () => void;
  const settled = new Promise<TurnReport>((resolve, reject) => {
    stopListening = session.listen(({ event, failure }) => {
      const last = event && follow(event);
      if (last) resolve(reportOf(last));
      if (failure) reject(new UserError(failure));
    });
  });
  const end = (ending?: Ending) => void agent.interrupt(ending).catch(() => {});
  const timer = timeout < Infinity ? setTimeout(end, timeout, timedOut(timeout)) : undefined;
  const interrupt = () => end();
  signal.addEventListener("abort", interrupt);
  try {
    // Where a waiting message cannot go on, as when the key is gone, this says why.
    const [report] = await Promise.all([settled, wasSent ? agent.model() : send(agent, run)]);
    return report;
  } finally {
    clearTimeout(timer);
    stopListening();
    signal.removeEventListener("abort", interrupt);
    // It must not ride along with the next message.
    if (session.standing.inbox.has(run.id)) session.append({ type: "input.dropped", id: run.id });
  }
}
