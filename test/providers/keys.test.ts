// Which model is used, where its requests go, and with whose key.
import { expect, test } from "vitest";
import { lookUp } from "../../src/providers/catalogue/index.ts";
import { endpointOf, urlOf } from "../../src/providers/endpoint.ts";
import { PRESETS } from "../../src/providers/presets.ts";
import { openInProcess } from "../support/host.ts";
import { createProject, KEY, MODELS } from "../support/project.ts";

async function setUp(config = (_url) => "") {
  const project = createProject({ git: false });
  const model = await project.serve([]);
  project.put("~/.snaffle/config.toml", config(model.url));
  const run = (args, env) => project.snaffle(["-p", "Go.", ...args], { env });
  return { project, model, run, last: () => model.requests.at(-1) };
}

test("every default and alias is in the catalogue, with a price", async () => {
  for (const [name, { defaultModel, aliases = {}, planFor = name, local }] of Object.entries(PRESETS)) {
    for (const id of local ? [] : [defaultModel, ...Object.values(aliases)])
      expect((await lookUp(planFor, id))?.price.output, `${name}/${id}`).toBeGreaterThan(0);
  }
});

test.for([
  [[], { DEEPSEEK_API_KEY: KEY }, "chat", PRESETS.deepseek.defaultModel],
  [[], { GOOGLE_API_KEY: KEY }, "gemini", undefined],
  [[], {}, "chat", "scripted"],
  [["--model", "opus"], {}, "anthropic", PRESETS.anthropic.aliases.opus],
  [["--model", "gpt-of-tomorrow"], {}, "responses", "gpt-of-tomorrow"],
  [["--model", "qwen3:8b"], {}, "chat", "qwen3:8b"],
  [["--model", "vllm"], {}, "chat", "scripted"],
  [["--model", "minimax/MiniMax-M4"], {}, "anthropic", "MiniMax-M4"],
  [["--model", "acme/team/model"], { SNAFFLE_WIRE: "responses" }, "responses", "team/model"],
])("%j with %j speaks %s to %s", async ([args, env, wire, id]) => {
  const { model, run, last } = await setUp();
  expect((await run(args, { SNAFFLE_BASE_URL: model.url, ...env })).stdout).toBe("Done.\n");
  expect([last().wire, last().body.model]).toEqual([wire, id]);
});

test.for([
  [["--model", "opus"], {}, /no key for Anthropic\. Set ANTHROPIC_API_KEY/],
  [["--model", "antropic/claude-opus-5-6"], {}, /Did you mean anthropic\?/],
  [["--model", "opus"], { ANTHROPIC_BASE_URL: "gateway" }, /ANTHROPIC_BASE_URL must be a URL/],
])("%j with %j is one line, and exit code 2", async ([args, env, words]) => {
  const run = await (await setUp()).run(args, env);
  expect([run.code, run.stderr.trimEnd().split("\n")]).toEqual([2, [expect.stringMatching(words)]]);
});

test.for([
  ["https://gateway.test/v1/", "https://gateway.test/v1/models?alt=sse"],
  ["https://gateway.test", "https://gateway.test/models?alt=sse"],
  ["https://gateway.test//v1", "https://gateway.test//v1/models?alt=sse"],
  ["https://me:pw@gateway.test/v1?version=2#top", "https://me:pw@gateway.test/v1/models?alt=sse&version=2"],
])("a path below %s stays at that host", ([base, expected]) => {
  expect(urlOf({ base: new URL(base) }, "/models?alt=sse").href).toBe(expected);
});

test("a gateway named by the vendors' own variables gets the gateway's key", async () => {
  const { model, run, last } = await setUp();
  await run([], { ANTHROPIC_BASE_URL: model.url.replace("/v1", "/"), ANTHROPIC_AUTH_TOKEN: "gateway-token" });
  expect([last().path, last().headers.authorization, last().headers["x-api-key"]]).toEqual([
    "/v1/messages",
    "Bearer gateway-token",
    undefined,
  ]);
  await run([], { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "gateway-key" });
  expect([last().path, last().headers.authorization]).toEqual(["/v1/responses", "Bearer gateway-key"]);
});

test.for([
  [{ ANTHROPIC_AUTH_TOKEN: "gateway-token" }, {}],
  [
    { ANTHROPIC_BASE_URL: "https://gateway.test", ANTHROPIC_API_KEY: "gateway-key" },
    { anthropic: { base_url: PRESETS.anthropic.baseUrl } },
  ],
])("a gateway's key is no key for the vendor: %j", ([env, providers]) => {
  const account = {
    api: { env, settings: { providers } },
    name: "anthropic",
    preset: PRESETS.anthropic,
    ownsTopLevel: () => true,
  };
  expect(() => endpointOf(account)).toThrow(/no key for Anthropic/);
});

test("the key that the user saved pays, whatever the environment holds", async () => {
  const { model, run, last } = await setUp(
    (url) => `[providers.chatgpt]\nbase_url = "${url}"\napi_key = "the-login"\n[providers.openai]\nbase_url = "${url}"`,
  );
  const env = { OPENAI_API_KEY: "paid-key", ANTHROPIC_API_KEY: "paid-key", ANTHROPIC_BASE_URL: model.url };
  for (const args of [[], ["--model", "gpt-6-luna"]]) {
    expect((await run(args, env)).code).toBe(0);
    expect(last().headers.authorization).toBe("Bearer the-login");
  }
});

test("a provider from the settings has its own wire, headers and facts", async () => {
  const { run, last } = await setUp(
    (url) => `[providers.acme]\nwire = "anthropic"\nbase_url = "${url}/?tenant=7"\napi_key = { secretRef = "env:ACME" }
headers = { X-Team = "blue" }\nmodels.big = { window = 8192, max_output = 777 }`,
  );
  expect((await run(["--model", "big"], { ACME: "acme-secret" })).code).toBe(0);
  expect(last()).toMatchObject({
    path: "/v1/messages",
    headers: { "x-team": "blue", "x-api-key": "acme-secret" },
    body: { max_tokens: 777 },
  });
});

test("the top-level key and address stay with the first provider, through a switch and a resume", async () => {
  const project = createProject({ git: false });
  const [first, second] = [await project.serve([]), await project.serve([])];
  project.put("~/.snaffle/config.toml", `[providers.openai]\nbase_url = "${second.url}"`);
  const session = await openInProcess(project, first, []);
  await session.run("One.");
  await session.call("session.configure", { model: MODELS.responses });
  await session.run("Two.");
  await session.close();
  await project.snaffle(["-p", "Three.", "--continue"], { env: { ...first.env, SNAFFLE_MODEL: undefined } });

  expect([first.requests.length, second.requests.length]).toEqual([1, 2]);
  expect(first.requests[0].headers["x-api-key"]).toBe(KEY);
  expect(JSON.stringify(second.requests.map(({ headers }) => headers))).not.toContain(KEY);
});
