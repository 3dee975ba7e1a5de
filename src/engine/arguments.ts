// From a call as the model wrote it to one that a tool can be given.
import { attempt } from "../base/attempt.ts";
import { messageOf, UserError } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { once } from "../base/once.ts";
import { oneLine } from "../base/text.ts";
import { type Call, isInner, onlyReads, type Tool } from "../plugin/tool.ts";
import type { CallPart } from "../protocol/content.ts";
import type { Engine } from "./engine.ts";
import { notify } from "./epoch.ts";
import { firstAnswer, isHidden } from "./registry.ts";

export const loadValidator = once(() => import("../base/validate.ts"));

/** What other harnesses have a model say about its call. None of these changes what the call does. */
const REMARK =
  /^(description|explanation|justification|reason(ing)?|rationale|purpose|thoughts?|summary|title|comment|instructions?|task_progress|security_risk|requires_approval|max_output_tokens|yield_time_ms)$/i;

const propertiesOf = ({ input }: Tool) => (input as { properties?: Record<string, object> }).properties ?? {};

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
  const schemas = propertiesOf(tool);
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
  const call = { id, tool, args, target: oneLine(tool.target?.(args) ?? "", 200), effects: await tool.effects(args) };

  const strays = strayArguments(call, args);
  if (strays.length === 0) return call;
  const fact = `${tool.name} has no argument ${oneLine(strays.join(" or "))}. It takes ${Object.keys(schemas).join(", ")}.`;
  // A read that is not quite the one meant does no harm, and nor does switching off what is not there.
  const harmless = onlyReads(call) || strays.every((key) => args[key] === false);
  if (!harmless || isInner(id)) throw new UserError(`Nothing was run: ${fact}`);
  notify(session, `${fact} The call went ahead with only those.`);
  return call;
}

/** The arguments that the tool would pass over. One whose schema leaves room for more, or another program, is left to judge. */
function strayArguments({ tool, effects }: Call, args: object): string[] {
  const known = Object.keys(propertiesOf(tool));
  const takesMore = Object.keys(tool.input).some((key) => /^(\w+Properties|(all|any|one)Of|if|\$ref)$/.test(key));
  if (known.length === 0 || takesMore || effects.some(({ kind }) => kind === "external")) return [];
  return Object.keys(args).filter((key) => !known.includes(key) && !tool.alsoTakes?.includes(key) && !REMARK.test(key));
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
