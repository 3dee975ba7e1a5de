// The sandbox on macOS: each command's bash starts under sandbox-exec.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { promisify } from "node:util";
import { accessUnder } from "../boundary/boundary.ts";
import { entryAt, targetOf } from "../boundary/look.ts";
import { createDirect, type Launch } from "../direct.ts";
import { proxyVariables } from "../network/sockets.ts";
import type { Sandbox, SandboxParts } from "../sandbox.ts";
import { type Listeners, listenersIn, profileFor } from "./profile.ts";

export function createSeatbelt({ terms, hosts, program }: SandboxParts): Sandbox {
  const direct = createDirect();
  const server = createServer(hosts.proxy).listen(0, "127.0.0.1").unref();
  const proxyPort = once(server, "listening").then(() => (server.address() as AddressInfo).port);
  let listeners: Promise<Listeners> | undefined;
  let closed = false;

  async function findListeners(): Promise<Listeners> {
    const { stdout } = await promisify(execFile)(program("netstat"), ["-an"], { maxBuffer: 2 ** 26 });
    const { ports, sockets } = listenersIn(stdout);
    const own = await proxyPort;
    return { ports: ports.filter((port) => port !== own), sockets: sockets.flatMap((path) => targetOf(path) ?? []) };
  }

  async function launch(): Promise<Launch> {
    const { layout, env } = terms();
    const profile = profileFor(layout.rules, await (listeners ??= findListeners()));
    const proxied = { ...env, ...proxyVariables(await proxyPort) };
    if (closed) throw new Error("The session is closed.");
    return { argv: [program("sandbox-exec"), "-p", profile, program("bash")], env: proxied };
  }

  return {
    kind: "seatbelt",
    async prepare() {
      // Loopback is shared. While no command runs, whatever listens there is the user's.
      if (!direct.isBusy()) listeners = undefined;
      await direct.prepare(await launch()).output;
    },
    run: async (request) => ({ exitCode: await direct.run(request, await launch()), notes: [] }),
    isBusy: direct.isBusy,
    seals: (path) => accessUnder(terms().layout.rules, path) !== "write" && !entryAt(path)?.isSymbolicLink(),
    async close() {
      closed = true;
      server.close();
      await direct.close();
    },
  };
}
