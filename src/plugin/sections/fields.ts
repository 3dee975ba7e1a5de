// The kinds of value that a setting can have.
import * as T from "../../base/json-schema.ts";
import { Closed } from "../../base/schema.ts";

export const text = (description: string) => T.Optional(T.String({ description, title: "text in quotes" }));
export const flag = (description: string) => T.Optional(T.Boolean({ description, title: "true or false" }));
export const whole = (description: string, minimum = 1) =>
  T.Optional(T.Integer({ description, minimum, title: `a whole number of at least ${minimum}` }));
export const amount = (description: string) =>
  T.Optional(T.Number({ description, minimum: 0, title: "a number that is not negative" }));
export const list = (description: string) =>
  T.Optional(T.Array(T.String(), { description, title: 'a list such as ["a", "b"]' }));
export const url = (description: string) =>
  T.Optional(
    T.String({ description, pattern: "^https?://[^/\\s]", title: "a URL that starts with http:// or https://" }),
  );
export const section = <Properties extends T.TProperties>(properties: Properties) =>
  T.Optional(Closed(properties, { title: "a table" }));
export const duration = (description: string) =>
  T.Optional(
    T.Unsafe<string | number>({
      description,
      type: ["string", "number"],
      pattern: "^(\\d+(\\.\\d+)?|(\\d+(\\.\\d+)? ?(ms|s|m|h|d) ?)+)$",
      exclusiveMinimum: 0,
      title: 'a duration such as "90s", "20m" or "1h30m"',
    }),
  );

export const SecretRef = Closed({
  secretRef: T.String({ pattern: "^(secret|env|keychain):." }),
  prefix: T.Optional(T.String()),
});
export type SecretRef = T.Static<typeof SecretRef>;

export const secret = (description: string) =>
  T.Unsafe<string | SecretRef>({
    description,
    anyOf: [T.String(), SecretRef],
    title: 'text, or { secretRef = "secret:NAME" }, with env:NAME or keychain:SERVICE[/ACCOUNT] as the other kinds',
  });
