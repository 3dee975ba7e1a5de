// Builders of plain JSON Schema, with TypeBox's types. TypeBox's own builders do far more, and cost each start 1.5 ms.
import type * as T from "typebox";

export type { Static, TProperties, TSchema, TSchemaOptions } from "typebox";

/** A symbol stays out of the JSON. */
const OPTIONAL = Symbol("optional");

const builder =
  <Schema, Options = T.TSchemaOptions>(type?: string) =>
  (options?: Options) =>
    ({ ...(type && { type }), ...options }) as Schema;

const text = builder<T.TString, T.TStringOptions>("string");
const number = builder<T.TNumber, T.TNumberOptions>("number");
const boolean = builder<T.TBoolean>("boolean");

const array = <Item extends T.TSchema>(items: Item, options?: T.TArrayOptions) =>
  ({ type: "array", items, ...options }) as T.TArray<Item>;

function object<Properties extends T.TProperties>(properties: Properties, options?: T.TObjectOptions) {
  const required = Object.keys(properties).filter((key) => !(OPTIONAL in properties[key]!));
  return { type: "object", ...(required.length > 0 && { required }), properties, ...options } as T.TObject<Properties>;
}

export { array as Array, boolean as Boolean, number as Number, object as Object, text as String };
export const Integer = builder<T.TInteger, T.TNumberOptions>("integer");
export const Null = builder<T.TNull>("null");
export const Unknown = builder<T.TUnknown>();

export const Literal = <Value extends string | boolean>(value: Value) =>
  ({ type: typeof value, const: value }) as unknown as T.TLiteral<Value>;

export const Optional = <Schema extends T.TSchema>(schema: Schema) =>
  ({ ...schema, [OPTIONAL]: true }) as unknown as T.TOptional<Schema>;

export const Union = <Members extends T.TSchema[]>(anyOf: [...Members], options?: T.TSchemaOptions) =>
  ({ anyOf, ...options }) as T.TUnion<Members>;

/** A schema written out, with the type that it is said to have. */
export const Unsafe = <Type>(schema: T.TSchema) => schema as T.TUnsafe<Type>;
