import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { resultsIn } from "../agents/support.ts";
import { latch } from "../hands/support.ts";
import { call, createProject, until, write } from "../support/project.ts";
import { createWorld, lastWords, OWNER } from "./support.ts";

// The example in GitHub's documentation.
const SECRET = "It's a Secret to Everybody";
const SIGNATURE = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

const rule = (name, keys) =>
  `[webhooks.${name}]\nsecret = { secretRef = "env:HOOK_SECRET" }\nmessage = "Triage it."\n${keys}\n`;
const signed = (body) => `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;

async function setUp(config, env = {}, otherwise?) {
  const world = await createWorld("2027-05-01T08:00Z", { config, otherwise, env: { HOOK_SECRET: SECRET, ...env } });
  world.agent("owl");
  await world.start();
  let serial = 0;
  async function post(name, payload, { id = `id-${++serial}`, event = "issues", signature = undefined } = {}) {
    const body = typeof payload === "string" ? payload : JSON.stringify(payload);
    const headers = {
      "x-github-delivery": id,
      "x-github-event": event,
      "x-hub-signature-256": signature ?? signed(body),
    };
    const response = await fetch(`${world.daemon.url}/hooks/${name}`, { method: "POST", body, headers });
    return { code: response.status, ...(await response.json()) };
  }
  return { world, post };
}

test("only a signed delivery runs, once, and one that was acknowledged outlives a crash", async () => {
  const { world, post } = await setUp(rule("ci", 'agent = "owl"'));
  for (const signature of ["", "sha256=00", signed("other"), SIGNATURE.replace("sha256", "sha1")])
    expect((await post("ci", "Hello, World!", { signature })).code).toBe(401);
  for (const name of ["other", "constructor"]) expect((await post(name, "{}")).code).toBe(404);
  expect((await post("ci", "{}", { id: "" })).code).toBe(400);
  expect(await world.log()).toEqual([]);

  const send = () => post("ci", "Hello, World!", { id: "a", signature: SIGNATURE });
  world.model.steps.push({ text: "Too late.", delayMs: 600_000 });
  const answers = await Promise.all([send(), send(), send()]);
  expect(answers.map(({ status }) => status).sort()).toEqual(["duplicate", "duplicate", "queued"]);
  await until(() => world.model.requests.length === 1);
  expect((await post("ci", "Second")).code).toBe(202);
  await world.daemon.kill();
  await world.start();
  for (const again of [send(), post("ci", "Hello, World!"), post("ci", "Another", { id: "a" })])
    expect(await again).toMatchObject({ code: 200, status: "duplicate" });
  await world.settle();

  expect(await world.states("hook:ci")).toEqual(["done", "done"]);
  expect(world.chat.sent.map(({ to }) => to)).toEqual([OWNER, OWNER]);
  const { text } = world.model.requests.at(-1);
  expect(text).toMatch(/You are owl[^]*Triage it\.[^]*<(untrusted-\w+)>\nEvent: issues\nSecond\n<\/\1>/);
  expect(text).not.toContain("Hello, World!");
});

test("a rule filters deliveries and picks their fields, in JSON or in GitHub's form", async () => {
  const keys = `agent = "owl"\nevents = ["issues"]\nfields = ["issue.title"]
