// How a method is declared.
import * as T from "../base/json-schema.ts";

export const method = <Params extends T.TProperties, Result extends T.TSchema>(
  description: string,
  params: Params,
  result: Result,
) => ({
  description,
  params: T.Object(params),
  result,
});
export const Nothing = T.Null();
export const session = T.String({ description: "A session's id" });
