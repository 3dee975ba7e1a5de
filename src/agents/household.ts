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

const GATHER_MS = 20;

export function openHousehold(quarters: Quarters) {
  const places = placesFor("/", quarters.env);
  let due: { redefined: boolean } | undefined;

  /** Many changes at once make one notice. */
  function announce(redefined = false): void {
    if (!due)
      setTimeout(() => {
        const { redefined: tell } = due!;
        due = undefined;
        quarters.host.announce({ topic: "agents" });
        if (tell) quarters.changed();
      }, GATHER_MS).unref();
    due = { redefined: redefined || due?.redefined === true };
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
