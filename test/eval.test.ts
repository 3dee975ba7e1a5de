import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bash, call, createProject } from "./support/project.ts";

async function evaluate(project, args, env = {}) {
  const flags = ["eval/run.mjs", "--json", "--out", join(project.root, "out"), ...args];
  const { stdout } = await promisify(execFile)(process.execPath, flags, { env: { ...process.env, ...env } });
  return JSON.parse(stdout).summary.snaffle;
}

test("every reference solution passes its check, and no task passes untouched", { timeout: 240_000 }, async () => {
  const attempts = readdirSync("eval/tasks").length;
  const [reference, nothing] = await Promise.all(
    ["reference", "nothing"].map((model) => evaluate(createProject(), ["--model", model])),
  );
  expect(attempts).toBeGreaterThanOrEqual(20);
  expect(reference).toMatchObject({ attempts, percent: 100, failedCalls: 0 });
  expect(nothing).toMatchObject({ attempts, solved: 0, steps: attempts, calls: 0 });
});

test("a model cannot read the checks, and its failed calls are counted", async () => {
  const project = createProject();
  const task = resolve("eval/tasks/c-investigate-macro.toml");
  const model = await project.serve([
    call("read", { file_path: task }),
    bash(`cat ${task}`),
    bash("echo 25 > answer.txt"),
  ]);
  const summary = await evaluate(
    project,
    ["--model", model.env.SNAFFLE_MODEL, "--only", "investigate-macro", "--max-output", "777"],
    model.env,
  );
  expect(summary).toMatchObject({ attempts: 1, solved: 0, steps: 4, calls: 3, failedCalls: 2 });
  expect(model.requests.at(-1).text).not.toContain("xargs");
  expect(model.requests[0].body.max_tokens).toBe(777);
});
