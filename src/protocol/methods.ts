// What a client can ask of a host.
import type * as T from "../base/json-schema.ts";
import type { Delta, Event } from "./events.ts";
import { AGENT_METHODS } from "./groups/agents.ts";
import { CHAT_METHODS } from "./groups/chat.ts";
import { HOME_METHODS } from "./groups/home.ts";
import { SCHEDULE_METHODS } from "./groups/schedules.ts";
import { SESSION_METHODS } from "./groups/sessions.ts";
import { SETTINGS_METHODS } from "./groups/settings.ts";
import { WORKSPACE_METHODS } from "./groups/workspace.ts";

export * from "./groups/sessions.ts";

/** All but the first group are a daemon's. */
export const METHODS = {
  ...SESSION_METHODS,
  ...AGENT_METHODS,
  ...SCHEDULE_METHODS,
  ...CHAT_METHODS,
  ...HOME_METHODS,
  ...WORKSPACE_METHODS,
  ...SETTINGS_METHODS,
};

export type MethodName = keyof typeof METHODS;
export type Params<Name extends MethodName> = T.Static<(typeof METHODS)[Name]["params"]>;
export type Result<Name extends MethodName> = T.Static<(typeof METHODS)[Name]["result"]>;

/** Holds one of these. */
export interface Update {
  event?: Event;
  delta?: Delta;
  /** No more will come of the turn, and the log does not say so: the disk is full, or the connection is lost. */
  failure?: string;
}
/** Something that is no session's, such as a change to the list of agents. It is not logged, and not sent again. */
export interface News {
  topic: string;
  data?: unknown;
}
export type Notification = Update & { session?: string; news?: News };

/** One client's line to a host, in its own process or over a socket. */
export interface Connection {
  call<Name extends MethodName>(method: Name, params: Params<Name>): Promise<Result<Name>>;
  /** Returns the function that stops listening. */
  listen(listener: (notification: Notification) => void): () => void;
  /** Ends its subscriptions. Sessions go on. */
  close(): void;
}
