// From a call as the model wrote it to one that a tool can be given.
import { attempt } from "../base/attempt.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { once } from "../base/once.ts";
import { oneLine } from "../base/text.ts";
import type { Call } from "../plugin/tool.ts";
import type { CallPart } from "../protocol/content.ts";
import type { Engine } from "./engine.ts";
import { firstAnswer, isHidden } from "./registry.ts";

export const loadValidator = once(() => import("../base/validate.ts"));

/** Throws an error that tells the model what to mend. */
export async function prepareCall({ session, registry }: Engine, part: CallPart, signal: AbortSignal): Promise<Call> {
  const { id, name } = part;
  const written = await parseArguments(part.args);
  const routed = await firstAnswer(registry.hooks.routeCall, name, written, signal);
  const offered = session.context.tools.map((spec) => spec.name);
  const tool = routed?.tool ?? registry.tools.findLast((each) => each.name === name && offered.includes(name));
  if (!tool || (routed && isHidden(registry, tool)))
    throw new UserError(
      `There is no tool called "${oneLine(tool?.name ?? name, 64)}". The tools are: ${offered.join(", ")}.`,
    );

  const { problemsWith } = await loadValidator();
  const schemas = (tool.input as { properties?: Record<string, object> }).properties ?? {};
  const fits = (key: string, value: unknown) => schemas[key] && problemsWith(schemas[key], value).length === 0;
  const args = Object.fromEntries(
    Object.entries(routed?.args ?? written).flatMap(([key, value]) => {
      // Models write null for an argument that they mean to leave out, and put numbers, booleans and lists in quotes.
      if (value === null) return fits(key, null) ? [[key, null]] : [];
      const unquoted =
        typeof value === "string" && fits(key, value) === false
          ? parseJson(value.replace(/^(True|False)$/, (word) => word.toLowerCase()))
          : undefined;
      return [[key, unquoted !== undefined && fits(key, unquoted) ? unquoted : value]];
    }),
  );
  const problems = problemsWith(tool.input, args);
  if (problems.length > 0) throw new UserError(`Nothing was run. ${problems.map(({ message }) => message).join(" ")}`);
  return { id, tool, args, target: oneLine(tool.target?.(args) ?? "", 200), effects: await tool.effects(args) };
}

async function parseArguments(text: string): Promise<object> {
  let args: unknown;
  try {
    args = JSON.parse(text.trim() || "{}");
  } catch (error) {
    const { parseLiteral } = await import("./written/literal.ts");
    args = attempt(() => parseLiteral(text));
    if (!args) throw new UserError(`Nothing was run: the arguments are not valid JSON (${messageOf(error)}).`);
  }
  // Some servers encode them twice.
  if (typeof args === "string") args = parseJson(args);
  if (typeof args !== "object" || args === null || Array.isArray(args))
    throw new UserError("Nothing was run: the arguments must be a JSON object.");
  return args;
}
