// A resident is a part that lives as long as the daemon, such as its agents or a chat gateway.
import type { Outfit } from "../config/found.ts";
import type { Plugin, Route } from "../plugin/plugin.ts";
import type { Disposer, Env } from "../plugin/services.ts";
import type { Connection, MethodName, Params, Result } from "../protocol/methods.ts";
import type { Host } from "./host.ts";
import type { Peer } from "./subscription.ts";

export type Handlers<Names extends MethodName = MethodName> = {
  [Name in Names]: (params: Params<Name>) => Result<Name> | Promise<Result<Name>>;
};

/** Whoever is calling. */
export interface Client extends Peer {
  connection: Connection;
  onClose(dispose: Disposer): void;
}

/** Makes a session a folder agent's, whoever opens it and with whatever flags. */
export interface Persona {
  outfit(): Outfit;
  /** See `Places`. */
  readable?: string;
  /** Input is about to start a turn. Says whether the outfit has changed, or throws a UserError to refuse the input. */
  refresh(): boolean;
}

export interface Resident {
  personaOf?(session: string): Promise<Persona | undefined>;
  /** See `guarded` in `Places`. */
  guardedFrom?(session: string): string[];
  /** Its share of the protocol. It is asked once for each client, at that client's first call beyond sessions. */
  methods?(client: Client): Partial<Handlers>;
  /** What it adds to every session in the daemon. */
  plugins?: Plugin[];
  routes?: Route[];
  /** The daemon is listening. It is ready once this has settled, so leave slow work running. */
  start?(): void | Promise<void>;
  /** The daemon is stopping, and its sessions are about to be interrupted. */
  stop?(): void | Promise<void>;
}

/** What the daemon lends to its residents. */
export interface Residence {
  home: string;
  env: Env;
  /** Where sessions that name no workspace work. */
  workspace: string;
  host: Host;
  log(level: "debug" | "info" | "warn" | "error", text: string): void;
}
