// A session in this process with a scripted user, who answers as any front's would.
import { onTestFinished } from "vitest";
import { openSession } from "../../src/client/session.ts";
import { createHost } from "../../src/host/host.ts";
import { BUILT_IN_PLUGINS } from "../../src/main/plugins.ts";

export async function attend(project, env = {}) {
  const host = createHost({ env: { ...project.env, ...env }, plugins: BUILT_IN_PLUGINS });
  onTestFinished(() => host.close());
  const session = await openSession(host.connect(), { workspace: project.workspace, attended: true });
  const asked = [];
  const notes = [];
  /** Each is an answer, or a function that gives one. `undefined` leaves the question open. With none left, it is dismissed. */
  const answers = [];
  async function answer({ id, question }) {
    asked.push(question);
    const next = answers.shift() ?? {};
    const given = typeof next === "function" ? await next(question) : next;
    if (given) await session.call("session.answer", { questionId: id, answer: given });
  }
  await session.watch(0, ({ event }) => {
    if (event?.type === "note.shown") notes.push(event.text);
    if (event?.type === "question.asked") void answer(event);
  });
  async function command(line, ...more) {
    answers.push(...more);
    const [name, ...words] = line.slice(1).split(" ");
    const { views } = await session.call("session.command", { name, argument: words.join(" ") });
    return views.map((view) => view.text ?? JSON.stringify(view)).join("\n");
  }
  return { ...session, asked, notes, answers, command, status: () => session.call("session.status", {}) };
}
