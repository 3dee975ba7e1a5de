// The host owns open sessions and implements the protocol's methods.
import { placesFor } from "../config/places.ts";
import { byName } from "../engine/registry.ts";
import type { Disposer } from "../plugin/services.ts";
import { ProtocolError } from "../protocol/errors.ts";
import type { Connection, MethodName, Notification, Params, Result } from "../protocol/methods.ts";
import { listSessions } from "../session/shelf.ts";
import type { Agent } from "./agent.ts";
import { claimLog, type HostOptions, openAgent } from "./open.ts";

type Handlers = { [Name in MethodName]: (params: Params<Name>) => Result<Name> | Promise<Result<Name>> };
type Notify = (notification: Notification) => void;

interface Opened {
  agent: Agent;
  release(): void;
  subscribers: Map<Notify, Disposer>;
}

export interface Host {
  connect(): Connection;
  close(): Promise<void>;
}

export function createHost(options: HostOptions): Host {
  const opened = new Map<string, Opened>();

  function find(id: string): Opened {
    const found = opened.get(id);
    if (!found) throw new ProtocolError("noSuchSession", `Session ${id} is not open. Open it with session.open.`);
    return found;
  }

  async function open(params: Params<"session.open">): Promise<Agent> {
    const attached = params.resume && !params.fork ? opened.get(params.resume) : undefined;
    if (attached) return attached.agent;
    const claim = await claimLog(options.env, params);
    const session = claim.header.id;
    const subscribers = new Map<Notify, Disposer>();
    try {
      const agent = await openAgent(options, claim, params, (failure) =>
        subscribers.forEach((_, notify) => notify({ session, failure })),
      );
      opened.set(session, { agent, release: claim.release, subscribers });
      // A model that cannot be opened is reported when it is first needed. Until then, the user may still set one up.
      await agent.model().catch(() => {});
      return agent;
    } catch (error) {
      claim.release();
      throw error;
    }
  }

  async function close(id: string): Promise<null> {
    const { agent, release } = find(id);
    opened.delete(id);
    await agent.close().finally(release);
    return null;
  }

  const handlersFor = (notify: Notify): Handlers => ({
    "session.open": async (params) => (await open(params)).status(),
    "session.close": ({ session }) => close(session),
    "session.status": ({ session }) => find(session).agent.status(),
    "session.subscribe"({ session, after }) {
      const { agent, subscribers } = find(session);
      const log = agent.engine.session;
      subscribers.get(notify)?.();
      if (after < log.seq) for (const event of log.events()) if (event.seq > after) notify({ session, event });
      subscribers.set(
        notify,
        log.listen((update) => notify({ session, ...update })),
      );
      return null;
    },
    "session.send": ({ session, inputId, source = "user", ...input }) =>
      find(session)
        .agent.send({ ...input, source, id: inputId })
        .then(() => null),
    "session.drop"({ session, inputId }) {
      const log = find(session).agent.engine.session;
      const dropped = log.standing.inbox.has(inputId);
      if (dropped) log.append({ type: "input.dropped", id: inputId });
      return { dropped };
    },
    "session.interrupt": ({ session }) =>
      find(session)
        .agent.interrupt()
        .then(() => null),
    "session.answer": ({ session, questionId, answer }) => ({ first: find(session).agent.answer(questionId, answer) }),
    "session.configure": ({ session, ...choices }) =>
      find(session).agent.configure(choices).then(find(session).agent.status),
    "session.commands": ({ session }) =>
      [...byName(find(session).agent.engine.registry.commands).values()].map(({ name, description, argument }) => ({
        name,
        description,
        argument,
      })),
    "session.command": ({ session, name, argument }) => find(session).agent.runCommand(name, argument),
    "session.mask": ({ session, text }) => find(session).agent.services.secrets.mask(text),
    async "workspace.status"({ session }) {
      const { places, exec } = find(session).agent.services;
      return { branch: (await import("./branch.ts")).branchOf(places.workspace), sandbox: await exec.sandbox() };
    },
    "workspace.paths": async ({ session, query }) =>
      (await import("./paths.ts")).completePath(find(session).agent.services.places, query),
    "sessions.list"({ workspace, limit = Infinity }) {
      const places = placesFor(workspace ?? "/", options.env);
      const summaries = [];
      for (const summary of listSessions(places.home, workspace && places.workspace))
        if (summaries.push(summary) >= limit) break;
      return summaries;
    },
  });

  return {
    connect() {
      const listeners = new Set<Notify>();
      const handlers = handlersFor((notification) => listeners.forEach((listener) => listener(notification)));
      return {
        call: async (method, params) => handlers[method](params),
        listen(listener) {
          listeners.add(listener);
          return () => void listeners.delete(listener);
        },
      };
    },
    close: async () => void (await Promise.all([...opened.keys()].map(close))),
  };
}
