// Servers that send exactly the bytes a test gives them, for what the scripted model would never say.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createProject, KEY } from "../support/project.ts";

export async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

export const sse = (events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

/**
 * Each model request takes the next answer: a list of events, `{status, body, headers}`, or a function of the response.
 * The last one repeats. `routes` answers other paths with JSON.
 */
export async function rawServer(answers, { routes = {}, create = createServer } = {}) {
  const requests = [];
  const server = create(async (incoming, response) => {
    const url = new URL(incoming.url, "http://host");
    const sent = await text(incoming);
    const route = routes[url.pathname];
    if (route) return response.end(JSON.stringify(typeof route === "function" ? route(url.searchParams) : route));
    if (!sent || url.pathname.startsWith("/api/")) return response.writeHead(404).end();
    const answer = answers[Math.min(requests.length, answers.length - 1)];
    requests.push({
      url: incoming.url,
      headers: incoming.headers,
      body: JSON.parse(sent),
      socket: incoming.socket,
      at: performance.now(),
    });
    if (typeof answer === "function") return answer(response);
    if (Array.isArray(answer)) return response.writeHead(200, { "content-type": "text/event-stream" }).end(sse(answer));
    response
      .writeHead(answer.status, answer.headers)
      .end(typeof answer.body === "string" ? answer.body : JSON.stringify(answer.body));
  });
  const port = await listening(server);
  return { port, url: `http://127.0.0.1:${port}/v1`, requests };
}

/** The URL of a port that was ours a moment ago, and on which nothing listens now. */
export async function closedUrl() {
  const server = createServer();
  const port = await listening(server);
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}/v1`;
}

/** Runs `snaffle -p` against a raw server. */
export async function runRaw(
  model,
  answers,
  { config = "", args = [], env = {}, prompt = "Go.", routes = {}, files = {} } = {},
) {
  const project = createProject({ git: false });
  const server = await rawServer(answers, { routes });
  for (const [name, content] of Object.entries({
    "~/.snaffle/config.toml": config,
    "a.txt": "apples\n",
    "b.txt": "beans\n",
    ...files,
  }))
    project.put(name, content);
  const run = await project.snaffle(["-p", prompt, "--model", model, "--output-format", "json", ...args], {
    env: { SNAFFLE_BASE_URL: server.url, SNAFFLE_API_KEY: KEY, ...env },
  });
  return { ...run, project, requests: server.requests, bodies: server.requests.map(({ body }) => body) };
}

export const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });

/** A whole Chat reply: these deltas, then its end. */
export const chatReply = (deltas, usage?) => [
  ...deltas.map((each) => delta(each)),
  delta({}, "stop"),
  { choices: [], usage },
  "[DONE]",
];
export const CHAT_DONE = chatReply([{ content: "Done." }]);

export const readArgs = (file) => JSON.stringify({ file_path: file });
