// The one way in which the daemon runs a message for someone who is not watching: stored first, run once, and in order.
import { once } from "node:events";
import { messageOf } from "../../base/errors.ts";
import type { Residence } from "../../host/resident.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import { emptyReport } from "../../session/standing.ts";
import type { Conversation, Run, RunRequest, Runs } from "../service.ts";
import { keyOf, type Ledger } from "./ledger.ts";
import type { Sessions } from "./sessions.ts";
import { takeTurn } from "./turn.ts";

const MOST_WAITING = 50;
const STOPPED = { outcome: "interrupted", reason: "It was stopped before it began." } as const;

export function createRuns({ host }: Residence, ledger: Ledger, sessions: Sessions) {
  const listeners = new Set<(run: Run) => void>();
  /** By conversation: the run at the head of its line. */
  const working = new Map<string, { run: Run; controller: AbortController }>();
  let live = false;

  const open = (to?: Conversation) => [...ledger.unended].filter((run) => !to || keyOf(run.to) === keyOf(to));

  function update(run: Run, facts: Partial<Run>): Run {
    const updated = ledger.update(run, facts);
    for (const listener of listeners) queueMicrotask(listener.bind(null, { ...updated }));
    return updated;
  }

  async function perform(run: Run, signal: AbortSignal): Promise<Partial<Run>> {
    const { to } = run;
    const limit = "agent" in to ? (await sessions.definitionOf(to.agent)).timeout : Infinity;
    const agent = await sessions.open(run.session ?? (await sessions.idFor(to, run.fresh)));
    const { session } = agent.engine;
    const letGo = agent.use();
    try {
      if (!session.standing.inputIds.has(run.id)) {
        // A turn that someone else began is not this message's, and must not take it in.
        if (!signal.aborted) await Promise.race([agent.idle(), once(signal, "abort")]);
        if (signal.aborted || !live) return { report: emptyReport(STOPPED) };
      } else if (signal.aborted) await agent.interrupt();
      if ("key" in to) agent.questions.leaveOpen(to.attended ?? false);
      if (!run.session) update(run, { session: session.id, begunAt: Date.now() });
      const report = await takeTurn(agent, run, Math.min(limit, run.timeout ?? Infinity), signal);
      return { report, tokens: session.tokens };
    } finally {
      letGo();
    }
  }

  function advance(to: Conversation): void {
    const [run] = open(to);
    if (!live || !run || working.has(keyOf(to))) return;
    const controller = new AbortController();
    working.set(keyOf(to), { run, controller });
    void perform(run, controller.signal)
      .catch((error: unknown) => ({
        session: undefined,
        report: emptyReport({ outcome: "error", reason: messageOf(error) }),
        code: error instanceof ProtocolError ? error.code : undefined,
      }))
      .then((facts) => {
        // What a stopping daemon cuts short is left for the next.
        if (live || run.passing) update(run, facts);
        working.delete(keyOf(to));
        advance(to);
      });
  }

  function listen(listener: (run: Run) => void) {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  const ended: Runs["ended"] = (id) =>
    new Promise((resolve, reject) => {
      const hear = (run: Run) => {
        if (run.id !== id || !run.report) return;
        stopListening();
        resolve({ ...run, report: run.report });
      };
      const known = ledger.runs.get(id);
      if (!known) return reject(new ProtocolError("invalidParams", `There is no run ${id}.`));
      const stopListening = listen(hear);
      hear(known);
    });

  async function start(request: RunRequest): Promise<Run> {
    const { id, to } = request;
    if ("agent" in to && !ledger.runs.has(id)) await sessions.definitionOf(to.agent);
    if (!ledger.runs.has(id)) {
      if (open(to).length >= MOST_WAITING)
        throw new ProtocolError("busy", `${MOST_WAITING} messages of this conversation are waiting already.`);
      const run = { ...request, queuedAt: Date.now() };
      update(run, run);
      advance(to);
    }
    const run = ledger.runs.get(id)!;
    if (!run.passing) await ledger.sync();
    return run;
  }

  async function cancel(id: string): Promise<void> {
    const run = ledger.runs.get(id);
    if (!run || run.report) return;
    const head = working.get(keyOf(run.to));
    if (head?.run === run) head.controller.abort();
    else update(run, { report: emptyReport(STOPPED) });
    await ended(id);
  }

  const sessionOf = (to: Conversation) => ("session" in to ? to.session : ledger.latest(to)?.session);

  const runs: Runs = {
    start,
    ended,
    open,
    listen,
    cancel,
    sessionOf,
    get: (id) => ledger.runs.get(id),
    reset: ledger.close,
    conversationOf: (session) => ledger.chapters.get(session)?.to,
    servesOutsiders: (session) =>
      open().some((run) => run.session === session && (run.relay?.root ?? run.id).startsWith("webhook:")),
    async stop(to) {
      await Promise.all(open(to).map(({ id }) => cancel(id)));
      await (await host.pool.all()).find(({ engine }) => engine.session.id === sessionOf(to))?.interrupt();
    },
  };

  return {
    ...runs,
    resume(): void {
      live = true;
      for (const { to } of open()) advance(to);
    },
    /** Leaves the stored runs as they stand, open questions included. So too agents' turns that wait for an answer. */
    async suspend(): Promise<void> {
      live = false;
      const begun = new Set(open().map(({ session, passing }) => !passing && session));
      const left = (await host.pool.all())
        .map(({ engine }) => engine.session)
        .filter(
          ({ id, standing }) =>
            begun.has(id) || (standing.questions.size > 0 && "agent" in (runs.conversationOf(id) ?? {})),
        );
      await Promise.all(left.map(({ id }) => host.pool.suspend(id)));
    },
  };
}
