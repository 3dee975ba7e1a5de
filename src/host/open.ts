// Opening a session: claim its log, make its services, set up its plugins, and read the log into them.
import type { Release } from "../base/lock.ts";
import { placesFor } from "../config/places.ts";
import { createSecrets } from "../config/secrets.ts";
import { loadValidator } from "../engine/arguments.ts";
import type { Engine } from "../engine/engine.ts";
import { createGate } from "../engine/gate/gate.ts";
import { recover } from "../engine/loop.ts";
import { emptyRegistry } from "../engine/registry.ts";
import { createExec } from "../exec/exec.ts";
import type { Plugin, Services } from "../plugin/plugin.ts";
import type { Env } from "../plugin/services.ts";
import type { Params } from "../protocol/methods.ts";
import { LOG_VERSION } from "../protocol/names.ts";
import { blobsIn } from "../session/blobs.ts";
import { createSession, type Header } from "../session/session.ts";
import {
  blobFolder,
  claimSession,
  findSession,
  forkSession,
  logPath,
  newSessionId,
  readHeader,
} from "../session/shelf.ts";
import { fileStore } from "../session/store.ts";
import { type Agent, createAgent } from "./agent.ts";
import { liveSettings } from "./choices.ts";
import { pluginApi } from "./plugin-api.ts";
import { createQuestions } from "./questions.ts";

export interface HostOptions {
  env: Env;
  plugins: Plugin[];
}

export interface Claim {
  header: Header;
  release: Release;
  warnings: string[];
}

/** Finds or makes the log to write to. If another process has that one, the session goes on in a fork. */
export async function claimLog(env: Env, { workspace: folder, resume, fork }: Params<"session.open">): Promise<Claim> {
  const { home, workspace } = placesFor(folder, env);
  if (resume === undefined) {
    const header: Header = { type: "session.created", version: LOG_VERSION, id: newSessionId(workspace), workspace };
    return { header, release: (await claimSession(home, header.id))!, warnings: [] };
  }
  const wanted = findSession(home, workspace, resume);
  const header = readHeader(home, wanted);
  const release = fork ? undefined : await claimSession(home, wanted);
  if (release) return { header: { ...header, id: wanted }, release, warnings: [] };
  const id = forkSession(home, wanted);
  const warnings = fork
    ? []
    : [`Session ${wanted} is open in another snaffle, so this goes on in a fork of it, ${id}.`];
  return { header: { ...header, id }, release: (await claimSession(home, id))!, warnings };
}

export async function openAgent(
  { env, plugins }: HostOptions,
  { header, warnings }: Claim,
  params: Params<"session.open">,
  onFailure: (message: string) => void,
): Promise<Agent> {
  const { attended = false, trust = false } = params;
  const places = placesFor(header.workspace, env);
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
  const agent = createAgent({ engine, services, settings, questions, warnings, onFailure });
  for (const plugin of plugins) await plugin.setup(pluginApi(plugin.name, agent));
  engine.registry.hooks.duringStep.push(() => void Promise.allSettled([loadValidator(), gate.warm()]));

  session.load();
  settings.remember(session.standing.choices);
  recover(engine);
  return agent;
}
