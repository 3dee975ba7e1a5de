// Carries the host's questions to the face, and the answers back.
import type { Question } from "../../protocol/questions.ts";
import type { Desk } from "./desk.ts";

export function createRelay(desk: Desk) {
  const asked = new Map<string, AbortController>();

  async function relay(questionId: string, question: Question): Promise<void> {
    const controller = new AbortController();
    const session = desk.session!;
    asked.set(questionId, controller);
    const expected = [...desk.working].some((work) => work.expected) && !(desk.running && question.kind === "approval");
    const answer = await desk.face.ask(question, { expected, signal: controller.signal });
    asked.delete(questionId);
    if (controller.signal.aborted) return;
    // The next step of a command that the user has begun to answer is no surprise.
    for (const work of desk.working) work.expected = true;
    // Backing out of the agent's question stops the agent, as the same key does at any other time.
    const dismissed = answer.choice === undefined && answer.text === undefined;
    if (dismissed && desk.running && !expected) desk.interrupt();
    else await session.call("session.answer", { questionId, answer });
  }

  return {
    ask: (id: string, question: Question): void => void desk.attempt(() => relay(id, question)),
    withdraw: (id: string): void => asked.get(id)?.abort(),
  };
}
