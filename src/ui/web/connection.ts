// The page's one line to the daemon, which it takes up again whenever it is lost.
import { signal } from "@preact/signals";
import { type Line, rpcConnection } from "../../client/rpc.ts";
import { ProtocolError } from "../../protocol/errors.ts";
import type { Connection, Notification } from "../../protocol/methods.ts";
import { arrival } from "./router.ts";

const RETRY_MS = { least: 200, most: 3000 };
const PING = { everyMs: 20_000, patienceMs: 10_000 };

export const link = signal<"connecting" | "up" | "down" | "signed-out">("connecting");
/** Counts the connections so far. What a connection holds, such as a subscription, must be set up again when it changes. */
export const connections = signal(0);

let current: Connection | undefined;
let socket: WebSocket | undefined;
const listeners = new Set<(notification: Notification) => void>();
const topics = new Set<string>();

export const call: Connection["call"] = (method, params) =>
  current?.call(method, params) ?? Promise.reject(new ProtocolError("closed", "The daemon is out of reach."));

export const listen: Connection["listen"] = (listener) => {
  listeners.add(listener);
  return () => void listeners.delete(listener);
};

const subscribe = () => call("news.subscribe", { topics: [...topics] }).catch(() => {});

export function onNews(topic: string, listener: (data: unknown) => void): () => void {
  if (topics.size < topics.add(topic).size) void subscribe();
  return listen(({ news }) => news?.topic === topic && listener(news.data));
}

/** The browser sends the cookie only below this path. */
export const belowKey = (path: string, key = localStorage.getItem("key") ?? "none") =>
  `/key/${key.replace(/[^\w-]/g, "_")}${path}`;

/** Any site can link to this page, so what the address holds is kept only if it signs in. */
async function keepArrival(): Promise<void> {
  if (!arrival.has("key") || !(await fetch(belowKey("/signed-in", arrival.get("key")!))).ok) return;
  for (const name of ["key", "folder"]) if (arrival.get(name)) localStorage.setItem(name, arrival.get(name)!);
}

function openLine(): Promise<Line | undefined> {
  const opening = (socket = new WebSocket(location.origin.replace("http", "ws") + belowKey("/rpc")));
  const waiting: string[] = [];
  let [wake, ended] = [() => {}, false];
  /** A dead socket takes a minute to admit that it is closed, so the line ends without it. */
  const close = () => ((ended = true), opening.close(), wake());
  async function* incoming() {
    while (!ended) {
      if (waiting.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      yield* waiting.splice(0);
    }
  }
  opening.onmessage = ({ data }) => (waiting.push(data), wake());
  return new Promise((resolve) => {
    opening.onopen = () => resolve({ incoming: incoming(), send: (message) => opening.send(message), close });
    opening.onclose = () => (close(), resolve(undefined));
  });
}

/** After a sleep or a change of network, a socket can look open and carry nothing. */
function probe(): void {
  const [asked, unsent] = [current, socket?.bufferedAmount ?? 0];
  // Behind a large picture on a slow line, the ping has not even left.
  const timer = setTimeout(() => (socket?.bufferedAmount ?? 0) < unsent || asked?.close(), PING.patienceMs);
  call("ping", {}).then(
    () => clearTimeout(timer),
    () => {},
  );
}

async function use(line: Line): Promise<void> {
  const connection = rpcConnection(line);
  current = connection;
  connection.listen((notification) => listeners.forEach((listener) => listener(notification)));
  void subscribe();
  connections.value++;
  link.value = "up";
  await connection.closed;
  current = undefined;
  link.value = "down";
}

export async function stayConnected(): Promise<never> {
  await keepArrival().catch(() => {});
  setInterval(probe, PING.everyMs);
  for (const name of ["online", "visibilitychange"]) addEventListener(name, probe);
  for (let wait = RETRY_MS.least; ; wait = Math.min(2 * wait, RETRY_MS.most)) {
    const line = await openLine();
    if (line) await use(line).then(() => (wait = RETRY_MS.least));
    else {
      const answer = await fetch(belowKey("/signed-in")).catch(() => undefined);
      link.value = answer?.status === 401 ? "signed-out" : "down";
    }
    // A link that is opened in another tab signs this one in too.
    await new Promise((resolve) => {
      if (link.value !== "signed-out") setTimeout(resolve, wait);
      else addEventListener("storage", resolve, { once: true });
    });
  }
}
