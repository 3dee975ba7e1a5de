import type { Gate } from "../plugin/services.ts";
import type { Thinking } from "../protocol/names.ts";
import type { OpenSession } from "../session/session.ts";
import type { Registry } from "./registry.ts";

/** All that a turn runs on. The engine names no tool, provider or front. */
export interface Engine {
  session: OpenSession;
  registry: Registry;
  gate: Gate;
  thinking(): Thinking | undefined;
}
