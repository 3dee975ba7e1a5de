// Takes one run through a session. The session's log says how far it has come, so a new daemon can do the same again.
import { formatMs } from "../../base/duration.ts";
import { UserError } from "../../base/errors.ts";
import type { Agent } from "../../host/agent.ts";
import type { Ending } from "../../plugin/plugin.ts";
import type { Event, TurnReport } from "../../protocol/events.ts";
import { emptyReport } from "../../session/standing.ts";
import type { Run } from "../service.ts";

export const timedOut = (ms: number): Ending => ({
  outcome: "limit",
  reason: `The run reached its timeout of ${formatMs(ms)}.`,
});

/** Is shown a log's events in order, and gives the report once one of them has settled the input. */
function follow(inputId: string): (event: Event) => TurnReport | undefined {
  let [queued, admitted] = [false, false];
  return (event) => {
    queued ||= event.type === "input.queued" && event.id === inputId;
    admitted ||= event.type === "message.added" && event.inputId === inputId;
    if (event.type === "input.dropped" && event.id === inputId)
      return emptyReport({ outcome: "interrupted", reason: "The message was taken back." });
    if (event.type !== "turn.ended" || !queued) return;
    const { type: _type, seq: _seq, at: _at, ...report } = event;
    // Input that came as a turn was winding up is taken by the next, which follows only a turn that ended well.
    if (admitted || (report.outcome !== "done" && report.outcome !== "blocked")) return report;
  };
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
  const step = follow(run.id);
  const wasSent = session.standing.inputIds.has(run.id);
  for (const event of wasSent ? session.events() : []) {
    const report = step(event);
    if (report) return report;
  }

  let stopListening!: () => void;
  const settled = new Promise<TurnReport>((resolve, reject) => {
    stopListening = session.listen(({ event, failure }) => {
      const report = event && step(event);
      if (report) resolve(report);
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
