// Puts together the parts that need definitions.
import { AGENT_FILE } from "../config/agents.ts";
import type { Table } from "../config/layers.ts";
import { placesFor } from "../config/places.ts";
import type { Residence } from "../host/resident.ts";
import type { PluginApi } from "../plugin/plugin.ts";
import type { Places } from "../plugin/services.ts";
import { editSource } from "./definition/source.ts";
import { createEdits, type Edits } from "./edits.ts";
import { inhabit } from "./life/inhabit.ts";
import { personaOf } from "./life/persona.ts";
import { relayResults } from "./life/contacts.ts";
import { methodsOf } from "./methods.ts";
import { openRegistry, type Registry, USER } from "./registry.ts";
import type { Ledger } from "./runs/ledger.ts";
import type { Sessions } from "./runs/sessions.ts";
import type { Definition, Runs } from "./service.ts";

/** What is there before any definition has been read. */
interface Quarters extends Residence {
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

const GATHER_MS = 50;

export function openHousehold(quarters: Quarters) {
  const places = placesFor("/", quarters.env);
  let redefined = false;
  let timer: NodeJS.Timeout | undefined;

  /** A burst of changes makes one notice, at its end, since each listener then reads the whole list. */
  function announce(isRedefined = false): void {
    redefined ||= isRedefined;
    clearTimeout(timer);
    timer = setTimeout(() => {
      const tell = redefined;
      redefined = false;
      quarters.host.announce({ topic: "agents" });
      if (tell) quarters.changed();
    }, GATHER_MS).unref();
  }

  const registry = openRegistry(places, announce);
  const edits = createEdits(places, registry);
  const household: Household = { ...quarters, places, registry, edits, announce, worn: new Map() };
  relayResults(household);

  return {
    registry,
    methods: methodsOf(household),
    personaOf: (id: string, session: string) => personaOf(household, id, session),
    inhabit: (api: PluginApi) => inhabit(household, api),
    setKeys(id: string, change: (keys: Table) => Table): void {
      const agent = registry.find(id);
      const source = editSource(agent.texts[AGENT_FILE] ?? "", change(agent.parsed.source?.keys ?? {}));
      edits.save(agent, { [AGENT_FILE]: source }, USER);
    },
  };
}