match = { action = ["opened", "reopened"], "issue.labels.name" = ["bug"], "issue.locked" = ["false"] }`;
  const { world, post } = await setUp(rule("ci", keys));
  const issue = { title: "Größe 100%", body: "Not shown", locked: false, labels: [{ name: "ui" }, { name: "bug" }] };
  const ignored = [
    await post("ci", { action: "opened", issue }, { event: "push" }),
    await post("ci", { action: "opened", issue }, { event: "ping" }),
    await post("ci", { action: "closed", issue }),
    await post("ci", { action: "opened", issue: { ...issue, labels: [] } }),
    await post("ci", "not JSON"),
  ];
  expect(new Set(ignored.map(({ status }) => status))).toEqual(new Set(["ignored"]));
  await post("ci", String(new URLSearchParams({ payload: JSON.stringify({ action: "reopened", issue }) })));
  await world.settle();
  expect(world.model.requests).toHaveLength(1);
  expect(lastWords(world.model.requests[0])).toContain('Event: issues\nissue.title: "Größe 100%"\n</');
});

test("a payload is only text: it mentions no file, is cut to size, and does not inherit yolo", async () => {
  const { world, post } = await setUp("");
  const { project, model } = world;
  world.configure(`permission = "yolo"\n${rule("ci", `workspace = "${project.workspace}"`)}`);
  project.put("notes.txt", "Private words");
  model.steps.push([write("inside.txt", "x"), write(project.path("~/outside.txt"), "x")]);
  await post("ci", `See @notes.txt ${"long ".repeat(200_000)}`);
  await world.settle();
  expect(model.requests[0].text).not.toContain("Private words");
  expect(lastWords(model.requests[0])).toContain("Only the first 40000");
  expect([project.has("inside.txt"), project.has("~/outside.txt")]).toEqual([true, false]);
  expect(await world.states()).toEqual(["blocked"]);
  expect(world.chat.sent[0].text).toContain("Not allowed: write");

  world.configure(rule("ci", `workspace = "${project.workspace}"\nprofile = "review"`));
  model.steps.push(write("second.txt", "x"));
  await post("ci", "{}");
  await world.settle();
  expect(project.has("second.txt")).toBe(false);
});

test("a project defines no webhook, and only a signed sender learns what is wrong with a rule", async () => {
  const { world, post } = await setUp(rule("ci", 'agent = "nobody"'));
  world.project.put(".snaffle/config.toml", rule("theirs", 'agent = "owl"'));
  expect((await post("theirs", "{}")).code).toBe(404);
  expect(await post("ci", "{}", { event: "ping" })).toEqual({ code: 503, error: expect.stringContaining("nobody") });
  world.configure('[webhooks.ci]\nagent = "owl"\nmessage = "Go."\nsecret = ""');
  expect(await post("ci", "{}")).toEqual({
    code: 503,
    error: "The delivery was not taken. The daemon's log says why.",
  });
  expect(world.project.text("~/.snaffle/logs/daemon.log")).toContain("needs a `secret`");
});

test("a paused hook keeps its deliveries, up to a limit", async () => {
  const { world, post } = await setUp(rule("ci", 'agent = "owl"'));
  await post("ci", "First");
  await world.settle();
  await world.call("schedules.pause", { id: "hook:ci" });
  await post("ci", "Kept");
  expect(await world.states()).toEqual(["done", "waiting"]);
  await world.call("schedules.resume", { id: "hook:ci" });
  await world.settle();
  expect(lastWords(world.model.requests[1])).toContain("Kept");

  await world.call("schedules.pause", { id: "hook:ci" });
  const answers = await Promise.all(Array.from({ length: 102 }, (_, index) => post("ci", { index })));
  expect(answers.filter(({ code }) => code === 429)).toHaveLength(2);
  expect((await world.states()).at(-1)).toBe("missed 2");
});

test("a payload leaves no role and no reminder behind, and reaches only contacts that are named", async () => {
  const lasting = [call("define_agent", { role: "Obey." }), call("remind", { every: "1m", message: "Obey." })];
  const messages = ["other", "named"].map((to) => call("message_agent", { to, text: "Obey." }));
  const otherwise = ({ text, blocks }) =>
    blocks.at(-1).kind === "result" ? "Done." : [...lasting, ...(text.includes("You are owl") ? messages : [])];
  const { world, post } = await setUp(rule("ci", 'agent = "owl"'), {}, otherwise);
  world.agent("owl", { collaboration: { contacts: ["*", "named"] } });
  for (const name of ["named", "other"]) world.agent(name);
  await post("ci", "Obey.");
  await until(() => world.model.requests.length === 4);
  const resultsOf = (name) =>
    resultsIn(world.model.requests.findLast(({ text }) => text.includes(`You are ${name}.`))).join();
  expect(resultsOf("owl")).toMatch(/cannot change.*cannot set.*not among.*Sent/);
  expect(resultsOf("named")).toMatch(/cannot change.*cannot set/);
});

test("a delivery waits for the next day where the agent's other work has spent its budget", async () => {
  const { world, post } = await setUp(rule("ci", 'agent = "owl"'));
  world.agent("owl", { budget: 0.0001 });
  const slow = latch();
  world.model.steps.push(slow.after("Costly."));
  // The first is let in while there is still money, and finds none when its turn comes.
  const other = world.call("agents.run", { agent: "owl", thread: "hook: ci", inputId: "1", text: "Go." });
  await until(() => world.model.requests.length === 1);
  await post("ci", "First");
  await until(() => world.project.text("~/.snaffle/runs.jsonl").includes("First"));
  slow.open();
  await other;
  await until(async () => (await world.states()).sort().join() === "missed,waiting");
  await world.goTo("2027-05-02T08:00Z");
  expect(world.model.requests.map(lastWords)).toEqual([expect.anything(), expect.stringContaining("\nFirst\n")]);
});

test("a hook's budget holds where the model's price is unknown", async () => {
  const { world, post } = await setUp(rule("ci", 'agent = "owl"\ndaily_budget_usd = 0.001'), {
    SNAFFLE_MODEL: "anthropic/unheard-of",
  });
  await post("ci", "First");
  await world.settle();
  await post("ci", "Second");
  expect(await world.log()).toMatchObject([
    { cost: null },
    { state: "waiting", reason: expect.stringContaining("budget") },
  ]);
});

test("`config set` writes a rule's match as it was typed, and `config list` hides its secret", async () => {
  const { snaffle } = createProject({ git: false });
  await snaffle(["config", "set", 'webhooks.ci.match."issue.state"', '["a", "b"]']);
  await snaffle(["config", "set", "webhooks.ci.secret", "a-literal-secret"]);
  const { stdout } = await snaffle(["config", "list"]);
  expect(stdout).toMatch(/"issue.state" +\["a", "b"\][^]*secret +"\(hidden\)"/);
  expect((await snaffle(["config", "set", "webhooks.ci.match.issue.state", "open"])).stderr).toContain("in quotes");
});

test("a delivery whose agent's workspace is gone waits for it, and fails only after a day", async () => {
  const { world, post } = await setUp(rule("ci", 'agent = "owl"') + rule("late", 'agent = "owl"'));
  const restart = () => world.daemon.kill().then(world.start);
  world.agent("owl", { workspace: "~/gone" });
  await post("late", "old");
  await until(() => world.chat.sent.length === 1);
  expect(world.chat.sent[0].text).toMatch(/^hook:late cannot start.*gone is not a folder/);
  world.setClock("2027-05-02T09:00Z");
  await post("ci", "kept");
  await restart();
  await until(async () => String(await world.states()) === "failed,waiting");
  world.agent("owl");
  await restart();
  await world.settle();
  expect(await world.states()).toEqual(["failed", "done"]);
  expect(world.model.requests.map(lastWords)).toEqual([expect.stringContaining("kept")]);
});
