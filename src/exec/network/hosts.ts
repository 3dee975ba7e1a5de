// Asks about each host that commands reach, and remembers the refusals. The gate remembers what it allowed.
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { messageOf } from "../../base/errors.ts";
import { proxyFor } from "../../base/http.ts";
import { once } from "../../base/once.ts";
import type { RunRequest } from "../../plugin/services.ts";
import type { Denial } from "../../protocol/events.ts";
import type { ExecParts } from "../exec.ts";
import { splice } from "./sockets.ts";

export type Hosts = ReturnType<typeof createHosts>;

/** What the proxy needs. */
export interface Gateway {
  /** Gives the refusal, if there is one. `via` is the name that led to the host. */
  ask(host: string, port: number, via?: string): Promise<Denial | undefined>;
  /** Closes the socket when the session ends. */
  hold(socket: Socket): Socket;
  /** The user's own proxy for an address, if they have one. */
  upstreamFor(url: URL): string | undefined;
}

const MOST_NOTES = 5;

export function createHosts({ permit, settings, env }: Pick<ExecParts, "permit" | "settings" | "env">) {
  const open = new Map<string, Promise<Denial | undefined>>();
  const refusals = new Map<string, Denial>();
  /** Refusals that the model has not heard of yet. */
  const unreported = new Set<Denial>();
  const watchers = new Set<RunRequest>();
  const sockets = new Set<Socket>();
  /** Listeners that lead to commands' own servers. */
  const published = new Set<Server>();
  const ownPorts = () => [...published].flatMap((server) => (server.address() as AddressInfo | null)?.port ?? []);
  let questions = new AbortController();
  let refusedUnder = "";

  function dismissQuestions(): void {
    questions.abort();
    questions = new AbortController();
  }

  async function askGate(key: string, host: string, port: number, via?: string): Promise<Denial | undefined> {
    const { signal } = questions;
    const place = port === 80 || port === 443 ? host : key;
    const target = via ? `${place} (the address of ${via})` : place;
    const {
      allowed,
      reason = "",
      remedy,
    } = await permit({
      tool: "bash",
      target,
      effects: [{ kind: "network", host, port }],
      signal,
    }).catch((error: unknown) => ({ allowed: false, reason: messageOf(error), remedy: undefined }));
    if (allowed) return undefined;
    const denial = { tool: "bash", target, reason, remedy };
    // A question that was withdrawn has not been answered.
    if (!signal.aborted) refusals.set(key, denial);
    return denial;
  }

  async function ask(host: string, port: number, via?: string): Promise<Denial | undefined> {
    const key = `${host}:${port}`;
    const rules = JSON.stringify([settings().permission, settings().permissions]);
    if (rules !== refusedUnder) refusals.clear();
    refusedUnder = rules;
    if (!refusals.has(key) && !open.has(key)) {
      const answer = askGate(key, host, port, via).finally(() => {
        open.delete(key);
        if (open.size === 0) watchers.forEach((watcher) => watcher.onWaiting?.(false));
      });
      if (open.size === 0) watchers.forEach((watcher) => watcher.onWaiting?.(true));
      open.set(key, answer);
    }
    const denial = refusals.get(key) ?? (await open.get(key));
    if (denial && refusals.has(key)) unreported.add(denial);
    return denial;
  }

  function hold(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  }

  const upstreamFor = (url: URL) => proxyFor(url, { env }) ?? proxyFor(url, { env, proxy: settings().proxy });
  const loadProxy = once(async () => (await import("./proxy.ts")).createProxy({ ask, hold, upstreamFor }));

  return {
    hold,
    published,
    ownPorts,

    /** Serves a command's connection to the proxy. */
    proxy(socket: Socket): void {
      hold(socket);
      loadProxy().then(
        (serve) => serve(socket),
        () => socket.destroy(),
      );
    },

    /** Serves a command's connection to a server on the user's loopback. */
    forward(socket: Socket, address: { host: string; port: number }): void {
      const isOwn = address.host === "127.0.0.1" && ownPorts().includes(address.port);
      const answer = isOwn ? Promise.resolve(undefined) : ask("localhost", address.port);
      splice(
        hold(socket),
        answer.then((denial) => (denial ? undefined : hold(connect(address)))),
      );
    },

    /** Follows the questions that come up while a command runs. Stopping the command withdraws them. */
    watch(request: RunRequest) {
      watchers.add(request);
      request.signal?.addEventListener("abort", dismissQuestions);
      return {
        /** The first refusal. A command that gave up waiting has failed for want of the answer, so that is awaited. */
        async settled(exitCode: number | null): Promise<Denial | undefined> {
          if (exitCode !== 0 && open.size > 0) await Promise.all(open.values()).then(() => new Promise(setImmediate));
          return [...unreported][0];
        },
        end(): void {
          watchers.delete(request);
          request.signal?.removeEventListener("abort", dismissQuestions);
        },
      };
    },

    takeNotes(): string[] {
      const refused = [...unreported].slice(0, MOST_NOTES);
      unreported.clear();
      return refused.map(
        ({ target, reason }) =>
          `The connection to ${target} was refused: ${reason} Do not look for another way to reach it.`,
      );
    },

    close(): void {
      questions.abort();
      for (const socket of sockets) socket.destroy();
    },
  };
}
