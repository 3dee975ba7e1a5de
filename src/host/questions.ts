import { toMs } from "../base/duration.ts";
import { randomId } from "../base/ids.ts";
import type { Ask } from "../plugin/services.ts";
import type { Answer } from "../protocol/questions.ts";
import type { OpenSession } from "../session/session.ts";

export interface Questions {
  ask: Ask;
  /** Whether this was the first answer. */
  answer(id: string, answer: Answer): boolean;
  dismissAll(): void;
}

export function createQuestions(
  session: OpenSession,
  attended: boolean,
  timeout: () => string | number | undefined,
): Questions {
  const waiting = new Map<string, { secret?: boolean; settle(answer: Answer): void }>();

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
    if (!attended) return undefined;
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
      return await new Promise<Answer>((settle) => {
        waiting.set(id, { secret: question.secret, settle });
        if (!logged) session.append({ type: "question.asked", id, question });
      });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", dismiss);
    }
  };

  return { ask, answer, dismissAll: () => waiting.forEach((_, id) => answer(id, {})) };
}
