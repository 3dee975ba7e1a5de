import { resolve } from "node:path";
import { createProject } from "../support/project.ts";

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
