import { once } from "node:events";
import { createServer } from "node:net";
import { call } from "../support/project.ts";

export const start = (command, more = {}) => call("process", { action: "start", command, ...more });
export const act = (action, more = {}) => call("process", { action, ...more });

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A command that serves "hello", and logs each request. */
export const serverOn = (port) =>
  `node -e 'require("http").createServer((q, r) => { console.log("GET", q.url); r.end("hello") }).listen(${port})'`;
