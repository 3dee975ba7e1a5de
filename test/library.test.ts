import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createAgent, definePlugin, defineTool, runAgent } from "../dist/index.js";
import { bash, call, createProject, write } from "./support/project.ts";

async function setUp(steps) {
  const project = createProject();
  const model = await project.serve(steps);
  return { project, model, options: { model, workspace: project.workspace, env: project.env } };
}

const add = defineTool({
  name: "add",
  description: "Adds two numbers.",
  input: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
  run: ({ a, b }) => String(a + b),
});

test("importing it leaves no trace", () => {
  const project = createProject({ git: false });
  const probe = `const state = () => JSON.stringify([Reflect.ownKeys(globalThis).map(String), process.eventNames(), process.getActiveResourcesInfo().filter((name) => !/Req|Pipe/.test(name)), process.env]);
    const before = state();
    for (const name of ["snaffle", "snaffle/client", "snaffle/testing"]) await import(name);
    console.log(before === state());`;
  expect(
    execFileSync(process.execPath, ["--input-type=module", "-e", probe], { env: project.env, encoding: "utf8" }),
  ).toBe("true\n");
  expect(readdirSync(project.userHome)).toEqual([".gitconfig"]);
});

test("runAgent runs our tools and the user's, and leaves the user's home alone", async () => {
  const { project, model, options } = await setUp([
    call("add", { a: 2, b: 40 }),
    call("add", { a: "two" }),
    bash("echo made > made.txt"),
    "It is 42.",
  ]);
  project.put("~/.snaffle/config.toml", 'append_system_prompt = "From the home."');
  project.put("~/.claude/settings.json", JSON.stringify({ permissions: { deny: ["Bash"] } }));
  const result = await runAgent({ ...options, prompt: "Add.", tools: [add] });

  expect(result).toMatchObject({
    outcome: "done",
    result: "It is 42.",
    steps: 4,
    usage: { output: expect.any(Number) },
  });
  expect([model.result(0).text, model.result(1).isError, project.text("made.txt")]).toEqual(["42", true, "made\n"]);
  expect(model.requests[0].text).not.toContain("From the home.");
  expect(readdirSync(project.home)).toEqual(["config.toml"]);

  await runAgent({ ...options, prompt: "Again.", home: true });
  expect(model.requests.at(-1).text).toContain("From the home.");
});

test("the tools can be filtered, and the prompt replaced", async () => {
  const { project, model, options } = await setUp([bash("touch ran")]);
  await runAgent({
    ...options,
    prompt: "Hi.",
    tools: [add],
    builtInTools: ["read"],
    systemPrompt: "You are a calculator.",
  });
  expect(model.requests[0].tools).toEqual(["read", "add"]);
  expect(model.requests[0].text).toMatch(/You are a calculator/);
  expect([model.requests[0].text.includes("coding agent"), project.has("ran")]).toEqual([false, false]);
});

test.for([
  ["allows", () => true, "done"],
  ["denies", () => false, "blocked"],
  ["throws", () => JSON.parse("{"), "blocked"],
  ["is missing", undefined, "blocked"],
])("an approval callback that %s", async ([, approve, outcome]) => {
  const { project, options } = await setUp([write("../outside.txt", "x")]);
  expect((await runAgent({ ...options, prompt: "Go.", approve })).outcome).toBe(outcome);
  expect(project.has("../outside.txt")).toBe(outcome === "done");
});

test("an agent keeps its conversation, streams it, and can be resumed", async () => {
  const { project, model, options } = await setUp(["One.", "Two, in more than one small piece of text."]);
  const home = project.path("../store");
  const agent = await createAgent({ ...options, home });
  const first = agent.run("First.");
  const updates = [];
  for await (const update of agent.stream("Second.")) updates.push(update);
  await agent.close();

  expect((await first).result).toBe("One.");
  expect(updates.map(({ delta }) => delta?.text ?? "").join("")).toBe("Two, in more than one small piece of text.");
  expect(updates.at(-1).event.type).toBe("turn.ended");
  await runAgent({ ...options, home, resume: agent.sessionId, prompt: "Third." });
  expect(model.requests.at(-1).text).toMatch(/First\.\nOne\.\nSecond/);
});

test("a signal, or leaving the stream, interrupts the run", async () => {
  const { options } = await setUp(Array(3).fill({ text: "Late.", delayMs: 60_000 }));
  const outcomes = [];
  const witness = definePlugin({
    name: "witness",
    setup: (api) => void api.on("afterTurn", ({ report }) => void outcomes.push(report.outcome)),
  });
  const agent = await createAgent({ ...options, plugins: [witness] });
  onTestFinished(agent.close);

  await agent.run("Go.", { signal: AbortSignal.abort() });
  await agent.run("Go.", { signal: AbortSignal.timeout(50) });
  for await (const { event } of agent.stream("Go.")) if (event?.type === "message.added") break;
  expect(outcomes).toEqual(Array(3).fill("interrupted"));
});

test("a listener that throws ends its run with that error, and the agent goes on", async () => {
  const { options } = await setUp([]);
  const agent = await createAgent(options);
  onTestFinished(agent.close);
  for (const type of ["turn.started", "turn.ended"]) {
    const onUpdate = ({ event }) => {
      if (event?.type === type) throw new Error("the caller's fault");
    };
    await expect(agent.run("Go.", { onUpdate })).rejects.toThrow("the caller's fault");
  }
  expect((await agent.run("Go.")).outcome).toBe("done");
});

test("wrong settings and a missing model reject with the remedy", async () => {
  const { options } = await setUp([]);
  await expect(createAgent({ ...options, settings: { max_turn: 3 } })).rejects.toThrow("Did you mean max_turns?");
  await expect(runAgent({ ...options, model: undefined, prompt: "Hi." })).rejects.toThrow("No model is set up");
});
