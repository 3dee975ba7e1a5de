import { expect, onTestFinished } from "vitest";
import { openSession } from "../../src/client/session.ts";
import { createHost } from "../../src/host/host.ts";
import { BUILT_IN_PLUGINS } from "../../src/main/plugins.ts";

/** The answers of `snaffle explain`, which runs none of the commands. */
export async function explain(project, commands, args = [], env = {}) {
  const input = commands.map((command) => `${JSON.stringify({ command })}\n`).join("");
  const { stdout, stderr, code } = await project.snaffle(["explain", ...args], { input, env });
  expect(code, stderr).toBe(0);
  return stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The commands that get another decision than the table says. A table is `{decision: commands}`, and the commands are a list, or text with one a line. */
export async function misjudged(project, table, args = [], env = {}) {
  const rows = Object.entries(table).flatMap(([decision, commands]: [string, string | string[]]) =>
    (Array.isArray(commands) ? commands : commands.trim().split(/\n\s*/)).map((command) => ({ command, decision })),
  );
  const answers = await explain(
    project,
    rows.map(({ command }) => command),
    args,
    env,
  );
  return rows.flatMap(({ command, decision }, index) => {
    const answer = answers[index];
    return answer.decision === decision && !answer.error ? [] : `${command} => ${answer.decision}: ${answer.reason}`;
  });
}

/** A session whose user gives these answers in turn, and dismisses any further question. */
export async function attend(project, { steps = [], answers = [], settings = {}, env = {} } = {}) {
  const model = await project.serve(steps);
  let api;
  const probe = { name: "probe", setup: (given) => void (api = given) };
  const host = createHost({ env: { ...project.env, ...model.env, ...env }, plugins: [...BUILT_IN_PLUGINS, probe] });
  onTestFinished(() => host.close());
  const session = await openSession(host.connect(), { workspace: project.workspace, attended: true, settings });
  const questions = [];
  await session.watch(0, ({ event }) => {
    if (event?.type !== "question.asked") return;
    questions.push(event.question);
    const answer = answers.shift() ?? {};
    setImmediate(() =>
      session.call("session.answer", {
        questionId: event.id,
        answer: typeof answer === "string" ? { choice: answer } : answer,
      }),
    );
  });
  const permit = (effect, more = {}) => api.gate.permit({ tool: "probe", target: "it", effects: [effect], ...more });
  return {
    session,
    model,
    questions,
    gate: api.gate,
    permit,
    /** Seeks a permit for a command, and does not run it. */
    seek: (command, more = {}) => permit({ kind: "run", command, cwd: project.workspace, unsandboxed: false, ...more }),
  };
}

export const detailOf = (question, id) => question.choices.find((choice) => choice.id === id)?.detail;
