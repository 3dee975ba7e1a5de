// Reaching a daemon from Node.
import { on, once } from "node:events";
import { createConnection, type NetConnectOpts } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { version } from "../../package.json";
import { codeOf, messageOf, UsageError, UserError } from "../base/errors.ts";
import { linesOf } from "../base/lines.ts";
import { type Line, type RemoteConnection, rpcConnection } from "./rpc.ts";

export interface ConnectOptions {
  /** The daemon's home, for its socket. The default is `SNAFFLE_HOME` or `~/.snaffle`. */
  home?: string;
  /** In place of the socket: `http://HOST:PORT`, `ws://HOST:PORT` or `tcp://HOST:PORT`, with the `token`. */
  url?: string;
  token?: string;
  /** Connects even to a daemon of another version. */
  anyVersion?: boolean;
}

export class NoDaemonError extends UserError {}

/** What macOS allows. Linux allows a little more, and both cut a longer path short without a word. */
const LONGEST_SOCKET_PATH = 103;

export function socketPath(home: string): string {
  const path = join(home, "daemon.sock");
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  throw new UsageError(`${path} is too long for a socket. Point SNAFFLE_HOME at a folder with a shorter path.`);
}

async function streamLine(where: NetConnectOpts): Promise<Line> {
  const socket = createConnection(where);
  await once(socket, "connect");
  return { incoming: linesOf(socket), send: (message) => socket.write(`${message}\n`), close: () => socket.destroy() };
}

async function webSocketLine(url: URL, token = ""): Promise<Line> {
  const { WebSocket } = await import("ws");
  const socket = new WebSocket(new URL("/rpc", url), { headers: { authorization: `Bearer ${token}` } });
  await once(socket, "open");
  const messages = on(socket, "message", { close: ["close"] });
  async function* incoming() {
    for await (const [data] of messages) yield String(data);
  }
  return { incoming: incoming(), send: (message) => socket.send(message), close: () => socket.close() };
}

function openLine({ home, url, token }: ConnectOptions): Promise<Line> {
  if (!url) return streamLine({ path: socketPath(home ?? (process.env.SNAFFLE_HOME || join(homedir(), ".snaffle"))) });
  const parsed = new URL(url);
  if (parsed.protocol !== "tcp:") return webSocketLine(parsed, token);
  return streamLine({ host: parsed.hostname.replace(/[[\]]/g, ""), port: Number(parsed.port), noDelay: true });
}

export async function connect(options: ConnectOptions = {}): Promise<RemoteConnection> {
  const line = await openLine(options).catch((error: unknown) => {
    if (error instanceof UserError) throw error;
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ECONNREFUSED")
      throw new NoDaemonError("No daemon is running. Start it with `snaffle daemon start`.");
    throw new UserError(
      `Cannot reach the daemon: ${messageOf(error)}.${messageOf(error).includes("401") ? " `snaffle token` prints its token." : ""}`,
    );
  });
  const connection = rpcConnection(line);
  try {
    const daemon = await connection.call("ping", { token: options.token });
    if (daemon.version !== version && !options.anyVersion) throw new UserError(versionMismatch(daemon.version));
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

export const versionMismatch = (running: string): string =>
  `The daemon is snaffle ${running}, and this is ${version}. Run \`snaffle daemon restart\`.`;
