// From a call as the model wrote it to one that a tool can be given.
import { messageOf, UserError } from "../base/errors.ts";
import { once } from "../base/once.ts";
import { oneLine } from "../base/text.ts";
import type { Call } from "../plugin/tool.ts";
import type { CallPart } from "../protocol/content.ts";
import type { Engine } from "./engine.ts";

export const loadValidator = once(() => import("../base/validate.ts"));

/** Throws an error that tells the model what to mend. */
export async function prepareCall({ session, registry }: Engine, { id, name, args: text }: CallPart): Promise<Call> {
  const offered = session.context.tools.map((spec) => spec.name);
  const tool = offered.includes(name) ? registry.tools.findLast((each) => each.name === name) : undefined;
  if (!tool)
    throw new UserError(`There is no tool called "${oneLine(name, 64)}". The tools are: ${offered.join(", ")}.`);

  const args = parseArguments(text);
  const problems = (await loadValidator()).problemsWith(tool.input, args);
  if (problems.length > 0) throw new UserError(`Nothing was run. ${problems.map(({ message }) => message).join(" ")}`);
  return { id, tool, args, target: oneLine(tool.target?.(args) ?? "", 200), effects: await tool.effects(args) };
}

function parseArguments(text: string): unknown {
  let args: unknown;
  try {
    args = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new UserError(`Nothing was run: the arguments are not valid JSON (${messageOf(error)}).`);
  }
  if (typeof args !== "object" || args === null || Array.isArray(args))
    throw new UserError("Nothing was run: the arguments must be a JSON object.");
  // Models write null for an optional argument that they mean to leave out.
  return Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
}
