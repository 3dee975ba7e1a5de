// The daemon's HTTP server. Every route and every upgrade passes the same checks.
import { createServer, type IncomingHttpHeaders, type Server, STATUS_CODES } from "node:http";
import { finished } from "node:stream/promises";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { matchedRoutes } from "hono/route";
import { version } from "../../package.json";
import { messageOf, UserError } from "../base/errors.ts";
import { once } from "../base/once.ts";
import { oneLine } from "../base/text.ts";
import type { Host } from "../host/host.ts";
import type { Route } from "../plugin/plugin.ts";
import { ERROR_CODES, ProtocolError } from "../protocol/errors.ts";
import { MOST_MESSAGE_BYTES, webSocketChannel } from "./channels.ts";
import type { Log } from "./log.ts";
import { serveRpc } from "./rpc.ts";
import { isSignedIn, withoutKey } from "./web/cookie.ts";

export interface HttpOptions {
  host: Host;
  home: string;
  routes: Route[];
  /** Names, beside loopback's, under which the daemon may be reached. */
  allowedHosts: string[];
  admits(token: unknown): boolean;
  log: Log;
}

const MOST_BODY_MEGABYTES = 4;
const DISCARD_MS = 2000;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

const urlOf = (text: string | undefined) => (text && URL.canParse(text) ? new URL(text) : undefined);

/** The Host check defeats DNS rebinding, and the Origin check keeps other sites' pages out, those on other local ports too. */
function refusalOf(
  headers: IncomingHttpHeaders,
  open: boolean,
  { home, allowedHosts, admits }: HttpOptions,
): [401 | 403, string] | undefined {
  const target = urlOf(`http://${headers.host ?? ""}`);
  if (!target || ![...LOOPBACK, ...allowedHosts].includes(target.hostname)) {
    return [403, "This host name is not allowed. Start the daemon with --allow-host NAME."];
  }
  if (headers.origin !== undefined && urlOf(headers.origin)?.host !== target.host)
    return [403, "Requests from other origins are refused."];
  if (!open && !admits(/^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1]) && !isSignedIn(home, headers)) {
    return [401, "Send the header `Authorization: Bearer TOKEN`. `snaffle token` prints the token."];
  }
}

function createApp(options: HttpOptions) {
  const { host, routes, log } = options;
  const app = new Hono<{ Bindings: HttpBindings }>();
  const open = new Set([
    "GET /health",
    ...routes.flatMap((route) => (route.open ? `${route.method} ${route.path}` : [])),
  ]);
  app.use(async (context, next) => {
    const { method, path } = context.req;
    const entry = {
      level: path === "/health" ? "debug" : "info",
      layer: "http",
      text: `${method} ${oneLine(path.replace(/^(\/signin\/).*/, "$1…"), 100)}`,
    } as const;
    const startedAt = Date.now();
    log({ ...entry, direction: "in" });
    const first = matchedRoutes(context).find((route) => route.method !== "ALL");
    const refusal = refusalOf(context.env.incoming.headers, open.has(`${first?.method} ${first?.path}`), options);
    if (refusal)
      context.res = context.json(
        { error: refusal[1] },
        refusal[0],
        refusal[0] === 401 ? { "www-authenticate": "Bearer" } : {},
      );
    else await next();
    log({ ...entry, direction: "out", text: `${entry.text}: ${context.res.status}`, ms: Date.now() - startedAt });
  });
  app.use(
    bodyLimit({
      maxSize: MOST_BODY_MEGABYTES * 2 ** 20,
      async onError(context) {
        // Hanging up on a client that is still sending would cost it the refusal.
        const { incoming } = context.env as HttpBindings;
        await finished(incoming.resume(), { signal: AbortSignal.timeout(DISCARD_MS) }).catch(() => {});
        return context.json({ error: `The body is over ${MOST_BODY_MEGABYTES} MB.` }, 413);
      },
    }),
  );
  app.get("/health", (context) => context.json({ ok: true, version }));
  for (const { method, path, handle } of routes) {
    app.on(method, path, async (context) => {
      const connection = host.connect();
      try {
        return await handle(context.req.raw, { params: context.req.param(), connection });
      } finally {
        connection.close();
      }
    });
  }
  app.notFound((context) =>
    context.json({ error: `There is no route ${context.req.method} ${context.req.path}.` }, 404),
  );
  app.onError((error, context) => {
    const isWrong = error instanceof ProtocolError && error.code === ERROR_CODES.invalidParams;
    if (error instanceof UserError) return context.json({ error: error.message }, isWrong ? 400 : 503);
    log({ level: "error", layer: "http", text: error.stack ?? messageOf(error) });
    return context.json({ error: "snaffle failed. The daemon's log has the details." }, 500);
  });
  return app;
}

export function httpServer(options: HttpOptions): Server {
  const webSockets = once(
    async () => new (await import("ws")).WebSocketServer({ noServer: true, maxPayload: MOST_MESSAGE_BYTES }),
  );
  const answer = getRequestListener(createApp(options).fetch);
  const server = createServer((request, response) =>
    answer(Object.assign(request, { url: withoutKey(request.url) }), response),
  );
  return server.on("upgrade", async (request, raw, head) => {
    raw.on("error", () => raw.destroy());
    const [status, error] =
      refusalOf(request.headers, false, options) ??
      (withoutKey(request.url) === "/rpc" ? [] : [404, "The WebSocket is at /rpc."]);
    options.log({ level: "info", layer: "http", direction: "out", text: `upgrade: ${status ?? 101}` });
    if (status) {
      const header = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\ncontent-type: application/json\r\nconnection: close`;
      return void raw.end(`${header}\r\n\r\n${JSON.stringify({ error })}`, () => raw.destroy());
    }
    (await webSockets()).handleUpgrade(request, raw, head, (socket) => {
      socket.on("error", () => {});
      void serveRpc(options.host, webSocketChannel(socket, raw), options.log);
    });
  });
}
