import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readBody } from "node:stream/consumers";
import { parse } from "smol-toml";
import { expect, onTestFinished, test } from "vitest";
import { PRESETS } from "../../src/providers/presets.ts";
import { createProject, KEY, until } from "../support/project.ts";
import { attend } from "./support.ts";

const USER = "~/.snaffle/config.toml";
const STORE = "~/.snaffle/secrets.json";
const NEW_KEY = "sk-new-77c1e0b95a";
const pick = (choice) => ({ choice });
const type = (text) => ({ text });

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Every preset that the wizard probes points at a server that hangs up, unless `urls` says otherwise. */
function pointAt(project, urls, top = "") {
  const tables = Object.entries(urls).map(([name, url]) => `[providers.${name}]\nbase_url = "${url}"\n`);
  project.put(USER, `${top}\n${tables.join("")}`);
}

async function scene(steps = [], models = ["small", "large"]) {
  const project = createProject();
  const model = await project.serve(steps, { models });
  const dead = await listen((request) => request.socket.destroy());
  const locals = Object.fromEntries(
    Object.keys(PRESETS)
      .filter((name) => PRESETS[name].local)
      .map((name) => [name, dead]),
  );
  return {
    ...project,
    model,
    point: (urls, top?) => pointAt(project, { ...locals, ...urls }, top),
    saved: () => parse(project.text(USER)),
    stored: () => JSON.parse(project.text(STORE)).entries,
  };
}

test("a pasted key is tried, stored and referred to, and is never logged", async () => {
  const project = await scene();
  project.point({ deepseek: project.model.url }, "# Mine");
  const user = await attend(project);
  const said = await user.command("/setup", pick("deepseek"), pick("paste"), type(` "${NEW_KEY}"\n`), pick("large"));

  expect(said).toContain("Ready: deepseek/large");
  expect(user.asked[2].secret).toBe(true);
  expect(user.asked[3].choices.map(({ id }) => id).sort()).toEqual(["large", "small"]);
  expect(project.saved()).toMatchObject({
    model: "deepseek/large",
    providers: { deepseek: { api_key: { secretRef: "secret:deepseek" } } },
  });
  expect((await user.run("Hello")).outcome).toBe("done");
  expect((await project.snaffle(["-p", "Hello"])).code).toBe(0);
  expect(project.model.requests.map(({ headers, body }) => [headers.authorization, body.model])).toEqual(
    Array(3).fill([`Bearer ${NEW_KEY}`, "large"]),
  );
  expect(project.logs().map(project.text).join() + project.text(USER)).not.toContain(NEW_KEY);
  expect(project.text(USER)).toContain("# Mine\n");
});

test("keys in the environment and running servers come first, and neither is copied", async () => {
  const project = await scene();
  project.point({ lmstudio: project.model.url });
  const user = await attend(project, { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: project.model.url });
  await user.command("/setup", pick("openai"), pick("keep"), pick("small"));
  await user.command("/provider", pick("lmstudio"), type("ARG"), pick("large"));

  const details = user.asked[0].choices.map(({ id, detail }) => `${id}: ${detail}`);
  expect(details.slice(0, 2)).toEqual(["openai: key found in OPENAI_API_KEY", "lmstudio: running, with 2 models"]);
  expect(details).toEqual(expect.arrayContaining(["ollama: not running", "anthropic: needs an API key"]));
  expect(user.asked.at(-1).choices.map(({ id }) => id)).toEqual(["large", "ARG"]);
  expect([project.saved().model, (await user.status()).model, project.has(STORE)]).toEqual([
    "lmstudio/large",
    "lmstudio/large",
    false,
  ]);
});

test("a key that fails never replaces the one that works", async () => {
  const project = await scene([{ status: 401, message: `Incorrect key ${NEW_KEY}` }]);
  project.point({ deepseek: project.model.url });
  await project.snaffle(["secret", "set", "deepseek"], { input: KEY });
  await project.snaffle(["config", "set", "providers.deepseek.api_key", "secret:deepseek"]);
  const before = [project.text(USER), project.text(STORE)];
  const user = await attend(project);

  expect(await user.command("/setup", pick("deepseek"), pick("paste"), type(NEW_KEY), pick("small"))).toContain(
    "Nothing was changed",
  );
  expect(user.asked.at(-1)).toMatchObject({
    title: "DeepSeek did not work",
    reason: expect.stringContaining("Incorrect key [secret:deepseek]"),
  });
  expect([project.text(USER), project.text(STORE)]).toEqual(before);
});

