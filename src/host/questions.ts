import { toMs } from "../base/duration.ts";
import { randomId } from "../base/ids.ts";
import type { Ask, Disposer } from "../plugin/services.ts";
import type { Answer } from "../protocol/questions.ts";
import type { OpenSession } from "../session/session.ts";

export interface Questions {
  ask: Ask;
  /** Whether this was the first answer. */
  answer(id: string, answer: Answer): boolean;
  dismissAll(): void;
  /** Someone will answer. */
  attended(): boolean;
  /** Says whether questions stay open while no client has joined. Gives what held before. */
  leaveOpen(open: boolean): boolean;
  /** A client that answers is there, until the function that this returns is called. */
  join(): Disposer;
}

/** The last client has left, so it is as if nobody had been there to ask. */
const DESERTED: Answer = {};

export function createQuestions(
  session: OpenSession,
  leftOpen: boolean,
  timeout: () => string | number | undefined,
): Questions {
  const waiting = new Map<string, { secret?: boolean; settle(answer: Answer): void }>();
  const clients = new Set<object>();
  const attended = () => leftOpen || clients.size > 0;

  function answer(id: string, given: Answer): boolean {
    const open = waiting.get(id);
    if (!open) return false;
    waiting.delete(id);
    try {
      session.append({ type: "question.answered", id, answer: open.secret ? { choice: given.choice } : given });
    } finally {
      open.settle(given);
    }
    return true;
  }

  const ask: Ask = async (question, signal) => {
    if (!attended()) return undefined;
    if (signal?.aborted) return {};
    // After a crash, a call that was waiting asks again. Its question is still in the log, and keeps its id.
    const [logged] =
      [...session.standing.questions].find(
        ([id, open]) => !waiting.has(id) && JSON.stringify(open) === session.clean(JSON.stringify(question)),
      ) ?? [];
    const id = logged ?? randomId();
    const dismiss = () => answer(id, {});
    const limit = timeout();
    const timer = limit === undefined ? undefined : setTimeout(dismiss, toMs(limit));
    signal?.addEventListener("abort", dismiss);
    try {
      const given = await new Promise<Answer>((settle) => {
        waiting.set(id, { secret: question.secret, settle });
        if (!logged) session.append({ type: "question.asked", id, question });
      });
      return given === DESERTED ? undefined : given;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", dismiss);
    }
  };

  return {
    ask,
    answer,
    attended,
    dismissAll: () => waiting.forEach((_, id) => answer(id, {})),
    leaveOpen(open) {
      const before = leftOpen;
      leftOpen = open;
      return before;
    },
    join() {
      const client = {};
      clients.add(client);
      return () => {
        if (clients.delete(client) && !attended()) waiting.forEach((_, id) => answer(id, DESERTED));
      };
    },
  };
}
