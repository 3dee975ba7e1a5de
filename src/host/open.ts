// Opening a session: claim its log, make its services, set up its plugins, and read the log into them.
import { isWithin, realPath } from "../base/files.ts";
import { once } from "../base/once.ts";
import { placesFor } from "../config/places.ts";
import { createSecrets } from "../config/secrets.ts";
import { loadValidator } from "../engine/arguments.ts";
import type { Engine } from "../engine/engine.ts";
import { emptyRegistry, runAll } from "../engine/registry.ts";
import type { Child, ChildRequest, Plugin, Services } from "../plugin/plugin.ts";
import type { Ask, Blobs, Env, Places, Secrets } from "../plugin/services.ts";
import type { Choices } from "../protocol/events.ts";
import type { DaemonStatus, Params } from "../protocol/methods.ts";
import { blobsIn } from "../session/blobs.ts";
import { createSession } from "../session/session.ts";
import { blobFolder, logPath, newSessionId } from "../session/shelf.ts";
import { fileStore } from "../session/store.ts";
import { type Agent, createAgent } from "./agent.ts";
import { createChildren } from "./children.ts";
import { inheritedSettings, type LiveSettings, liveSettings } from "./choices.ts";
import { type Claim, claimLog } from "./claim.ts";
import { pluginApi } from "./plugin-api.ts";
import type { Keeper } from "./pool.ts";
import { createQuestions } from "./questions.ts";
import type { Persona } from "./resident.ts";
import { createWorkplace, type Workplace } from "./workplace.ts";

export interface HostOptions {
  env: Env;
  plugins: Plugin[];
  /** Sessions read nothing from the user's home folder. */
  skipsUserFiles?: boolean;
  /** With one, idle sessions leave memory, and a turn that a crash cut short carries on. */
  keeper?: Keeper;
  /** See `Places`. */
  repository?: string;
  personaOf?(session: string): Promise<Persona | undefined> | undefined;
  guardedFrom?(session: string): string[];
  daemon?: { status(): Promise<DaemonStatus>; stop(): void };
}

/** What a session is made from. A sub-agent has most of it from its parent. */
interface Makings {
  places: Places;
  env: Env;
  settings: LiveSettings;
  secrets: Secrets;
  attended: boolean;
  persona?: Persona;
  parent?: Services["parent"];
  ask?: Ask;
  shared?: { workplace: Workplace; blobs: Blobs };
}

/** The sandbox starts first, since it takes longest and runs on another core. */
const WARM_AFTER_MS = 5;

/** Which sub-agent a call is from, by its turn's signal, for the gate that several share. */
const askers = new WeakMap<AbortSignal, Ask>();

function inWorktree({ places, env }: Pick<Makings, "places" | "env">, folder: string | undefined) {
  if (folder === undefined) return { places, env };
  const origin = places.origin ?? places.workspace;
  // From a worktree the project looks read-only, but snaffle must not take its own programs from there.
  const PATH = env.PATH?.split(":").filter((each) => each.startsWith("/") && !isWithin(realPath(each), origin));
  return { places: { ...places, workspace: realPath(folder), origin }, env: { ...env, PATH: PATH?.join(":") } };
}

export async function openAgent(options: HostOptions, claim: Claim, params: Params<"session.open">): Promise<Agent> {
  const { skipsUserFiles, repository } = options;
  const persona = await options.personaOf?.(claim.header.id);
  if (persona) params = { workspace: params.workspace, attended: true };
  const { attended = false, trust = false } = params;
  // A session may bring its own environment, but its log stays in this host's home.
  const env = params.env ? { ...params.env, SNAFFLE_HOME: placesFor("/", options.env).home } : options.env;
  const places = {
    ...placesFor(claim.header.workspace, env),
    skipsUserFiles,
    repository,
    readable: persona?.readable,
    guarded: options.guardedFrom?.(claim.header.id),
  };
  const settings = await liveSettings({
    places,
    env,
    trust,
    overrides: params.settings ?? {},
    outfit: persona?.outfit,
  });
  const secrets = createSecrets({ places, env, config: () => settings.config });
  return assemble(options, claim, {
    ...inWorktree({ places, env }, params.worktree),
    settings,
    secrets,
    attended,
    persona,
  });
}

