// The transports: lines on a stream, and WebSocket messages.
import { on } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { WebSocket } from "ws";
import { linesOf } from "../base/lines.ts";
import { MOST_MESSAGE_MEGABYTES } from "../protocol/rpc.ts";
import type { Channel } from "./rpc.ts";

export const MOST_MESSAGE_BYTES = MOST_MESSAGE_MEGABYTES * 2 ** 20;
const MOST_WAITING_BYTES = 1024 * 1024;

function congestionOf(output: Writable): Channel["congestion"] {
  let drained: Promise<void> | undefined;
  return () => {
    if (output.destroyed || output.writableLength < MOST_WAITING_BYTES) return undefined;
    return (drained ??= new Promise((resolve) => {
      function done() {
        output.off("drain", done).off("close", done);
        drained = undefined;
        resolve();
      }
      output.on("drain", done).on("close", done);
    }));
  };
}

export function lineChannel(input: Readable, output: Writable, mostBytes = MOST_MESSAGE_BYTES): Channel {
  return {
    // A client may finish sending and still wait for its answers.
    incoming: linesOf(input.iterator({ destroyOnReturn: false }), mostBytes),
    send: (message) => void (output.writable && output.write(`${message}\n`)),
    congestion: congestionOf(output),
  };
}

/** `raw` is the socket underneath, which knows when its buffer has drained. */
export function webSocketChannel(socket: WebSocket, raw: Writable): Channel {
  const messages = on(socket, "message", { close: ["close"], highWaterMark: 16, lowWaterMark: 4 });
  async function* incoming() {
    for await (const [data] of messages) yield String(data);
  }
  return { incoming: incoming(), send: (message) => socket.send(message), congestion: congestionOf(raw) };
}
