import { expect, test } from "vitest";
import { createProject, KEY, MODELS, read, until } from "../support/project.ts";
import { closedUrl } from "./servers.ts";

const soon = (status, more = {}) => ({ status, headers: { "retry-after-ms": "10" }, ...more });

async function withFallback(steps, config = "") {
  const project = createProject({ git: false });
  const spare = await project.serve(steps);
  project.put("a.txt", "apples\n");
  project.put(
    "~/.snaffle/config.toml",
    `fallback = ["kimi/kimi-k3", "${MODELS.responses}"]\n${config}\n[providers.openai]\nbase_url = "${spare.url}"\napi_key = "the-spare-key"\n`,
  );
  return { project, spare };
}

test("retries wait as long as they are told to, and end with the service's words", async () => {
  const project = createProject({ git: false });
  project.put("~/.snaffle/config.toml", "retries = 2");
  const run = await project.play([
    { status: 429, headers: { "retry-after": "1" } },
    soon(529),
    soon(503, { message: "Still down" }),
  ]);
  expect([run.code, run.requests.length]).toEqual([1, 3]);
  expect(run.requests[1].at - run.requests[0].at).toBeGreaterThan(990);
  expect(run.stderr).toMatch(/Retry 1 of 2 in 1[^]*Retry 2 of 2[^]*Still down/);
});

test("the count of retries starts again at each step", async () => {
  const project = createProject({ git: false });
  project.put("~/.snaffle/config.toml", "retries = 1");
  expect((await project.play([soon(429), read("."), soon(500), read("."), soon(429)])).code).toBe(0);
});

test("Ctrl+C ends a wait", async () => {
  const run = await createProject({ git: false }).begin([{ status: 429, headers: { "retry-after": "240" } }]);
  await until(() => run.stderr.includes("Retry 1"));
  run.child.kill("SIGINT");
  expect((await run.ended).code).toBe(130);
});

test("a wait of hours is not sat out", async () => {
  const run = await createProject({ git: false }).play([{ status: 429, headers: { "retry-after": "7200" } }]);
  expect(run.code).toBe(1);
  expect(run.stderr).toContain("asks for a wait of 2h");
});

test("a rate limit moves on past a model without a key, with each provider's own key, and says who answered", async () => {
  const { project, spare } = await withFallback([read("a.txt"), "From the spare."]);
  const run = await project.play([{ thinking: "Mine.", calls: [read(".")] }, { status: 429 }]);

  expect([run.code, run.stdout, run.requests.length]).toEqual([0, "From the spare.\n", 2]);
  expect(run.stderr).toMatch(/kimi\/kimi-k3 cannot be used.*MOONSHOT_API_KEY/);
  expect(run.stderr.split(`${MODELS.responses} answered in place of ${MODELS.anthropic}`)).toHaveLength(2);
  expect(spare.requests.map(({ wire, refused, headers }) => [wire, refused, headers.authorization])).toEqual(
    Array.from({ length: 2 }, () => ["responses", undefined, "Bearer the-spare-key"]),
  );
  expect(JSON.stringify(spare.requests[0].headers)).not.toContain(KEY);

  const next = await project.snaffle(["-p", "Again.", "--continue"], {
    env: { ...run.model.env, SNAFFLE_MODEL: undefined },
  });
  expect([next.stdout, run.requests.length]).toEqual(["Done.\n", 3]);
});

test("one outage is retried where the cache is, and a second moves on", async () => {
  const { project, spare } = await withFallback(["From the spare."]);
  const run = await project.play([{ status: 529 }, read("a.txt"), { status: 529 }, { status: 529 }]);
  expect([run.stdout, run.requests.length, spare.requests.length]).toEqual(["From the spare.\n", 4, 1]);
});

test("a server that is not running moves on", async () => {
  const { project } = await withFallback(["From the spare."]);
  const run = await project.snaffle(["-p", "Go.", "--model", MODELS.chat], {
    env: { SNAFFLE_BASE_URL: await closedUrl() },
  });
  expect(run.stdout).toBe("From the spare.\n");
});

test("a bad key does not move on", async () => {
  const { project, spare } = await withFallback([]);
  expect([(await project.play([{ status: 401 }])).code, spare.requests.length]).toEqual([1, 0]);
});

test("when the fallback fails for good, the first model is waited for", async () => {
  const { project, spare } = await withFallback([{ status: 401 }]);
  const run = await project.play([{ status: 429, headers: { "retry-after": "1" } }, "From the first."]);
  expect([run.stdout, spare.requests.length]).toEqual(["From the first.\n", 1]);
  expect(run.stderr).not.toContain("in place of");
});
