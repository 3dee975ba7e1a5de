import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { createServer, request as send } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { expect, test } from "vitest";
import { openSession } from "../skills/session.ts";
import { call, until } from "../support/project.ts";
import { ALLOW, listen, mcpProject, remote, tool } from "./support.ts";

const echo = call("mcp__far__echo");

test("a server that has restarted is initialised again, and the call runs once", async () => {
  const project = mcpProject();
  const far = await remote();
  project.declare({ far: { type: "http", url: far.url } });
  const run = await project.play([echo, () => (far.session++, echo)], ALLOW);
  expect(run.result(1).text).toBe("echo got {}");
  expect(far.methods.filter((method) => /^init|call/.test(method))).toEqual([
    "initialize",
    "tools/call",
    "initialize",
    "tools/call",
  ]);
});

test.each([400, 404])(
  "a stateless server that answers initialize with %i is used, with all its pages",
  async (status) => {
    const project = mcpProject();
    const inputSchema = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
    function before({ headers }, json, body) {
      const { id, method, params } = JSON.parse(body || "{}");
      const results = {
        "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
        "tools/list":
          params?.cursor === "" ? { tools: [tool("echo", { inputSchema })] } : { tools: [], nextCursor: "" },
        "tools/call": { content: [{ type: "text", text: `${headers["mcp-name"]} in ${headers["mcp-param-region"]}` }] },
      };
      const result = { resultType: "complete", ttlMs: 0, cacheScope: "private", ...results[method] };
      if (results[method] && headers["mcp-method"] === method) return json(200, { jsonrpc: "2.0", id, result });
      return json(status, { jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } });
    }
    project.declare({ far: { type: "http", url: (await remote({ before })).url } });
    const run = await project.play([call("mcp__far__echo", { region: "north" })], ALLOW);
    expect(run.result(0).text).toBe("echo in north");
  },
);

test("a cached catalogue does not make a failing server look connected", async () => {
  const project = mcpProject();
  let down = false;
  project.declare({ far: { url: (await remote({ before: (_, json) => down && json(503, "resting") })).url } });
  expect((await project.list())[0].state).toBe("connected");
  down = true;
  expect((await project.list())[0]).toMatchObject({ state: "failed", detail: expect.stringContaining("resting") });
});

test("a server that wants a sign-in only for its list of tools says so", async () => {
  const project = mcpProject();
  const far = await remote({ before: (_, json, body) => body.includes("tools/list") && json(401, {}) });
  project.declare({ far: { url: far.url } });
  expect((await project.list())[0].detail).toContain("snaffle mcp login far");
});

test("a stream that breaks fails its call at once", async () => {
  const project = mcpProject();
  function before(request, _, body) {
    if (!body.includes("tools/call")) return false;
    request.socket.end("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n");
    return true;
  }
  project.declare({ far: { url: (await remote({ before })).url } });
  expect((await project.play([echo], ALLOW)).result(0).text).toMatch(/before it answered/);
});

test("headers do not follow a redirect to another host", async () => {
  const project = mcpProject();
  const other = await remote();
  const far = await remote({ before: (_, json) => json(307, {}, { location: other.url }) });
  project.declare({ far: { url: far.url, headers: { "X-Api-Key": "key-3c1f9e8b7a60" } } });
  expect([(await project.list())[0].state, other.methods]).toEqual(["failed", []]);
});

test("requests go through the proxy, with their headers", async () => {
  const project = mcpProject();
  const far = await remote({
    before: ({ headers }, json) => headers.authorization !== "Bearer tok-1a2b3c4d" && json(401, {}),
  });
  const proxy = createServer((incoming, response) => {
    const { method, headers } = incoming;
    incoming.pipe(
      send(far.url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ),
    );
  });
  project.declare({ far: { url: "http://tools.test/mcp", headers: { Authorization: "Bearer ${FAR}" } } });
  const env = { HTTP_PROXY: `http://127.0.0.1:${await listen(proxy)}`, FAR: "tok-1a2b3c4d" };
  expect((await project.list({ env }))[0].state).toBe("connected");
});

