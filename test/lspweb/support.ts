import { resolve } from "node:path";
import { call, createProject } from "../support/project.ts";

/** The text of each tool result that the model had seen by its last request. */
export const resultsOf = ({ requests }) =>
  requests
    .at(-1)
    .blocks.filter(({ kind }) => kind === "result")
    .map(({ text }) => text);

/** A project with these files, and the real servers on its PATH. */
export function projectWith(files) {
  const project = createProject();
  project.env.PATH += `:${resolve(import.meta.dirname, "../../node_modules/.bin")}`;
  for (const [name, content] of Object.entries(files))
    project.put(name, typeof content === "string" ? content : JSON.stringify(content));
  return project;
}

export const lsp = (op, file_path, symbol?, line?) => call("lsp", { op, file_path, symbol, line });

/** An lsp.json that has slow-server.mjs serve `.txt` files. */
export const slowServer = (...args) => ({
  servers: {
    slow: {
      command: "node",
      args: [resolve(import.meta.dirname, "slow-server.mjs"), ...args],
      languages: { ".txt": "text" },
    },
  },
});

/** Each error that the model was told of, whether with an edit or in a notice. */
export const errorsTold = ({ requests }) =>
  requests
    .at(-1)
    .blocks.filter(({ text }) => text.includes("New errors"))
    .flatMap(({ text }) => text.match(/^.+?:\d+: .*?(?=<\/|$)/gm));
