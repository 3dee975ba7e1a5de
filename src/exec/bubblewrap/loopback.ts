// Joins the sandbox's loopback to the user's. Servers inside open from outside; servers outside are one question away.
import { createServer, type Server, type Socket } from "node:net";
import type { Hosts } from "../network/hosts.ts";
import { splice } from "../network/sockets.ts";
import { listeningIn } from "../processes.ts";
import type { Address, Porter } from "./porter.ts";

/** Where commands find the proxy. It is below the ports that the system hands out. */
export const PROXY_PORT = 28417;
/** The sandbox has no right to listen lower. */
const LOWEST_PORT = 1024;

/** The loopback addresses that each listening address serves, as /proc writes them. */
const SERVED: Record<string, string[]> = {
  "00000000": ["127.0.0.1"],
  "0100007F": ["127.0.0.1"],
  "00000000000000000000000000000000": ["127.0.0.1", "::1"],
  "00000000000000000000000001000000": ["::1"],
  "0000000000000000FFFF00000100007F": ["127.0.0.1"],
};

const keyOf = ({ host, port }: Address) => `${host} ${port}`;

function listenersIn(net: string): Address[] {
  return listeningIn(net)
    .flatMap(({ address, port }) => (SERVED[address] ?? []).map((host) => ({ host, port })))
    .filter(({ port }) => port >= LOWEST_PORT && port !== PROXY_PORT);
}

const SHARED_FOR_MS = 250;
let lastLook = { at: 0, by: "", found: [] as Address[] };

/** The kernel's tables take milliseconds to read, so a sandbox makes do with another's reading of a moment ago. */
function listenersOutside(fresh: boolean, by: string): Address[] {
  if (fresh || lastLook.by === by || Math.abs(Date.now() - lastLook.at) > SHARED_FOR_MS)
    lastLook = { at: Date.now(), by, found: listenersIn("/proc/net") };
  return lastLook.found;
}

/** `insideNet` is the sandbox's /proc/net. */
export function createLoopback(porter: Porter, hosts: Hosts, insideNet: string) {
  /** Stand-ins inside for the user's servers. There is none where a command had the port first. */
  const standIns = new Map<string, { port: number; server?: Server; made: Promise<void> }>();
  /** Listeners outside for commands' servers. */
  const published = new Map<number, Server>();
  const proxy = porter
    .listen({ host: "127.0.0.1", port: PROXY_PORT })
    .then((server) => server?.on("connection", hosts.proxy));
  let closed = false;

  async function standIn(address: Address): Promise<void> {
    const server = await porter.listen(address);
    const entry = standIns.get(keyOf(address));
    if (!entry || closed) return void server?.close();
    entry.server = server?.on("error", () => {}).on("connection", (socket) => hosts.forward(socket, address));
  }

  function publish(address: Address): Promise<void> {
    const server = createServer({ pauseOnConnect: true }, (socket: Socket) =>
      splice(
        hosts.hold(socket),
        porter.connect(address).then((inner) => inner && hosts.hold(inner)),
      ),
    );
    published.set(address.port, server);
    hosts.published.add(server.on("close", () => hosts.published.delete(server)));
    return new Promise((resolve) => server.on("error", () => resolve()).listen(address.port, "127.0.0.1", resolve));
  }

  return {
    /** Brings the stand-ins up to date, and says whether the proxy is there. */
    async lookOutside(fresh: boolean): Promise<boolean> {
      const outside = new Map(
        listenersOutside(fresh, insideNet)
          .filter(({ port }) => !published.get(port)?.listening)
          .map((address) => [keyOf(address), address]),
      );
      for (const [key, { server }] of standIns) {
        if (outside.has(key)) continue;
        standIns.delete(key);
        server?.close();
      }
      for (const [key, address] of outside) {
        if (!standIns.has(key)) standIns.set(key, { port: address.port, made: standIn(address) });
      }
      await Promise.all([...standIns.values()].map(({ made }) => made));
      return (await proxy) !== undefined;
    },

    async lookInside(): Promise<void> {
      if (closed) return;
      // A port that the user has on any loopback address stays theirs.
      const taken = new Set([...standIns.values()].map(({ port }) => port));
      const inside = new Map(
        listenersIn(insideNet)
          .reverse()
          .map((address) => [address.port, address]),
      );
      for (const [port, server] of published) {
        if (inside.has(port) && server.listening) continue;
        published.delete(port);
        server.close();
      }
      await Promise.all(
        [...inside.values()].filter(({ port }) => !taken.has(port) && !published.has(port)).map(publish),
      );
    },

    close(): void {
      closed = true;
      for (const server of [...published.values(), ...[...standIns.values()].map((entry) => entry.server)])
        server?.close();
      void proxy.then((server) => server?.close());
    },
  };
}
