// `snaffle agents run`: progress on stderr, questions on the terminal, and the reply on stdout.
import { createInterface } from "node:readline/promises";
import { randomId } from "../../../base/ids.ts";
import { inert } from "../../../base/text.ts";
import { EXIT_CODES } from "../../../client/record.ts";
import type { Connection } from "../../../protocol/methods.ts";
import type { Answer, Question } from "../../../protocol/questions.ts";
import { endingText } from "../../../ui/print/lines.ts";
import { progressOf } from "../../../ui/print/progress.ts";
import { viewText } from "../../../ui/print/view.ts";
import { printLine, say } from "../../output.ts";

/** Gives nothing where no terminal is there, or once `signal` says that someone else has answered. */
export async function askOnTerminal(
  question: Omit<Question, "kind">,
  signal?: AbortSignal,
): Promise<Answer | undefined> {
  const { title, reason, view, choices, freeText, secret } = question;
  say([title, reason, view && viewText(view)].filter(Boolean).join("\n"));
  if (!process.stdin.isTTY || !process.stderr.isTTY || secret) return undefined;
  choices.forEach(({ label }, index) => say(`  ${index + 1}. ${label}`));
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  const closed = new Promise<undefined>((done) => terminal.on("close", () => done(undefined)));
  try {
    while (true) {
      const typed = await Promise.race([terminal.question("> ", { signal }).catch(() => undefined), closed]);
      if (typed === undefined) return undefined;
      const choice = choices[Number(typed) - 1]?.id;
      if (choice || (freeText && typed.trim())) return choice ? { choice } : { text: typed };
    }
  } finally {
    terminal.close();
  }
}

export async function runAgent(
  connection: Connection,
  { json, fresh, text, ...to }: { agent: string; text: string; thread?: string; fresh?: boolean; json?: boolean },
): Promise<number> {
  const { session } = await connection.call("agents.session", { ...to, fresh });
  const { seq, running, warnings } = await connection.call("session.status", { session });
  for (const warning of warnings) say(`warning: ${warning}`);
  if (running) say(`It is busy, so this waits its turn. \`snaffle attach ${session.slice(0, 8)}\` shows what it does.`);
  const show = progressOf(say);
  const answered = new Map<string, AbortController>();

  async function ask(questionId: string, question: Question): Promise<void> {
    const { signal } = answered.set(questionId, new AbortController()).get(questionId)!;
    const answer = await askOnTerminal(question, signal);
    if (answer) await connection.call("session.answer", { session, questionId, answer });
    else if (!signal.aborted)
      say(`It waits for an answer: in your chat, on the web, or with \`snaffle attach ${session.slice(0, 8)}\`.`);
  }

  connection.listen((update) => {
    const { event } = update;
    show(update);
    if (event?.type === "question.asked") ask(event.id, event.question).catch(() => {});
    if (event?.type === "question.answered") answered.get(event.id)?.abort();
  });
  await connection.call("session.subscribe", { session, after: seq });
  const inputId = randomId() + randomId();
  process.once("SIGINT", () => void connection.call("agents.cancel", { inputId }).catch(() => {}));
  const report = await connection.call("agents.run", { ...to, inputId, text });
  if (json) printLine(JSON.stringify(report));
  else if (report.result && report.outcome !== "error")
    printLine(process.stdout.isTTY ? inert(report.result) : report.result);
  say(endingText(report));
  return EXIT_CODES[report.outcome];
}
