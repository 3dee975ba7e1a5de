import { execFileSync } from "node:child_process";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { fetchVia } from "../../src/base/fetch.ts";
import { proxyFor } from "../../src/base/http.ts";
import { createProject, MODELS } from "../support/project.ts";
import { CHAT_DONE, chatReply, listening, rawServer, readArgs, runRaw, sse } from "./servers.ts";

const readStep = (id) =>
  chatReply([{ tool_calls: [{ index: 0, id, function: { name: "read", arguments: readArgs("a.txt") } }] }]);

/** A server whose certificate, for 127.0.0.1 and models.test, is its own authority in ~/ca.pem. */
async function privateServer(project, routes = {}) {
  const names = "subjectAltName=DNS:models.test,IP:127.0.0.1";
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -addext ${names} -keyout key.pem -out ca.pem`;
  execFileSync("openssl", args.split(" "), { cwd: project.userHome, stdio: "pipe" });
  const keys = { key: project.text("~/key.pem"), cert: project.text("~/ca.pem") };
  return rawServer([CHAT_DONE], { routes, create: (handler) => createTlsServer(keys, handler) });
}

/** A proxy that takes every host to be the given port on this machine. */
async function proxyTo(port) {
  const seen = [];
  const server = createServer((incoming, response) => {
    seen.push(incoming.url);
    const { method, headers } = incoming;
    incoming.pipe(
      request({ host: "127.0.0.1", port, method, headers, path: new URL(incoming.url).pathname }, (answer) =>
        answer.pipe(response),
      ),
    );
  }).on("connect", (incoming, socket) => {
    seen.push(`${incoming.url} ${atob(incoming.headers["proxy-authorization"].slice(6))}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(port, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  return { host: `127.0.0.1:${await listening(server)}`, seen };
}

const ask = (project, url, env = {}) =>
  project.snaffle(["-p", "Go.", "--model", MODELS.chat], { env: { SNAFFLE_BASE_URL: url, ...env } });

test("a sign-in is renewed through a private authority too", async () => {
  const project = createProject({ git: false });
  const server = await privateServer(project, { "/token": { access_token: "fresh-5e1f", expires_in: 3600 } });
  const url = `https://127.0.0.1:${server.port}`;
  const renewal = { url: `${url}/token`, form: {}, refreshToken: "refresh-5e1f", expiresAt: 0 };
  project.put("~/.snaffle/secrets.json", JSON.stringify({ version: 1, entries: { me: { value: "old", renewal } } }));
  const key = 'api_key = { secretRef = "secret:me" }\n';
  project.put("~/.snaffle/config.toml", key);
  expect((await ask(project, `${url}/v1`)).stderr).toMatch(/renewing it failed.*self.signed/);
  project.put("~/.snaffle/config.toml", `${key}ca_file = "~/ca.pem"`);
  await ask(project, `${url}/v1`);
  expect(server.requests[0].headers.authorization).toBe("Bearer fresh-5e1f");
});

test("a private authority is trusted once the settings name it, and the error says so until then", async () => {
  const project = createProject({ git: false });
  const url = `https://127.0.0.1:${(await privateServer(project)).port}/v1`;
  expect((await ask(project, url)).stderr).toMatch(
    /certificate of 127\.0\.0\.1:\d+ is not accepted: self.signed.*ca_file/,
  );
  project.put("~/.snaffle/config.toml", 'ca_file = "~/missing.pem"');
  expect((await ask(project, url)).stderr).toMatch(/missing\.pem.*ca_file/);
  project.put("~/.snaffle/config.toml", 'ca_file = "~/ca.pem"');
  expect((await ask(project, url)).stdout).toBe("Done.\n");
});

test("https goes through the proxy in the settings, with its login and the private authority", async () => {
  const project = createProject({ git: false });
  const proxy = await proxyTo((await privateServer(project)).port);
  project.put("~/.snaffle/config.toml", `ca_file = "~/ca.pem"\nproxy = "http://me:p%40ssword@${proxy.host}"`);
  expect((await ask(project, "https://models.test/v1")).stdout).toBe("Done.\n");
  expect(proxy.seen).toEqual(["models.test:443 me:p@ssword"]);
});

test("a request that a silent proxy holds up can be stopped", async () => {
  const stop = new AbortController();
  const held = [];
  onTestFinished(() => held[0].destroy());
  const proxy = createServer().on("connect", (_, socket) => (held.push(socket), stop.abort()));
  const network = { env: {}, proxy: `http://127.0.0.1:${await listening(proxy)}` };
  await expect(fetchVia(network)("https://models.test/", { signal: stop.signal })).rejects.toThrow(/aborted/);
});

test("http goes through the proxy in the environment, step after step", async () => {
  const project = createProject({ git: false });
  const server = await rawServer([readStep("one"), readStep("two"), CHAT_DONE]);
  const proxy = await proxyTo(server.port);
  const run = await ask(project, "http://models.test/v1", { http_proxy: proxy.host });
  expect([run.stdout, run.stderr.includes("Retry")]).toEqual(["Done.\n", false]);
  expect(proxy.seen).toEqual(Array(3).fill("http://models.test/v1/chat/completions"));
});

test.for([
  ["https://api.corp.test", "corp.test", false],
  ["https://corp.test", "other.test, .corp.test", false],
  ["https://api.corp.test", "*.CORP.test:443", false],
  ["https://api.corp.test", "*", false],
  ["http://localhost:11434", "", false],
  ["https://notcorp.test", "corp.test", true],
  ["https://corp.test", "corp.test:8443", true],
])("%s with NO_PROXY=%s goes through the proxy: %s", ([url, NO_PROXY, proxied]) => {
  expect(Boolean(proxyFor(new URL(url), { env: { NO_PROXY }, proxy: "http://proxy.test" }))).toBe(proxied);
});

test("one connection serves every step, and a stale one is replaced without a word", async () => {
  const hangUp = (response) => response.socket.resetAndDestroy();
  const run = await runRaw(MODELS.chat, [readStep("one"), readStep("two"), hangUp, CHAT_DONE], {
    config: "retries = 0",
  });
  expect(run.record().result).toBe("Done.");
  expect(run.requests.map(({ socket }) => socket === run.requests[0].socket)).toEqual([true, true, true, false]);
});

test("a response that stays open after its last event holds up neither the next step nor the exit", async () => {
  const leaveOpen = (events) => (response) => response.write(sse(events));
  expect((await runRaw(MODELS.chat, [leaveOpen(readStep("one")), leaveOpen(CHAT_DONE)])).code).toBe(0);
});
