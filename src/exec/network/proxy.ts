// The HTTP proxy through which commands reach other machines. It runs in snaffle's own process.
import { once } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { messageOf } from "../../base/errors.ts";
import { askedAs, bareHost, portOf, routeTo } from "./addresses.ts";
import type { Gateway } from "./hosts.ts";
import { splice } from "./sockets.ts";

// An import would load undici too, which adds globals to a program that uses the library.
const { createServer, request } = process.getBuiltinModule("node:http");

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

class Refusal extends Error {}

const endToEnd = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
const failure = (error: unknown) => ({
  status: error instanceof Refusal ? 403 : 502,
  text: `snaffle: ${messageOf(error)}\n`,
});

function loginFor({ username, password }: URL) {
  const login = Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return username ? { "proxy-authorization": `Basic ${login.toString("base64")}` } : {};
}

export function createProxy({ ask, hold, upstreamFor }: Gateway): (socket: Socket) => void {
  async function insist(host: string, port: number, via?: string): Promise<void> {
    const denial = await ask(host, port, via);
    if (denial) throw new Refusal(`The connection to ${denial.target} was refused.`);
  }

  async function connectUpstream(upstream: URL): Promise<Socket> {
    const address = { host: bareHost(upstream), port: portOf(upstream) };
    if (upstream.protocol === "http:") return connect(address);
    if (upstream.protocol !== "https:")
      throw new Error(`Your proxy speaks ${upstream.protocol}, and only HTTP is supported.`);
    return (await import("node:tls")).connect({
      ...address,
      servername: isIP(address.host) ? undefined : address.host,
    });
  }

  /** A connection to the host, or to the user's own proxy. */
  async function reach(url: URL): Promise<{ socket: Socket; upstream?: URL }> {
    const [host, port] = [bareHost(url), portOf(url)];
    if (!/^[\w.:-]{1,253}$/.test(host)) throw new Error("That is not a host's name.");
    await insist(askedAs(host), port);

    const proxy = upstreamFor(url);
    const { alsoAsk, options } = await routeTo(host, Boolean(proxy));
    if (alsoAsk) await insist(alsoAsk, port, host);

    const upstream = proxy ? new URL(proxy) : undefined;
    const socket = upstream ? await connectUpstream(upstream) : connect({ host, port, ...options });
    await once(hold(socket), "connect");
    return { socket, upstream };
  }

  async function tunnel(authority: string): Promise<Socket> {
    const url = new URL(`https://${authority}`);
    const { socket, upstream } = await reach(url);
    if (!upstream) return socket;
    const path = `${url.hostname}:${portOf(url)}`;
    const headers = { host: path, ...loginFor(upstream) };
    const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
    const [{ statusCode }, , early] = (await once(asking, "connect")) as [IncomingMessage, Socket, Buffer];
    if (statusCode !== 200) {
      socket.destroy();
      throw new Error(`Your proxy answered ${statusCode}.`);
    }
    socket.unshift(early);
    return socket;
  }

  function onConnect({ url = "" }: IncomingMessage, client: Socket, early: Buffer): void {
    tunnel(url).then(
      (socket) => {
        client.write("HTTP/1.1 200 Connected\r\n\r\n");
        socket.write(early);
        splice(client, Promise.resolve(socket));
      },
      (error: unknown) => {
        const { status, text } = failure(error);
        client.resume().end(`HTTP/1.1 ${status} Not connected\r\nconnection: close\r\n\r\n${text}`);
      },
    );
  }

  async function forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? "");
    if (url.protocol !== "http:") throw new Error("Use CONNECT for anything but http:// addresses.");
    const { socket, upstream } = await reach(url);
    if (response.destroyed) return void socket.destroy();
    response.on("close", () => socket.destroy());
    const outgoing = request({
      method: incoming.method,
      path: `${upstream ? url.origin : ""}${url.pathname}${url.search}`,
      headers: { ...endToEnd(incoming.headers), host: url.host, ...(upstream && loginFor(upstream)) },
      createConnection: () => socket,
    }).on("error", () => {});
    incoming.pipe(outgoing);
    const [answer] = (await once(outgoing, "response")) as [IncomingMessage];
    const { "transfer-encoding": _framing, ...headers } = endToEnd(answer.headers);
    pipeline(answer, response.writeHead(answer.statusCode!, headers), () => {});
  }

  const server = createServer((incoming, response) => {
    forward(incoming, response).catch((error: unknown) => {
      const { status, text } = failure(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { "content-type": "text/plain" }).end(text);
    });
  }).on("connect", onConnect);
  return (socket) => void server.emit("connection", socket);
}
