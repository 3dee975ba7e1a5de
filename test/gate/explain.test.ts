import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";

test("one command gets its decision and reason, and is not run", async () => {
  const project = createProject();
  expect((await project.snaffle(["explain", "touch made"])).stdout).toBe("allow: It stays in the sandbox.\n");
  const { stdout, code } = await project.snaffle(["explain", "--json", "--strict", "--", "git", "reset", "--hard"]);
  expect([code, JSON.parse(stdout)]).toEqual([0, { decision: "deny", reason: expect.stringContaining("discards") }]);
  expect([project.has("made"), project.logs()]).toEqual([false, []]);
});

test("a command that does not parse is an error", async () => {
  const run = await createProject().snaffle(["explain", "echo 'open"]);
  expect([run.code, run.stdout]).toEqual([1, ""]);
  expect(run.stderr).toContain("does not parse");
});

test("a bad line gets its own answer and does not stop the rest", async () => {
  const input = '\uFEFF{"command":"ls"}\r\nnot json\n\n{"command":7}\nnull\n{"command":"if"}\n{"command":"git push"}';
  const run = await createProject().snaffle(["explain"], { input });
  const answers = run.stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(answers.map(({ decision, error }) => (error ? "error" : decision))).toEqual([
    "allow",
    "error",
    "error",
    "error",
    "error",
    "ask",
  ]);
  expect(run.code).toBe(0);
});
