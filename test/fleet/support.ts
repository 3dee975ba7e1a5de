import { onTestFailed } from "vitest";
import { createProject } from "../support/project.ts";

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
export const recordsOf = ({ stdout }) =>
  stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
export const byId = (run) => Object.fromEntries(recordsOf(run).map((record) => [record.id, record]));
export const resultsIn = ({ blocks }) => blocks.filter(({ kind }) => kind === "result").map(({ text }) => text);

/** A step that is answered once `open` is called. `reached` counts the requests that wait at it. */
export function gate(step) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const made = Object.assign(() => (made.reached++, opened.then(() => step)), { open, reached: 0 });
  return made;
}

/** A repository, and a model that plays the script which a task's prompt names. A script's place is the number of replies so far. */
export async function createBatch(scripts, tasks: object[] = Object.keys(scripts).map((id) => ({ id }))) {
  const plain = createProject();
  const runs: { stderr: string }[] = [];
  const project = {
    ...plain,
    start: (args, options) => runs[runs.push(plain.start(args, options)) - 1] as ReturnType<typeof plain.start>,
  };
  onTestFailed(() => console.log(runs.map(({ stderr }) => stderr).join("\n")));
  project.put("notes.txt", "one\n");
  project.put(".gitignore", "*.log\n");
  project.commit();
  const nameOf = (request) => /Play <(.+?)>/.exec(request.text)![1];
  const model = await project.serve([], {
    otherwise(request) {
      const replies = request.body.messages.filter(({ role }) => role === "assistant").length;
      const step = scripts[nameOf(request)][replies] ?? "Done.";
      return typeof step === "function" ? step(request) : step;
    },
  });
  const file = project.path("~/tasks.jsonl");
  const setTasks = (all) =>
    project.put(file, jsonLines(all.map(({ play, ...task }) => ({ prompt: `Play <${play ?? task.id}>.`, ...task }))));
  setTasks(tasks);
  const begin = (args: string[] = [], env: object = model.env) => project.start(["batch", ...args, file], { env });
  return {
    ...project,
    model,
    file,
    setTasks,
    begin,
    batch: (args?, env?) => begin(args, env).ended,
    asked: (name) => model.requests.filter((request) => request.blocks.length > 0 && nameOf(request) === name),
    branches: () => project.git("branch", "--format=%(refname:short)").trim().split("\n"),
  };
}
