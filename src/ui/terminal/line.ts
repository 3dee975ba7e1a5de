// Questions wait in line, and the first is the one that is shown.
import type { Answer } from "../../protocol/questions.ts";

/** `onFirst` hears of each change at the head of the line, and is given the one that has left it, if any. */
export function createLine<Entry>(onFirst: (left?: Entry) => void) {
  const waiting: Entry[] = [];

  /** A question that is withdrawn by its `signal` counts as dismissed. */
  const join = (make: (settle: (answer: Answer) => void) => Entry, signal?: AbortSignal) =>
    new Promise<Answer>((resolve) => {
      const entry = make(settle);
      function settle(answer: Answer): void {
        const index = waiting.indexOf(entry);
        if (index >= 0) waiting.splice(index, 1);
        if (index === 0) onFirst(entry);
        resolve(answer);
      }
      signal?.addEventListener("abort", () => settle({}));
      if (waiting.push(entry) === 1) onFirst();
    });

  return { waiting, join };
}
