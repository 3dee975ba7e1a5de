import { Check, Errors, Pointer } from "typebox/schema";
import { didYouMean } from "./nearest.ts";

export interface Problem {
  /** Keys from the root to the value at fault. */
  path: string[];
  /** A sentence that names the key. */
  message: string;
}

/** What is wrong with `value` by a JSON Schema. This module is slow to load, so import it on first use. */
export function problemsWith(schema: object, value: unknown): Problem[] {
  if (Check(schema, value)) return [];
  const errors = Errors(schema, value)[1].filter(
    (error) => error.keyword !== "boolean" && !error.schemaPath.includes("/anyOf/"),
  );
  const problems = errors.flatMap((error): Problem[] => {
    const path = Pointer.Fragments(error.instancePath);
    const rule = (Pointer.Get(schema, error.schemaPath.slice(1)) ?? {}) as {
      properties?: object;
      title?: string;
      additionalProperties?: unknown;
    };
    const about = (keys: string[], words: string): Problem => ({
      path: keys,
      message: `${keys.join(".") || "The value"} ${words}`,
    });
    switch (error.keyword) {
      case "required":
        return error.params.requiredProperties.map((key) => about([...path, key], "is missing."));
      case "additionalProperties":
        // Where other keys have a schema, their faults are reported in their own right.
        if (rule.additionalProperties !== false) return [];
        return error.params.additionalProperties.map((key) =>
          about([...path, key], `is not a known key.${didYouMean(key, Object.keys(rule.properties ?? {}))}`),
        );
      case "enum":
        return [about(path, `must be one of ${error.params.allowedValues.join(", ")}.`)];
      default:
        return [about(path, rule.title ? `must be ${rule.title}.` : `${error.message}.`)];
    }
  });
  return problems.length > 0 ? problems : [{ path: [], message: "The value does not fit its schema." }];
}
