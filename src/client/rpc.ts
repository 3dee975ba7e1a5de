// The client's end of JSON-RPC. This runs in a browser too.
import { ProtocolError } from "../protocol/errors.ts";
import type { Connection, Notification } from "../protocol/methods.ts";
import { MOST_MESSAGE_MEGABYTES, type RpcId, type RpcMessage, UPDATE_METHOD } from "../protocol/rpc.ts";

export interface RemoteConnection extends Connection {
  /** Settles when either side has closed it. */
  closed: Promise<void>;
}

export interface Line {
  incoming: AsyncIterable<string | undefined>;
  send(message: string): void;
  close(): void;
}

const LOST = "The connection to the daemon is closed. `snaffle daemon status` says whether it is running.";

export function rpcConnection(line: Line): RemoteConnection {
  const pending = new Map<RpcId | undefined, { resolve(result: never): void; reject(error: Error): void }>();
  const listeners = new Set<(notification: Notification) => void>();
  const subscribed = new Set<string>();
  let lastId = 0;
  let open = true;

  /** What a listener throws is its program's own fault. It surfaces as such, and is not taken for a broken line. */
  function notify(notification: Notification): void {
    for (const listener of listeners) {
      try {
        listener(notification);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }

  function receive({ id, method, params, result, error }: RpcMessage): void {
    if (method === UPDATE_METHOD) return notify(params as Notification);
    if (error) pending.get(id)?.reject(new ProtocolError(error.code, error.message));
    else pending.get(id)?.resolve(result as never);
    pending.delete(id);
  }

  async function read(): Promise<void> {
    for await (const text of line.incoming) if (text) receive(JSON.parse(text) as RpcMessage);
  }

  const closed = read()
    .catch(() => line.close())
    .then(() => {
      open = false;
      for (const { reject } of pending.values()) reject(new ProtocolError("closed", LOST));
      for (const session of subscribed) notify({ session, failure: LOST });
    });

  return {
    closed,
    close: line.close,
    call: (method, params) =>
      new Promise((resolve, reject) => {
        if (!open) return reject(new ProtocolError("closed", LOST));
        const { session } = params as { session: string };
        if (method === "session.subscribe") subscribed.add(session);
        if (method === "session.unsubscribe") subscribed.delete(session);
        const message = JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params });
        // The daemon would refuse it too, but could not say which call it was.
        if (new TextEncoder().encode(message).length > MOST_MESSAGE_MEGABYTES * 2 ** 20)
          return reject(new ProtocolError("invalidRequest", `The message is over ${MOST_MESSAGE_MEGABYTES} MB.`));
        pending.set(lastId, { resolve, reject });
        line.send(message);
      }),
    listen(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}
