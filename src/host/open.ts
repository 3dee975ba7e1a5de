// Opening a session: claim its log, make its services, set up its plugins, and read the log into them.
import { placesFor } from "../config/places.ts";
import { createSecrets } from "../config/secrets.ts";
import { loadValidator } from "../engine/arguments.ts";
import type { Engine } from "../engine/engine.ts";
import { createGate } from "../engine/gate/gate.ts";
import { emptyRegistry } from "../engine/registry.ts";
import { createExec } from "../exec/exec.ts";
import type { Plugin, Services } from "../plugin/plugin.ts";
import type { Env } from "../plugin/services.ts";
import type { DaemonStatus, Params } from "../protocol/methods.ts";
import { blobsIn } from "../session/blobs.ts";
import { createSession } from "../session/session.ts";
import { blobFolder, logPath } from "../session/shelf.ts";
import { fileStore } from "../session/store.ts";
import { type Agent, createAgent } from "./agent.ts";
import { liveSettings } from "./choices.ts";
import type { Claim } from "./claim.ts";
import { pluginApi } from "./plugin-api.ts";
import type { Keeper } from "./pool.ts";
import { createQuestions } from "./questions.ts";

export interface HostOptions {
  env: Env;
  plugins: Plugin[];
  /** Sessions read nothing from the user's home folder. */
  skipsUserFiles?: boolean;
  /** With one, idle sessions leave memory, and a turn that a crash cut short carries on. */
  keeper?: Keeper;
  daemon?: { status(): Promise<DaemonStatus>; stop(): void };
}

export async function openAgent(
  options: HostOptions,
  { header, warnings }: Claim,
  params: Params<"session.open">,
): Promise<Agent> {
  const { attended = false, trust = false } = params;
  const { home } = placesFor("/", options.env);
  // A session may bring its own environment, but its log stays in this host's home.
  const env = params.env ? { ...params.env, SNAFFLE_HOME: home } : options.env;
  const places = { ...placesFor(header.workspace, env), skipsUserFiles: options.skipsUserFiles };
  const settings = await liveSettings({ places, env, trust, overrides: params.settings ?? {} });
  const current = () => settings.current;
  const secrets = createSecrets({ places, env, config: () => settings.config });
  const path = logPath(places.home, header.id);
  const blobs = blobsIn(blobFolder(places.home, header.id));
  const session = createSession({ header, path, store: fileStore(path), blobs, mask: secrets.mask });
  const warn = (text: string) => void session.append({ type: "note.shown", source: "snaffle", level: "warning", text });
  const questions = createQuestions(session, attended, () => current().question_timeout);
  const core = {
    places,
    env,
    secrets,
    settings: current,
    layers: () => settings.config.layers,
    blobFolder: blobs.folder,
  };
  const exec = createExec({ ...core, warn, permit: (request) => gate.permit(request) });
  const gate = createGate({ ...core, exec, ask: questions.ask });

  const engine: Engine = { session, gate, registry: emptyRegistry(), thinking: () => current().thinking };
  const services: Services = {
    places,
    env,
    attended,
    secrets,
    session,
    exec,
    gate,
    ask: questions.ask,
    get settings() {
      return current();
    },
    get trusted() {
      return settings.config.trusted;
    },
  };
  const agent = createAgent({ engine, services, settings, questions, warnings });
  for (const plugin of options.plugins) await plugin.setup(pluginApi(plugin.name, agent));
  engine.registry.hooks.duringStep.push(() => void Promise.allSettled([loadValidator(), gate.warm()]));

  session.load();
  settings.remember(session.standing.choices);
  await agent.takeUp(options.keeper !== undefined);
  return agent;
}
