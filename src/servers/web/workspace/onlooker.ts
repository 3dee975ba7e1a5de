// A look at a session does not open it. That would fail while a terminal has it, or set an unfinished turn going.
import { once } from "../../../base/once.ts";
import { loadConfig } from "../../../config/load.ts";
import { placesFor } from "../../../config/places.ts";
import { createSecrets } from "../../../config/secrets.ts";
import { createExec } from "../../../exec/exec.ts";
import type { Surroundings } from "../../../features/undo/store/programs.ts";
import type { Residence } from "../../../host/resident.ts";
import type { Secrets } from "../../../plugin/services.ts";
import type { OpenSession } from "../../../session/session.ts";
import { blobFolder, findSession, readHeader } from "../../../session/shelf.ts";
import { storedSession } from "../../../session/stored.ts";

export interface Onlooker extends Surroundings {
  secrets: Secrets;
  session(): OpenSession;
  /** The model's, if the session is open here. */
  window?: number | null;
}

export async function lookOn({ host, home, env, workspace }: Residence, wanted: string): Promise<Onlooker> {
  const agent = (await host.pool.all()).find(({ engine }) => engine.session.id === wanted);
  if (agent) return { ...agent.services, session: () => agent.engine.session, window: agent.status().window };

  const id = findSession(home, workspace, wanted);
  const places = placesFor(readHeader(home, id).workspace, env);
  const config = await loadConfig({ places, env, trust: false, overrides: {} });
  const { settings } = config;
  const secrets = createSecrets({ places, env, config: () => config });
  // It runs nothing, and is only asked what is private and what the agent could have written.
  const exec = createExec({
    places,
    env,
    secrets,
    settings: () => settings,
    blobFolder: blobFolder(home, id),
    permit: async () => ({ allowed: false, unsandboxed: false }),
    warn() {},
  });
  return { places, env, settings, secrets, exec, session: once(() => storedSession(home, id)) };
}
