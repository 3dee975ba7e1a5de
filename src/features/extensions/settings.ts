// A plugin's own settings, and which of them are secrets.
import { UserError } from "../../base/errors.ts";
import { isTable, NAMED_AS_SECRET, type Table } from "../../config/layers.ts";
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

export const below = (schema: Schema | undefined, key: string): Schema | undefined =>
  schema?.properties?.[key] ?? (schema?.additionalProperties as Schema | undefined);
export const takesReference = (schema?: Schema): boolean =>
  schema?.anyOf?.some?.((each) => each.properties?.secretRef) ?? false;
export const isSecret = (schema?: Schema): boolean =>
  schema?.writeOnly || schema?.format === "password" || takesReference(schema);

/** A secret that the plugin takes as text. The settings may hold a reference in its place. */
export const isPlainSecret = (schema: Schema | undefined, path: string[]): boolean =>
  !takesReference(schema) && (isSecret(schema) || NAMED_AS_SECRET.test(path.at(-1)!));

type Change = (secret: unknown, rule: Schema | undefined, path: string[]) => unknown;

/** The value with each secret in it changed, however deep in tables and lists. A reference counts as one value. */
export function mapSecrets(
  value: unknown,
  schema: Schema | undefined,
  path: string[],
  change: Change,
  inSecret = false,
): unknown {
  const secret = inSecret || isSecret(schema);
  if (Array.isArray(value)) return value.map((item) => mapSecrets(item, schema?.items, path, change, secret));
  if (isTable(value) && !("secretRef" in value))
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [
        key,
        mapSecrets(each, below(schema, key), [...path, key], change, secret),
      ]),
    );
  return secret || NAMED_AS_SECRET.test(path.at(-1)!) ? change(value, schema, path) : value;
}

export async function settingsFor(
  { settings: schema }: { settings?: Schema },
  name: string,
  resolve: Secrets["resolve"],
  given: Table = {},
): Promise<Table> {
  if (!schema) return given;
  const defaults = Object.entries(schema.properties ?? {}).filter(([, rule]) => rule.default !== undefined);
  const texts = new Map<unknown, string>();
  mapSecrets(given, schema, [], (secret, rule) => isTable(secret) && !takesReference(rule) && texts.set(secret, ""));
  for (const reference of texts.keys()) texts.set(reference, await resolve(reference as SecretRef));
  const settings = {
    ...Object.fromEntries(defaults.map(([key, rule]) => [key, rule.default])),
    ...(mapSecrets(given, schema, [], (secret) => texts.get(secret) ?? secret) as Table),
  };
  const { problemsWith } = await import("../../base/validate.ts");
  const [problem] = problemsWith({ additionalProperties: false, ...schema }, settings);
  if (problem) throw new UserError(`In the settings, under [plugins.${name}]: ${problem.message}`);
  return settings;
}
