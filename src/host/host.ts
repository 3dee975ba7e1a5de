// The host owns open sessions and implements the protocol's methods.
import { version } from "../../package.json";
import { once } from "../base/once.ts";
import { placesFor } from "../config/places.ts";
import { closeOpenCalls } from "../engine/calls.ts";
import { commandsIn } from "../engine/registry.ts";
import type { Disposer } from "../plugin/services.ts";
import { ProtocolError } from "../protocol/errors.ts";
import type { Connection, News, Notification, SESSION_METHODS } from "../protocol/methods.ts";
import { listSessions } from "../session/shelf.ts";
import type { Agent } from "./agent.ts";
import type { HostOptions } from "./open.ts";
import { createPool, type Pool } from "./pool.ts";
import type { Client, Handlers, Resident } from "./resident.ts";
import { type Peer, subscribe } from "./subscription.ts";

export interface Host {
  pool: Pool;
  /** A transport passes `congestion`, so that a slow client can be left to catch up. */
  connect(congestion?: Peer["congestion"]): Connection;
  /** Takes on a resident's methods and plugins. */
  admit(resident: Resident): void;
  /** Tells each client that has subscribed to the topic. */
  announce(news: News): void;
  close(): Promise<void>;
}

export function createHost(options: HostOptions): Host {
  const plugins = [...options.plugins];
  const residents: Resident[] = [];
  const personaOf = (id: string) => residents.find((resident) => resident.personaOf)?.personaOf!(id);
  const guardedFrom = (id: string) => residents.flatMap((resident) => resident.guardedFrom?.(id) ?? []);
  const pool = createPool({ ...options, plugins, personaOf, guardedFrom });
  const topicsOf = new Map<Peer, string[]>();

  /** A handler for a method that names its session. One that gives nothing answers null. */
  const on =
    <Given extends { session: string }, Value>(handle: (agent: Agent, params: Omit<Given, "session">) => Value) =>
    async ({ session, ...params }: Given) =>
      ((await handle(await pool.find(session), params)) ?? null) as Awaited<Value> extends void ? null : Awaited<Value>;

  function daemon() {
    if (options.daemon) return options.daemon;
    throw new ProtocolError("noSuchMethod", "This host is not a daemon.");
  }

  const handlersFor = (peer: Client, subscriptions: Map<string, Disposer>): Handlers<keyof typeof SESSION_METHODS> => ({
    ping: () => ({ version }),
    "daemon.status": () => daemon().status(),
    "daemon.stop": () => (daemon().stop(), null),
    "news.subscribe": ({ topics }) => (topicsOf.set(peer, topics), null),
    async "session.open"(params) {
      const agent = await pool.open(params);
      if (params.attended) peer.onClose(agent.questions.join());
      return agent.status();
    },
    async "session.close"({ session }) {
      const agent = await pool.close(session);
      subscriptions.get(session)?.();
      agent?.engine.session.reportFailure("Another client closed this session.");
      return null;
    },
    "session.status": on((agent) => agent.status()),
    "session.subscribe": on(({ engine: { session }, use }, { after }) => {
      if (after > session.seq)
        throw new ProtocolError("invalidParams", `after is ${after}, but the session's last event is ${session.seq}.`);
      subscriptions.get(session.id)?.();
      const { caughtUp, end } = subscribe(session, after, peer);
      const letGo = use();
      subscriptions.set(session.id, () => (end(), letGo()));
      return caughtUp;
    }),
    "session.unsubscribe"({ session }) {
      subscriptions.get(session)?.();
      subscriptions.delete(session);
      return null;
    },
    "session.send": on((agent, { inputId, source = "user", ...input }) =>
      agent.send({ ...input, source, id: inputId }),
    ),
    "session.drop": on(({ engine: { session } }, { inputId }) => {
      const dropped = session.standing.inbox.has(inputId);
      if (dropped) session.append({ type: "input.dropped", id: inputId });
      return { dropped };
    }),
    "session.rewind": on(({ engine: { session } }, { to }) => {
      if (session.standing.turn) throw new ProtocolError("busy", "The agent is at work. Interrupt it first.");
      if (to > session.seq)
        throw new ProtocolError("invalidParams", `to is ${to}, but the session's last event is ${session.seq}.`);
      session.append({ type: "session.rewound", to });
      // `to` may part a call from its result.
      closeOpenCalls(session);
    }),
    "session.interrupt": on((agent) => agent.interrupt()),
    "session.answer": on((agent, { questionId, answer }) => ({ first: agent.answer(questionId, answer) })),
    "session.configure": on((agent, choices) => agent.configure(choices).then(agent.status)),
    "session.commands": on(({ engine }) =>
      [...commandsIn(engine.registry).values()].map(({ name, description, argument, run }) => ({
        name,
        description,
        argument,
        message: !run,
      })),
    ),
    "session.command": on((agent, { name, argument }) => agent.runCommand(name, argument)),
    "session.mask": on(({ services }, { text }) => services.secrets.mask(text)),
    "workspace.status": on(async ({ services: { places, exec } }) => ({
      branch: (await import("./branch.ts")).branchOf(places.workspace),
      sandbox: await exec.sandbox(),
    })),
    "workspace.paths": on(async ({ services }, { query }) =>
      (await import("./paths.ts")).completePath(services.places, query),
    ),
    "sessions.list"({ workspace, idPrefix = "", limit = Infinity }) {
      const places = placesFor(workspace ?? "/", options.env);
      const summaries = [];
      for (const summary of listSessions(places.home, workspace && places.workspace, (id) => id.startsWith(idPrefix)))
        if (summaries.push(summary) >= limit) break;
      return summaries;
    },
  });

  return {
    pool,
    close: pool.closeAll,
    admit(resident) {
      residents.push(resident);
      plugins.push(...(resident.plugins ?? []));
    },
    announce(news) {
      for (const [peer, topics] of topicsOf)
        if (topics.includes(news.topic) && !peer.congestion()) peer.notify({ news });
    },
    connect(congestion = () => undefined) {
      const listeners = new Set<(notification: Notification) => void>();
      const subscriptions = new Map<string, Disposer>();
      const disposers: Disposer[] = [() => void topicsOf.delete(client)];
      const connection: Connection = {
        async call(method, params) {
          const handle = handlers[method] ?? residentHandlers()[method];
          if (handle) return handle(params);
          throw new ProtocolError(
            "noSuchMethod",
            `Only a daemon has the method ${method}. \`snaffle daemon start\` starts one.`,
          );
        },
        listen(listener) {
          listeners.add(listener);
          return () => void listeners.delete(listener);
        },
        close: () => [...subscriptions.values(), ...disposers.splice(0)].forEach((end) => end()),
      };
      const client: Client = {
        connection,
        congestion,
        notify: (notification) => listeners.forEach((listener) => listener(notification)),
        onClose: (dispose) => void disposers.push(dispose),
      };
      const handlers: Partial<Handlers> = handlersFor(client, subscriptions);
      const residentHandlers = once((): Partial<Handlers> =>
        Object.assign({}, ...residents.map((resident) => resident.methods?.(client))),
      );
      return connection;
    },
  };
}
