// Checks settings against the schema. This module is slow to load, so import it on first use.
import { nearest } from "../base/nearest.ts";
import { type Problem, problemsWith } from "../base/validate.ts";
import { SettingsSchema } from "../plugin/settings.ts";
import { valueAt, withEntries } from "./layers.ts";

export interface KeySchema {
  type?: string | string[];
  enum?: string[];
  description?: string;
  properties?: Record<string, KeySchema>;
  additionalProperties?: KeySchema | false;
}

/** Every key, with `NAME` where the user chooses the name. */
export function allKeys(
  schema = SettingsSchema as KeySchema,
  path: string[] = [],
): { key: string; schema: KeySchema }[] {
  const children = schema.additionalProperties ? { NAME: schema.additionalProperties } : schema.properties;
  return children
    ? Object.entries(children).flatMap(([key, child]) => allKeys(child, [...path, key]))
    : [{ key: path.join("."), schema }];
}

/** For an unknown key that exists in another table. In TOML that is an easy slip: a header holds all the lines below it. */
function elsewhere(path: string[]): string | undefined {
  const keys = allKeys().map(({ key }) => key);
  const last = path.at(-1)!;
  if (path.length > 1 && keys.includes(last)) return ` Did you mean ${last}, which goes above the first [table]?`;
  const found = keys.find((key) => key.endsWith(`.${last}`));
  return found && ` Did you mean ${found}?`;
}

function isQuotedByMistake(values: unknown, path: string[]): boolean {
  const text = valueAt(values, path);
  if (typeof text !== "string" || !/^(true|false|(0|[1-9]\d*)(\.\d+)?)$/.test(text)) return false;
  return problemsWith(SettingsSchema, withEntries({}, [{ path, value: JSON.parse(text) }])).length === 0;
}

export function settingsProblems(values: unknown): Problem[] {
  return problemsWith(SettingsSchema, values).map(({ path, message }) => {
    const [, fact, hint] = /^(.* is not a known key\.)(.*)$/s.exec(message) ?? [];
    if (!fact)
      return { path, message: isQuotedByMistake(values, path) ? `${message} Write it without quotes.` : message };
    const near = nearest(
      path.join("."),
      allKeys().map(({ key }) => key),
    );
    const fallback = near ? ` Did you mean ${near}?` : " `snaffle config keys` lists them.";
    return { path, message: fact + (elsewhere(path) ?? (hint || fallback)) };
  });
}
