import { compaction } from "../../src/features/compaction/index.ts";
import { openInProcess } from "../support/host.ts";
import { call, createProject, read } from "../support/project.ts";

export const JSON_OUT = ["--output-format", "json"];

/** About `tokens` tokens of text, whose first, middle and last lines name it. */
export function filler(name, tokens) {
  const half = `${"lorem ipsum dolor ".repeat(4)}sit amet\n`.repeat(Math.ceil(tokens / 41));
  return `start of ${name}\n${half}middle of ${name}\n${half}end of ${name}\n`;
}

/** Steps that each read a new file. */
export const reads = (project, count, tokens) =>
  Array.from({ length: count }, (_, n) => {
    project.put(`f${n}.txt`, filler(`f${n}`, tokens));
    return read(`f${n}.txt`);
  });

export const emit = (name, tokens, more = {}) => call("emit", { name, tokens, ...more });

const emitter = {
  name: "emitter",
  setup(api) {
    api.tool({
      name: "emit",
      description: "Gives text of any size",
      input: { type: "object", properties: {} },
      target: ({ name }) => name,
      effects: () => [],
      async run({ name, tokens, keep, picture }) {
        const blob = picture && (await api.session.blobs.put(Buffer.from(name), "png"));
        const content = blob ? [{ type: "media", mediaType: "image/png", blob, label: name }] : filler(name, tokens);
        return { content, keep };
      },
    });
  },
};

export const asksForSummary = (request) => request.blocks.at(-1).text.includes("Write a summary");

/** A session in this process, since slash commands and many turns need one that lives on. `summary` answers each request for one. */
export async function converse({ summary = () => "A useless summary.", settings = {}, ...options } = {}) {
  const project = createProject({ git: false });
  const script = [];
  const otherwise = (request) => (asksForSummary(request) ? summary(request) : (script.shift() ?? "Done."));
  const model = await project.serve([], { bindThinking: true, otherwise, ...options });
  const session = await openInProcess(project, model, [compaction, emitter], { settings });
  return {
    project,
    session,
    requests: model.requests,
    last: () => model.requests.at(-1),
    say(text, ...steps) {
      script.push(...steps);
      return session.run(text);
    },
    command: (name, argument = "") => session.call("session.command", { name, argument }),
  };
}

export const edits = (events) => events.filter(({ type }) => type === "context.edited");