test("a new endpoint works at once, and the old one keeps its own key", async () => {
  const project = await scene();
  const old = await project.serve([]);
  project.point({}, `model = "openai/a"\nbase_url = "${old.url}"\napi_key = "${KEY}"`);
  const user = await attend(project);
  const endpoint = [
    pick("+"),
    type("gateway"),
    type(project.model.url),
    pick("anthropic"),
    type("openai"),
    type("work"),
  ];
  await user.command("/setup", ...endpoint, pick("paste"), type(NEW_KEY), pick("small"));
  await user.run("Hello");
  await project.snaffle(["-p", "Hello"]);
  await project.snaffle(["-p", "Hello", "--model", "openai/a"]);

  expect(project.model.requests.map(({ wire, headers }) => [wire, headers["x-api-key"]])).toEqual(
    Array(3).fill(["anthropic", NEW_KEY]),
  );
  expect(old.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`]);
});

/** A service that signs users in with PKCE, rotates refresh tokens, and passes model requests on. */
async function signInService(model) {
  const service = { url: "", authorized: [], issued: 0, down: false };
  const tokens = () => ({
    access_token: `access-${++service.issued}-5e1f`,
    refresh_token: `refresh-${service.issued}-5e1f`,
    expires_in: 3600,
    scope: "openid chatgpt.tokens.use.direct",
  });
  service.url = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, service.url);
    const body = await readBody(request);
    const reply = (ok, answer) =>
      response.writeHead(ok ? 200 : 400).end(JSON.stringify(ok ? answer() : { error: "invalid_grant" }));
    const proven = ({ code, code_verifier }) =>
      code === "c0de" && hash("sha256", code_verifier, "base64url") === service.authorized.at(-1).code_challenge;
    if (pathname === "/auth" || pathname === "/api/accounts/authorize") {
      const query = Object.fromEntries(searchParams);
      service.authorized.push(query);
      const location = query.callback_url
        ? `${query.callback_url}?code=c0de`
        : `${query.redirect_uri}?code=c0de&client_id=issued&state=${query.state}`;
      return response.writeHead(302, { location }).end();
    }
    if (pathname === "/api/v1/auth/keys") return reply(proven(JSON.parse(body)), () => ({ key: NEW_KEY }));
    if (pathname === "/api/accounts/oauth/token") {
      const form = Object.fromEntries(new URLSearchParams(body));
      const valid =
        form.grant_type === "refresh_token" ? form.refresh_token === `refresh-${service.issued}-5e1f` : proven(form);
      return reply(valid && form.client_id === "issued" && !service.down, tokens);
    }
    const headers = { authorization: request.headers.authorization, "content-type": "application/json" };
    const answer = await fetch(new URL(pathname, model.url), {
      method: request.method,
      headers,
      body: body || undefined,
    });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(await answer.text());
  });
  return service;
}

const returnAddress = async (user) =>
  (
    await fetch(/http\S+/.exec(user.notes.findLast((note) => note.startsWith("Sign in")))[0], { redirect: "manual" })
  ).headers.get("location");

test("signing in to OpenRouter opens the browser, and its return ends the wait", async () => {
  const project = await scene();
  const service = await signInService(project.model);
  project.point({ openrouter: `${service.url}/v1` });
  project.put("~/browser", `#!/bin/sh\necho "$1" > ${project.path("~/opened")}\n`, 0o755);
  const user = await attend(project, { BROWSER: project.path("~/browser") });
  async function browse() {
    const back = new URL(await returnAddress(user));
    back.hostname = "127.0.0.1";
    await fetch(new URL("/other?code=forged", back));
    await fetch(back);
  }
  expect(await user.command("/setup", pick("openrouter"), pick("browser"), browse, pick("small"))).toContain("Ready");
  expect(project.stored().openrouter.value).toBe(NEW_KEY);
  await until(() => project.has("~/opened") && project.text("~/opened").startsWith(`${service.url}/auth?`));
});

async function signedInToChatGpt() {
  const project = await scene();
  const service = await signInService(project.model);
  project.point({ chatgpt: `${service.url}/v1` });
  const user = await attend(project, { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: project.model.url });
  const paste = async () => type(await returnAddress(user));
  const signIn = () =>
    user.command(
      "/setup",
      pick("chatgpt"),
      pick("browser"),
      type("http://127.0.0.1/auth/callback?code=forged&state=x"),
      paste,
      type("small"),
    );
  expect(await signIn()).toContain("Ready");
  return { project, service, signIn };
}

test("a ChatGPT sign-in can be pasted, and registers one client", async () => {
  const { project, service, signIn } = await signedInToChatGpt();
  await signIn();
  const [first, second] = service.authorized;
  expect([first.client_id, second.client_id]).toEqual(["dynamic_agent_client", "issued"]);
  expect(second.ext_agent_host_id).toBe(first.ext_agent_host_id);
  expect(project.logs().map(project.text).join()).not.toMatch(/c0de|5e1f/);
});

test("of three processes whose sign-in has run out, one renews it, and a paid key is not used instead", async () => {
  const { project, service } = await signedInToChatGpt();
  project.put(STORE, project.text(STORE).replace(/"expiresAt": \d+/, '"expiresAt": 0'));
  const run = () =>
    project.snaffle(["-p", "Hello"], { env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: project.model.url } });
  const before = project.text(STORE);
  service.down = true;
  expect((await run()).stderr).toContain("snaffle setup");
  expect(project.text(STORE)).toBe(before);

  service.down = false;
  expect((await Promise.all([run(), run(), run()])).map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(project.model.requests.slice(1).map(({ headers }) => headers.authorization)).toEqual(
    Array(3).fill("Bearer access-2-5e1f"),
  );
});

test("without a terminal, setup says what to run", async () => {
  const run = await createProject({ git: false }).snaffle(["setup"]);
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("snaffle secret set")]);
});
