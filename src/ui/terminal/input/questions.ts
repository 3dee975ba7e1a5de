// The questions that wait, and whether keys go to the first of them or to the draft.
// A question can open in the middle of a word, so it takes the keys only after a pause, and never from a draft unasked.
import type { Answer, Question } from "../../../protocol/questions.ts";
import type { Asking } from "../face.ts";
import { createLine } from "../line.ts";
import { createDialog, type Dialog } from "./dialog.ts";

const PAUSE_MS = 600;

export type Questions = ReturnType<typeof createQuestions>;

export function createQuestions({ hasDraft, onChange }: { hasDraft(): boolean; onChange(): void }) {
  const { waiting, join } = createLine<{ dialog: Dialog; expected: boolean }>(showFirst);
  let focused = false;
  /** Set while the keys are too fresh to be meant for the question. */
  let pause: NodeJS.Timeout | undefined;

  function awaitPause(): void {
    clearTimeout(pause);
    focused = false;
    pause = setTimeout(() => {
      pause = undefined;
      focused = !hasDraft();
      onChange();
    }, PAUSE_MS);
  }

  function showFirst(): void {
    clearTimeout(pause);
    pause = undefined;
    focused = waiting[0]?.expected ?? false;
    if (waiting[0] && !focused) awaitPause();
    onChange();
  }

  return {
    get first(): Question | undefined {
      return waiting[0]?.dialog.question;
    },
    get focused(): boolean {
      return focused;
    },

    ask: (question: Question, { expected, signal }: Asking, searchable = false): Promise<Answer> =>
      join((settle) => ({ dialog: createDialog(question, settle, searchable), expected }), signal),

    /** Says whether the key was taken. */
    onKey(data: string, key: string | undefined, typed: string | undefined): boolean {
      const { dialog, expected } = waiting[0] ?? {};
      if (!dialog) return false;
      if (focused && (dialog.onKey(data, key, typed) || expected || !typed)) return true;
      // Backing out is always safe.
      if (key === "escape" || key === "ctrl+c") return dialog.onKey(data, key, typed);
      if (key === "tab" && !pause) return (focused = true);
      // An early arrow was meant for the choices, and must not bring back a line of history.
      if ((key === "up" || key === "down") && !hasDraft()) return true;
      awaitPause();
      return false;
    },

    draw(width: number, height: number): string[] {
      const keys = focused ? "enter confirms · esc cancels" : pause ? "" : "tab answers this, and keeps your draft";
      const others = waiting.length > 1 ? `${waiting.length - 1} more waiting` : "";
      return waiting[0]?.dialog.draw(width, height, focused, [keys, others].filter(Boolean).join(" · ")) ?? [];
    },
  };
}
