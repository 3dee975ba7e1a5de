import { expect, test } from "vitest";
import { bash, call, createProject } from "../support/project.ts";
import { JSON_OUT, reads } from "./support.ts";

const touches = Array.from({ length: 30 }, (_, n) => bash(`touch ${n}`));
const isLast = (request) => request.blocks.at(-1).text.includes("your last reply");
/** A model that works until it is told to report. */
const obeying = (steps) => (request) => (isLast(request) ? "Half is done." : steps.shift());

test("a step limit brings a notice, then a report, and never one step more", async () => {
  const run = await createProject().play([], {
    otherwise: obeying([...touches]),
    args: ["--max-turns", "10", ...JSON_OUT],
  });
  expect(run.requests.findIndex(({ text }) => text.includes("has 2 steps left"))).toBe(8);
  expect([run.code, run.requests.length]).toEqual([4, 10]);
  expect(run.record()).toMatchObject({
    outcome: "limit",
    result: "Half is done.",
    reason: expect.stringContaining("--max-turns"),
  });
});

test("calls in the last step do not run, and the session can go on", async () => {
  const project = createProject();
  const run = await project.play(touches, { args: ["--max-turns", "3"] });
  expect([run.code, run.requests.length, project.has("1"), project.has("2")]).toEqual([4, 3, true, false]);
  expect((await project.play([bash("true")], { args: ["--continue", "--max-turns", "3"] })).code).toBe(0);
});

test("one step is enough for an answer", async () => {
  const project = createProject();
  expect((await project.play(["Four."], { args: ["--max-turns", "1"] })).code).toBe(0);
  const run = await project.play(touches, { args: ["--max-turns", "1"] });
  expect([run.code, run.requests.length]).toEqual([4, 1]);
});

test("a money limit is used but not passed, and ends in a report", async () => {
  const project = createProject();
  const run = await project.play([], {
    otherwise: obeying(reads(project, 60, 2000)),
    args: ["--max-budget-usd", "0.30", ...JSON_OUT],
  });
  const { total_cost_usd, outcome, result } = run.record();
  expect([outcome, result]).toEqual(["limit", "Half is done."]);
  expect(total_cost_usd).toBeLessThanOrEqual(0.3);
  expect(total_cost_usd).toBeGreaterThan(0.24);
});

test("a money limit on a model without a price is a usage error", async () => {
  const run = await createProject().play([], { args: ["--model", "anthropic/house-model", "--max-budget-usd", "1"] });
  expect([run.code, run.requests, run.stderr]).toEqual([
    2,
    [],
    expect.stringContaining("price of anthropic/house-model"),
  ]);
});

test.for([
  ["a command", bash("sleep 600")],
  ["a request", { text: "Too late.", delayMs: 600_000 }],
])("time runs out during %s", async ([, step]) => {
  const run = await createProject().play([step], { args: ["--timeout", "1s", ...JSON_OUT] });
  expect([run.code, run.record().reason]).toEqual([4, expect.stringContaining("--timeout")]);
});

test("a run that finishes early does not wait for its timeout", async () => {
  expect((await createProject().play([], { args: ["--timeout", "1h"] })).code).toBe(0);
});

test("an answer that is finished on the last step is done, if its check passes", async () => {
  const steps = () => [bash("true"), "Four.\n\nTASK COMPLETE"];
  const run = await createProject().play(steps(), { args: ["--max-turns", "2"] });
  expect([run.code, run.stdout]).toEqual([0, "Four.\n"]);
  const red = await createProject().play(steps(), { args: ["--max-turns", "2", "--verify", "false"] });
  expect([red.code, red.requests.length]).toEqual([4, 2]);
});

test("once the time limit has stopped a sub-agent, the run ends at its limit too", async () => {
  const tasks = [{ agent: "worker", brief: "Wait." }];
  const run = await createProject().play([call("delegate", { tasks }), bash("sleep 600")], {
    args: ["--timeout", "4s"],
  });
  expect(run.code).toBe(4);
});
