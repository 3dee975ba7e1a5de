import type { Handlers } from "../host/resident.ts";
import type { MethodName } from "../protocol/methods.ts";

/** Handlers for a group of the protocol's methods, which `load` gives only once one is called. */
export const lazyHandlers = <Name extends MethodName>(
  group: Record<Name, unknown>,
  load: () => Promise<Handlers<Name>>,
) =>
  Object.fromEntries(
    (Object.keys(group) as Name[]).map((name) => [name, async (params: never) => (await load())[name](params)]),
  ) as Handlers<Name>;