/** A server that is its own OAuth service. Each refresh token works once. */
async function guarded(scheme = "http", create = createServer) {
  const state = { issued: 0, valid: "", refreshes: 0, failing: false, challenge: "" };
  async function before({ url, headers }, json, body) {
    const site = `${scheme}://${headers.host}`;
    const { pathname } = new URL(url, site);
    const form = new URLSearchParams(body);
    if (pathname === "/about") return json(200, { resource: `${site}/mcp`, authorization_servers: [site] });
    if (pathname === "/.well-known/oauth-authorization-server") {
      const endpoints = ["authorization", "token", "registration"].map((name) => [
        `${name}_endpoint`,
        `${site}/${name}`,
      ]);
      return json(200, { issuer: site, response_types_supported: ["code"], ...Object.fromEntries(endpoints) });
    }
    if (pathname === "/registration") return json(201, { ...JSON.parse(body), client_id: "client" });
    if (pathname === "/token") {
      const renews = form.has("refresh_token");
      state.refreshes += Number(renews);
      const good = renews
        ? form.get("refresh_token") === `refresh-token-${state.issued}`
        : hash("sha256", form.get("code_verifier"), "base64url") === state.challenge;
      if (!good || state.failing) return json(400, { error: "invalid_grant" });
      state.valid = `access-token-${++state.issued}`;
      return json(200, {
        access_token: state.valid,
        refresh_token: `refresh-token-${state.issued}`,
        token_type: "Bearer",
      });
    }
    const wanted = { "www-authenticate": `Bearer resource_metadata="${site}/about"` };
    return headers.authorization !== `Bearer ${state.valid}` && json(401, {}, wanted);
  }
  const { port } = await remote({ before, create });
  return Object.assign(state, { url: `${scheme}://127.0.0.1:${port}/mcp` });
}

/** Plays the user's browser. */
async function logIn(project, far) {
  const run = project.start(["mcp", "login", "far"]);
  await until(() => run.stdout.includes("\n") || run.code !== undefined);
  const query = new URL(/Sign in at (\S+)/.exec(run.stdout + run.stderr)[1]).searchParams;
  far.challenge = query.get("code_challenge");
  const back = `${query.get("redirect_uri").replace("localhost", "127.0.0.1")}?code=c&state=`;
  expect((await fetch(`${back}other`)).status).toBe(404);
  await fetch(back + query.get("state"));
  expect((await run.ended).stdout).toContain("Signed in to far.");
}

test("three processes share a single-use refresh token, and a failed renewal erases nothing", async () => {
  const project = mcpProject();
  const far = await guarded();
  project.declare({ far: { url: far.url } });
  expect((await project.list())[0].detail).toContain("snaffle mcp login far");
  await logIn(project, far);

  far.valid = "expired";
  const runs = await Promise.all([1, 2, 3].map(() => project.play([echo], ALLOW)));
  expect([runs.map((run) => run.result(0).text), far.refreshes]).toEqual([Array(3).fill("echo got {}"), 1]);

  Object.assign(far, { valid: "expired", failing: true });
  expect((await project.list())[0].detail).toMatch(/Renewing.*failed.*mcp login far/);
  far.failing = false;
  expect((await project.list())[0].state).toBe("connected");
  await project.snaffle(["mcp", "logout", "far"]);
  expect(project.text("~/.snaffle/secrets.json")).not.toContain("-token-");
});

test("a sign-in whose port is taken says so", async () => {
  const project = mcpProject();
  const { url } = await guarded();
  const callbackPort = Number(new URL(url).port);
  project.declare({ far: { url, oauth: { callbackPort } } });
  const { code, stderr } = await project.snaffle(["mcp", "login", "far"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`port ${callbackPort}, which another program has`)]);
});

test("a private authority in the settings serves the sign-in and the calls, and the error says so until then", async () => {
  const project = mcpProject();
  const args =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem";
  execFileSync("openssl", args.split(" "), { cwd: project.userHome, stdio: "pipe" });
  const keys = { key: project.text("~/key.pem"), cert: project.text("~/ca.pem") };
  const far = await guarded("https", (handler) => createTlsServer(keys, handler));
  project.declare({ far: { url: far.url } });
  expect((await project.list())[0].detail).toMatch(/self.signed certificate.*ca_file/);
  project.put("~/.snaffle/config.toml", 'ca_file = "~/ca.pem"');
  await logIn(project, far);
  expect((await project.play([echo], ALLOW)).result(0).text).toBe("echo got {}");
});

test("/mcp login takes a pasted address, and the session can then call the server", async () => {
  const project = mcpProject();
  const far = await guarded();
  project.declare({ far: { url: far.url } });
  project.put("~/.snaffle/config.toml", '[permissions]\nallow = ["mcp__far"]');
  const session = await openSession(project, [echo]);
  const signingIn = session.command("mcp", "login far");
  await until(() => session.eventsOf("question.asked")[0]);
  const query = new URL(/Sign in at (\S+)/.exec(session.eventsOf("note.shown").at(-1).text)[1]).searchParams;
  far.challenge = query.get("code_challenge");
  await session.call("session.answer", {
    questionId: session.eventsOf("question.asked")[0].id,
    answer: { text: `${query.get("redirect_uri")}?code=c&state=${query.get("state")}` },
  });
  expect(JSON.stringify(await signingIn)).toContain("far: connected");
  expect((await session.say("Call it.")).text).toContain("echo got {}");
});
