// Tool schemas in the forms that services insist on. The engine still checks each call against the original.
import type { ToolSpec } from "../protocol/content.ts";

export interface Schema {
  [keyword: string]: unknown;
  properties?: Record<string, Schema>;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

/** The root must be a plain object, so a union there becomes one object with the properties of all its branches. */
export function withObjectRoot(tool: ToolSpec): ToolSpec {
  const { anyOf = [], oneOf = [], allOf = [], ...root } = tool.input as Schema;
  const properties = Object.assign({}, ...[...anyOf, ...oneOf, ...allOf, root].map((each) => each.properties));
  return { ...tool, input: { ...root, type: "object", properties } };
}

const NAMED = ["properties", "patternProperties", "$defs", "definitions"];
const NESTED = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not"];

/** Applies `change` to a schema and to each schema in it, and never to data such as a default. */
export function mapSchema(schema: unknown, change: (schema: Schema) => Schema): unknown {
  if (Array.isArray(schema)) return schema.map((each) => mapSchema(each, change));
  if (typeof schema !== "object" || schema === null) return schema;
  const mapValues = (object: object, map: (value: never, key: string) => unknown) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value as never, key)]));
  return change(
    mapValues(schema, (value, keyword) => {
      if (NAMED.includes(keyword)) return mapValues(value ?? {}, (each) => mapSchema(each, change));
      return NESTED.includes(keyword) ? mapSchema(value, change) : value;
    }),
  );
}
