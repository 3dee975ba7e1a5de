import type { Residence } from "../../host/resident.ts";
import type { Places } from "../../plugin/services.ts";
import type { Edits } from "../edits.ts";
import type { Registry } from "../registry.ts";
import type { Ledger } from "../runs/ledger.ts";
import type { Sessions } from "../runs/sessions.ts";
import type { Definition, Runs } from "../service.ts";

/** What is there before any definition has been read. */
export interface Quarters extends Residence {
  ledger: Ledger;
  sessions: Sessions;
  runs: Runs;
  /** Tells the other residents that a definition has changed. */
  changed(): void;
}

/** The definition that a session runs by, until its next turn. */
export interface Worn {
  id: string;
  folder?: string;
  /** A session of an agent that cannot run has none, and can only be read. */
  definition?: Definition;
}

export interface Household extends Quarters {
  places: Places;
  registry: Registry;
  edits: Edits;
  /** By session. */
  worn: Map<string, Worn>;
  /** Tells clients that something about the agents has changed. */
  announce(): void;
}
