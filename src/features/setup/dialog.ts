import type { PluginApi } from "../../plugin/plugin.ts";
import type { Answer, Question } from "../../protocol/questions.ts";

/** The user has dismissed a question, which ends the wizard. */
export class Dismissed extends Error {}

export interface Dialog {
  api: PluginApi;
  signal: AbortSignal;
}

/** The answer has a choice, or else text without spaces around it. */
export async function ask({ api, signal }: Dialog, question: Omit<Question, "kind">): Promise<Answer> {
  const { choice, text = "" } = (await api.ask({ kind: "choice", ...question }, signal)) ?? {};
  if (question.choices.some(({ id }) => id === choice)) return { choice };
  if (question.freeText && text.trim()) return { text: text.trim() };
  throw new Dismissed();
}

/** Asks until `fault` finds nothing wrong with the text. */
export async function askText(
  dialog: Dialog,
  question: Pick<Question, "title" | "reason" | "secret">,
  fault: (text: string) => string | false,
): Promise<string> {
  let { reason } = question;
  for (;;) {
    const { text = "" } = await ask(dialog, { ...question, reason, choices: [], freeText: true });
    const found = fault(text);
    if (!found) return text;
    reason = found;
  }
}
