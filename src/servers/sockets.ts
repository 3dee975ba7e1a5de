// The protocol on a Unix socket, which only its owner can reach, and on TCP, which needs the token.
import { createServer, type Server, type Socket } from "node:net";
import { parseJson } from "../base/json.ts";
import type { Host } from "../host/host.ts";
import { ERROR_CODES } from "../protocol/errors.ts";
import type { RpcMessage } from "../protocol/rpc.ts";
import { lineChannel } from "./channels.ts";
import type { Log } from "./log.ts";
import { failure, serveRpc } from "./rpc.ts";

/** What a stranger may cost before showing the token. */
const GREETING = { mostBytes: 4096, mostMs: 10_000 };

export function socketServer(host: Host, log: Log, admits?: (token: unknown) => boolean): Server {
  async function serve(socket: Socket): Promise<void> {
    socket.on("error", () => socket.destroy());
    if (!admits || (await showsToken(socket, admits))) await serveRpc(host, lineChannel(socket, socket), log);
    socket.destroySoon();
  }
  return createServer({ allowHalfOpen: true, noDelay: true }, (socket) => void serve(socket));
}

/** Looks at the first line, and puts it back for the protocol to answer. */
async function showsToken(socket: Socket, admits: (token: unknown) => boolean): Promise<boolean> {
  const timer = setTimeout(() => socket.destroy(), GREETING.mostMs);
  let received = Buffer.alloc(0);
  try {
    for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
      received = Buffer.concat([received, chunk]);
      if (received.includes("\n") || received.length > GREETING.mostBytes) break;
    }
  } catch {
    return false;
  } finally {
    clearTimeout(timer);
  }
  const { id = null, method, params } = (parseJson(received.toString().split("\n")[0]!) ?? {}) as RpcMessage;
  if (method === "ping" && admits((params as { token?: unknown } | undefined)?.token)) {
    if (!socket.readableEnded) socket.unshift(received);
    return true;
  }
  const remedy = "Over TCP, first call ping with the token that `snaffle token` prints.";
  socket.write(`${JSON.stringify(failure(id, ERROR_CODES.unauthorized, remedy))}\n`);
  return false;
}
