// A plugin's own settings, and which of them are secrets.
import { UserError } from "../../base/errors.ts";
import { entriesOf, isTable, type Table, withEntries } from "../../config/layers.ts";
import type { Secrets } from "../../plugin/services.ts";
import type { SecretRef } from "../../plugin/settings.ts";

export interface Schema {
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  writeOnly?: boolean;
  format?: string;
  default?: unknown;
}

export const NAMED_AS_SECRET = /((api|access|private|secret)[_-]?key|^key|token|secret|password|authorization)s?$/i;

export const below = (schema: Schema | undefined, key: string): Schema | undefined =>
  schema?.properties?.[key] ?? (schema?.additionalProperties as Schema | undefined);
export const takesReference = (schema?: Schema): boolean =>
  schema?.anyOf?.some?.((each) => each.properties?.secretRef) ?? false;
export const isSecret = (schema?: Schema): boolean =>
  schema?.writeOnly || schema?.format === "password" || takesReference(schema);

/** A secret that the plugin takes as text. The settings may hold a reference in its place. */
export const isPlainSecret = (schema: Schema | undefined, path: string[]): boolean =>
  !takesReference(schema) && (isSecret(schema) || NAMED_AS_SECRET.test(path.at(-1)!));

export async function settingsFor(
  { settings: schema }: { settings?: Schema },
  name: string,
  resolve: Secrets["resolve"],
  given: Table = {},
): Promise<Table> {
  if (!schema) return given;
  const defaults = Object.entries(schema.properties ?? {}).filter(([, rule]) => rule.default !== undefined);
  const resolved = entriesOf(given)
    .filter(({ path, value }) => isTable(value) && isPlainSecret(path.reduce(below, schema), path))
    .map(async ({ path, value }) => ({ path, value: await resolve(value as SecretRef) }));
  const settings = {
    ...Object.fromEntries(defaults.map(([key, rule]) => [key, rule.default])),
    ...withEntries(given, await Promise.all(resolved)),
  };
  const { problemsWith } = await import("../../base/validate.ts");
  const [problem] = problemsWith({ additionalProperties: false, ...schema }, settings);
  if (problem) throw new UserError(`In the settings, under [plugins.${name}]: ${problem.message}`);
  return settings;
}
