import { Meta, Pointer } from "typebox/schema";
import { messageOf, UsageError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { head } from "../../base/text.ts";
import { problemsWith } from "../../base/validate.ts";

/** Any JSON object is a valid schema, but one with none of these checks nothing: most likely it is a sample answer. */
const CHECKS = ["type", "properties", "items", "required", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
const USUAL_DRAFT = "https://json-schema.org/draft/2020-12/schema";

const describe = (schema: object, value: unknown) =>
  head(
    problemsWith(schema, value)
      .slice(0, 10)
      .map(({ message }) => message)
      .join(" "),
    2000,
  );

export function readSchema(path: string): object {
  const bad = (why: string) => new UsageError(`The JSON Schema ${path} ${why}`);
  const text = readText(path);
  if (text === undefined) throw bad("is not a file. --json-schema takes the path of one.");
  const references: string[] = [];
  let schema: Record<string, unknown>;
  try {
    schema = JSON.parse(text, (key, value: unknown) => {
      if (key === "$ref" && typeof value === "string") references.push(value);
      return value;
    });
  } catch (error) {
    throw bad(`is not valid JSON: ${messageOf(error)}`);
  }
  if (!CHECKS.some((key) => Object.hasOwn(Object(schema), key)))
    throw bad('checks nothing. A schema looks like {"type": "object", "properties": {...}}.');

  const draft = Object.entries(Meta).find(
    ([name]) => name.replace(/#$/, "") === String(schema.$schema).replace(/#$/, ""),
  );
  const problem = describe(draft?.[1] ?? Meta[USUAL_DRAFT], schema);
  if (problem) throw bad(`is not a valid schema. ${problem}`);
  const isLoose = (reference: string) =>
    reference.startsWith("#/")
      ? Pointer.Get(schema, decodeURIComponent(reference.slice(1))) === undefined
      : !reference.startsWith("#") && !text.includes('"$id"');
  const loose = references.find(isLoose);
  if (loose) throw bad(`refers to ${loose}, which is not in that file. Put its definition under $defs.`);
  return schema;
}

/** Models often wrap their JSON in a code fence or a sentence. */
export function readAnswer(text: string, schema: object): { json: string; value?: unknown; problem?: string } {
  const fenced = [...text.matchAll(/^```\w*\s*\n([^]*?)^```/gm)].map(([, code]) => code!).reverse();
  const bracketed = ["{}", "[]"]
    .map(([open, close]) => text.slice(text.indexOf(open!), text.lastIndexOf(close!) + 1))
    .sort((a, b) => b.length - a.length);
  let syntaxError: unknown;
  for (const candidate of [text, ...fenced, bracketed[0]!]) {
    let value: unknown;
    try {
      value = JSON.parse(candidate);
    } catch (error) {
      syntaxError ??= error;
      continue;
    }
    return { json: candidate.trim(), value, problem: describe(schema, value) || undefined };
  }
  return { json: "", problem: `It is not JSON: ${messageOf(syntaxError)}.` };
}
