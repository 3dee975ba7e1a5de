// From a definition to the settings, plugins, skills and servers of a session.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { isWithin, realPath } from "../../base/files.ts";
import { AGENT_FILE } from "../../config/agents.ts";
import type { Outfit } from "../../config/found.ts";
import type { Persona } from "../../host/resident.ts";
import { installed, scriptsDigest } from "../definition/code.ts";
import { same } from "../definition/rights.ts";
import type { Definition } from "../service.ts";
import type { Household, Worn } from "../household.ts";

const IDLE: Outfit = { source: AGENT_FILE, settings: { permission: "strict" }, plugins: [], servers: [] };

function outfitOf(home: string, folder: string, definition: Definition): Outfit {
  const { model, thinking, permission, verify, budget, timeout, delegation, workspace } = definition;
  const source = join(folder, AGENT_FILE);
  const own = { path: join(folder, "skills"), fence: folder };
  return {
    source,
    settings: {
      model,
      thinking,
      permission,
      verify,
      timeout: `${timeout}ms`,
      max_budget_usd: budget.run,
      max_turns: budget.steps,
      delegate: { max_children: delegation.maxChildren },
    },
    plugins: [
      ...definition.plugins.map((root) => ({ name: basename(root), root })),
      ...definition.extensions.map((extension) => installed(home, extension)),
    ],
    skills: [...definition.skills.map((path) => ({ path, fence: path })), ...(existsSync(own.path) ? [own] : [])],
    servers: definition.mcp.map(({ name, server, digest }) => ({
      kind: "mcp",
      name,
      value: server,
      source,
      scope: "project",
      unwatched: true,
      held: () =>
        scriptsDigest(server, [folder, workspace]) === digest
          ? undefined
          : "It or its script has changed. See `snaffle agents approve`.",
    })),
  };
}

export function personaOf({ home, registry, ledger, worn }: Household, id: string, session: string): Persona {
  const site = registry.byId(id);
  const own: Worn = site ? { id, folder: realPath(site.folder), definition: site.definition } : { id };
  worn.set(session, own);
  const skills = own.folder && join(own.folder, "skills");
  return {
    outfit: () => (own.definition ? outfitOf(home, own.folder!, own.definition) : IDLE),
    readable: skills && isWithin(skills, home) && realPath(skills) === skills ? skills : undefined,
    refresh() {
      const definition = registry.runnable(id);
      if (definition.workspace !== ledger.chapters.get(session)?.workspace)
        throw new UserError(`${id} works in ${definition.workspace} now. Open its conversation again.`);
      const folder = realPath(registry.byId(id)!.folder);
      const changed = !same(definition, own.definition);
      Object.assign(own, { definition, folder });
      return changed;
    },
  };
}
