// A session's sub-agents: ordinary sessions that end with it, and whose replies it pays for.
import { UserError } from "../base/errors.ts";
import { type Child, type ChildRequest, SUB_AGENT, type Turn } from "../plugin/plugin.ts";
import type { Session } from "../plugin/services.ts";

export type Children = ReturnType<typeof createChildren>;

export function createChildren(session: Session, open: (request: ChildRequest) => Promise<Child>) {
  const live = new Map<Child, Turn | undefined>();
  let stops = 0;

  async function spawn(request: ChildRequest): Promise<Child> {
    const stopsBefore = stops;
    const child = await open(request);
    const { close } = child;
    child.close = () => close().finally(() => live.delete(child));
    live.set(child, request.turn);
    child.session.fold(
      () => undefined,
      (_, event) => {
        if (event.type !== "model.responded") return;
        const { type, model, stop, usage, cost, ms } = event;
        session.append({ type, model, stop, usage, cost, ms, parts: [], aside: SUB_AGENT });
      },
    );
    if (stops === stopsBefore && !request.turn?.signal.aborted) return child;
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
