import { call } from "../support/project.ts";

export * from "../support/project.ts";

export const JSON_OUTPUT = ["--output-format", "json"];
export const ROOT = "Do the task.";

export const task = (brief, agent = "worker", more = {}) => ({ agent, brief, ...more });
export const delegate = (...tasks) => call("delegate", { tasks });
export const inBackground = (...tasks) => call("delegate", { tasks, background: true });
export const never = () => new Promise(() => {});

/** The first thing that a session was told. */
export const briefOf = ({ blocks }) => blocks.find(({ role, kind }) => role === "user" && kind === "text").text;

/** Options for a model that plays each session its own steps, by its brief. */
export function scripts(byBrief) {
  const otherwise = (request) => {
    const step = byBrief[briefOf(request)]?.shift() ?? "Done.";
    return typeof step === "function" ? step(request) : step;
  };
  return { otherwise };
}

/** The latest request of the session with this brief, and the results in it. */
export const lastOf = ({ requests }, brief = ROOT) => requests.findLast((request) => briefOf(request) === brief);
export const resultsOf = (model, brief = ROOT) =>
  lastOf(model, brief).blocks.flatMap(({ kind, text }) => (kind === "result" ? text : []));

/** A point that steps wait at until the test, or another step, opens it. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open: (step?) => (open(), step), after: (step) => () => opened.then(() => step) };
}
