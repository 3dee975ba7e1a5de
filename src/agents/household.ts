// Puts together the parts that need definitions.
import { AGENT_FILE } from "../config/agents.ts";
import type { Table } from "../config/layers.ts";
import { placesFor } from "../config/places.ts";
import type { PluginApi } from "../plugin/plugin.ts";
import { editSource } from "./definition/source.ts";
import { createEdits } from "./edits.ts";
import type { Household, Quarters } from "./life/parts.ts";
import { inhabit } from "./life/inhabit.ts";
import { personaOf } from "./life/persona.ts";
import { relayResults } from "./life/contacts.ts";
import { methodsOf } from "./methods.ts";
import { openRegistry, USER } from "./registry.ts";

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
