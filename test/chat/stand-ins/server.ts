import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

/** HTTP and WebSockets on a free port. `answer` gives `[status, body, headers]`. */
export async function serve(answer, keys?) {
  async function handle(request, response) {
    const url = new URL(request.url, "http://stand-in");
    const given = await text(request).catch(() => "");
    const isJson = request.headers["content-type"]?.includes("json");
    const body = isJson ? JSON.parse(given) : Object.fromEntries(new URLSearchParams(given));
    const [status, reply, headers] = await answer({
      method: request.method,
      headers: request.headers,
      url,
      body,
      response,
    });
    if (Buffer.isBuffer(reply) || reply === undefined) response.writeHead(status, headers).end(reply);
    else response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(reply));
  }
  const server = keys ? createTlsServer(keys, handle) : createServer(handle);
  const sockets = new WebSocketServer({ server });
  await once(server.listen(0, "127.0.0.1"), "listening");
  function drop() {
    sockets.clients.forEach((socket) => socket.terminate());
    server.closeAllConnections();
  }
  onTestFinished(() => void (drop(), server.close()));
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, sockets, drop };
}
