// Each chunk costs a start about 0.2 ms, however small it is. So what loads together is bundled together.
import { resolve } from "node:path";

/** In the order in which a run loads them. A chunk holds these modules and all that they import statically. */
const STAGES = {
  main: ["src/main/main.ts"],
  // Many lazy parts share clock.ts. It is too small for a chunk of its own, and must not bring them the terminal's.
  host: ["src/main/fronts/print.ts", "src/base/clock.ts"],
  terminal: ["src/main/fronts/terminal.ts", "src/ui/terminal/full.ts"],
};

/** What a run loads only with some set-up. These take what no earlier stage has. */
const OPTIONAL = {
  declarations: "src/config/declarations.ts",
  mcp: "src/features/mcp/hub.ts",
  instructions: "src/features/instructions/load.ts",
};

export function stageOf() {
  let stages;
  return (id, context) => {
    stages ??= assign(context);
    return stages.get(id) ?? null;
  };
}

function assign(context) {
  const stages = new Map();
  function add(id, stage) {
    if (stages.get(id) === stage || stages.get(id) === "main") return;
    if (stage in OPTIONAL && stages.has(id)) return;
    // What two stages share goes in the first chunk, so that neither has to load the other.
    stages.set(id, stages.has(id) ? "main" : stage);
    for (const imported of context.getModuleInfo(id)?.importedIds ?? []) add(imported, stage);
  }
  for (const [stage, roots] of Object.entries(STAGES)) for (const root of roots) add(resolve(root), stage);
  for (const [stage, root] of Object.entries(OPTIONAL)) add(resolve(root), stage);
  return stages;
}
