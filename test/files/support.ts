/** Plays each call in a reply of its own, and gives the text of each result. A failed one starts with `!`. */
export async function results(project, steps, options?) {
  const run = await project.play(steps, options);
  const texts = [];
  for (let block; (block = run.result(texts.length));) texts.push(`${block.isError ? "!" : ""}${block.text}`);
  return texts;
}

export const numbered = (length) => Array.from({ length }, (_, index) => `line ${index + 1}\n`).join("");

/** The views of the latest session's results. */
export const views = (project) =>
  project.events().flatMap((event) => (event.type === "tool.finished" ? [event.view] : []));
