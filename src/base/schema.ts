// Shapes that recur. A schema is plain JSON with an inferred type, so one definition serves the compiler, the model and the validator.
import * as T from "./json-schema.ts";

/** One of some strings. It states its `type`, which some model services insist on. */
export const Choice = <const Values extends readonly string[]>(values: Values, options?: T.TSchemaOptions) =>
  T.Unsafe<Values[number]>({ type: "string", enum: values, ...options });

/** An object with any keys. */
export const Dictionary = <Value extends T.TSchema>(value: Value, options?: T.TSchemaOptions) =>
  T.Unsafe<Record<string, T.Static<Value>>>({ type: "object", additionalProperties: value, ...options });

/** An object that refuses unknown keys. */
export const Closed = <Properties extends T.TProperties>(properties: Properties, options?: T.TSchemaOptions) =>
  T.Object(properties, { additionalProperties: false, ...options });

export const Nullable = <Value extends T.TSchema>(value: Value, options?: T.TSchemaOptions) =>
  T.Unsafe<T.Static<Value> | null>({ anyOf: [value, { type: "null" }], ...options });