async function assemble(options: HostOptions, claim: Claim, makings: Makings): Promise<Agent> {
  const { header, locked, warnings } = claim;
  const { places, env, settings, secrets, attended, persona, parent, shared } = makings;
  const current = () => settings.current;
  const path = logPath(places.home, header.id);
  const blobs = blobsAlsoIn(shared?.blobs, blobsIn(blobFolder(places.home, header.id)));
  const session = createSession({
    header,
    path,
    store: claim.store ?? fileStore(path, locked),
    blobs,
    mask: secrets.mask,
  });
  const questions = createQuestions(session, attended, () => current().question_timeout);
  const ask = makings.ask ?? questions.ask;
  const workplace =
    shared?.workplace ??
    createWorkplace({
      places,
      env,
      secrets,
      settings: current,
      layers: () => settings.config.layers,
      blobFolder: blobs.folder,
      warn: (text) => void session.append({ type: "note.shown", source: "snaffle", level: "warning", text }),
      ask: (question, signal) => ((signal && askers.get(signal)) ?? ask)(question, signal),
    });
  const { gate } = workplace;
  const registry = emptyRegistry();
  // The profile can change at any time, and with it the sandbox.
  const writable = () => registry.hooks.readOnly.map((hook) => hook()).find(Boolean);

  const engine: Engine = { session, gate, registry, thinking: () => current().thinking };
  const services: Services = {
    places,
    env,
    parent,
    secrets,
    session,
    exec: workplace.execFor(writable, parent !== undefined),
    gate,
    ask,
    unhurried: persona !== undefined,
    get settings() {
      return current();
    },
    get attended() {
      return questions.attended();
    },
    get readOnly() {
      return writable() !== undefined;
    },
    get found() {
      return settings.config.found;
    },
    get trusted() {
      return settings.config.trusted;
    },
  };

  async function openChild({ name, settings: own, worktree, turn }: ChildRequest): Promise<Child> {
    const its = await claimLog({ ...places, workspace: header.workspace }, newSessionId(header.workspace), "refuse");
    const child = await assemble(
      options,
      { ...its, header: { ...its.header, parent: session.id } },
      {
        ...makings,
        ...inWorktree(makings, worktree),
        settings: inheritedSettings(settings, own),
        attended: false,
        persona: undefined,
        parent: { api: pluginApi("snaffle", agent), turn },
        ask: (question, signal) => ask({ ...question, title: `${name}: ${question.title}` }, signal),
        shared: worktree ? undefined : { workplace, blobs },
      },
    ).catch((error: unknown) => {
      its.release();
      throw error;
    });
    return Object.assign(pluginApi("parent", child), { close: once(() => child.close().finally(its.release)) });
  }

  const children = createChildren(session, openChild);
  const release = async () => shared ?? workplace.close();
  const agent = createAgent({ engine, services, settings, questions, children, persona, warnings, release });
  // Before the plugins' hooks, so that undo sees the last of what the children changed.
  registry.hooks.afterTurn.push(async (turn) => void (await children.close(turn)));
  if (parent) registry.hooks.beforeStep.push(({ signal }) => void askers.set(signal, ask));
  try {
    for (const plugin of options.plugins) await plugin.setup(pluginApi(plugin.name, agent));
    const warm = () => Promise.allSettled([loadValidator(), gate.warm()]);
    registry.hooks.duringStep.push(once(() => void setTimeout(warm, WARM_AFTER_MS).unref()));
    session.load();
    settings.remember(session.standing.choices);
    const opening: Choices = { profile: current().profile };
    await runAll(registry.hooks.onChoices, opening);
    if (!session.standing.choices.model) settings.remember({ model: opening.model });
  } catch (error) {
    await agent.close();
    throw error;
  }
  await agent.takeUp(options.keeper !== undefined);
  return agent;
}

/** Commands can read only the folder of the session that started their sandbox. */
const blobsAlsoIn = (shared: Blobs | undefined, own: Blobs): Blobs =>
  shared
    ? { ...own, folder: shared.folder, put: (...given) => shared.put(...given).then(() => own.put(...given)) }
    : own;
