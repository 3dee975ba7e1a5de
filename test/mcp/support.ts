import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createProject } from "../support/project.ts";
import { answerer } from "./server.mjs";

export { tool } from "./server.mjs";

export const SERVER = join(import.meta.dirname, "server.mjs");
export const ALLOW = { args: ["--allowedTools", "mcp__*"] };

export function mcpProject() {
  const project = createProject({ git: false });
  return {
    ...project,
    /** A declaration of the test server. */
    local: (options = {}, more = {}) => ({
      command: process.execPath,
      args: [SERVER, JSON.stringify({ log: project.path("~/log"), ...options })],
      ...more,
    }),
    declare: (mcpServers, file = "~/.snaffle/mcp.json") => project.put(file, JSON.stringify({ mcpServers })),
    /** What the test servers were sent. `start` stands for a process that began. */
    heard: (method) =>
      (project.has("~/log") ? project.text("~/log").split("\n").slice(0, -1) : [])
        .map((line) => JSON.parse(line))
        .filter((entry) => entry.method === method),
    list: async (options?) => JSON.parse((await project.snaffle(["mcp", "list", "--json"], options)).stdout),
  };
}

export async function listen(server) {
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** The test server over HTTP. `before` may answer a request itself. */
export async function remote({ before = () => false, create = createServer } = {}) {
  const answer = answerer({});
  const state = { session: 1, methods: [], url: "", port: 0 };
  const server = create(async (request, response) => {
    const body = await text(request);
    const json = (status, value, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    if (await before(request, json, body)) return;
    if (request.method !== "POST") return json(405, {});
    const message = JSON.parse(body);
    if (message.method !== "initialize" && request.headers["mcp-session-id"] !== String(state.session))
      return json(404, {});
    state.methods.push(message.method);
    const reply = answer(message);
    json(reply ? 200 : 202, reply, { "mcp-session-id": state.session });
  });
  state.port = await listen(server);
  return Object.assign(state, { url: `http://127.0.0.1:${state.port}/mcp` });
}
