// A session's sub-agents: ordinary sessions that end with it, and whose replies it pays for.
import { UserError } from "../base/errors.ts";
import { type Child, type ChildRequest, SUB_AGENT, type Turn } from "../plugin/plugin.ts";
import type { Session } from "../plugin/services.ts";

export type Children = ReturnType<typeof createChildren>;

export function createChildren(session: Session, open: (request: ChildRequest) => Promise<Child>) {
  const live = new Map<Child, Turn | undefined>();
  const watched = new WeakSet<Turn>();
  let stops = 0;

  async function spawn(request: ChildRequest): Promise<Child> {
    const [stopsBefore, { turn }] = [stops, request];
    const child = await open(request);
    const closeOwn = child.close;
    child.close = () => closeOwn().finally(() => live.delete(child));
    live.set(child, turn);
    child.session.listen(({ event }) => {
      if (event?.type !== "model.responded") return;
      const { type, model, stop, usage, cost, ms } = event;
      session.append({ type, model, stop, usage, cost, ms, parts: [], aside: SUB_AGENT });
    });
    if (turn && !watched.has(turn)) turn.signal.addEventListener("abort", () => void close(turn));
    if (turn) watched.add(turn);
    if (stops === stopsBefore && !turn?.signal.aborted) return child;
    await child.close();
    throw new UserError("It was stopped before it began.");
  }

  /** Closes those that belong to a turn, or all. Every descendant is told before this first waits. */
  function close(turn?: Turn): Promise<unknown> {
    if (!turn) stops++;
    return Promise.allSettled([...live].flatMap(([child, its]) => (!turn || its === turn ? child.close() : [])));
  }

  return { spawn, close };
}
