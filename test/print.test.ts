import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { bash, BIN, createProject, edit, MODELS, read, until } from "./support/project.ts";

const JSON_OUT = ["--output-format", "json"];

test.for(Object.keys(MODELS))("fixes a failing check on the %s wire", async (wire) => {
  const project = createProject();
  project.put("sum.sh", "echo $(($1 - $2))\n");
  const check = bash('[ "$(sh sum.sh 2 3)" = 5 ]');
  const run = await project.play(
    [
      { thinking: "Run it first.", text: "Checking.", calls: [check] },
      read("sum.sh"),
      edit("sum.sh", "$1 - $2", "$1 + $2"),
      check,
      "It adds now.",
    ],
    { wire },
  );

  expect(project.text("sum.sh")).toBe("echo $(($1 + $2))\n");
  expect([run.code, run.stdout]).toEqual([0, "It adds now.\n"]);
  expect(run.stderr).toMatch(/Checking\.[^]*· bash[^]*· read sum\.sh[^]*· edit sum\.sh[^]*done · 5 steps/);
  expect(run.requests.map((request) => request.wire)).toEqual(Array(5).fill(wire));
});

test("the result record holds the run's own figures", async () => {
  const project = createProject();
  project.put("notes.txt", "a line of notes\n".repeat(900));
  const run = await project.play([read("notes.txt"), bash("echo new > made.txt"), "Made it."], { args: JSON_OUT });
  const sum = (key) => run.requests.reduce((total, { usage }) => total + usage[key], 0);

  expect(sum("cacheRead")).toBeGreaterThan(3000);
  expect(JSON.parse(run.stdout)).toMatchObject({
    type: "result",
    outcome: "done",
    result: "Made it.",
    session_path: project.logs()[0],
    num_turns: 3,
    usage: {
      input_tokens: sum("input"),
      cache_read_input_tokens: sum("cacheRead"),
      cache_creation_input_tokens: sum("cacheWrite"),
      output_tokens: sum("output"),
    },
    total_cost_usd: expect.closeTo(
      (sum("input") * 3 + sum("cacheRead") * 0.3 + sum("cacheWrite") * 3.75 + sum("output") * 15) / 1e6,
      8,
    ),
    files_changed: ["made.txt"],
    denials: [],
    check: null,
  });
});

test("an unknown price is null", async () => {
  const run = await createProject().play([], { args: [...JSON_OUT, "--model", "anthropic/not-in-any-catalogue"] });
  expect(run.record()).toMatchObject({ outcome: "done", total_cost_usd: null });
});

test("stream-json is the log, then the record", async () => {
  const project = createProject();
  const run = await project.play([bash("echo one")], { args: ["--output-format", "stream-json"] });
  const lines = run.stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

  expect(lines.slice(0, -1)).toEqual(project.events());
  expect(lines.at(-1)).toMatchObject({ type: "result", outcome: "done" });
});

test("piped input joins the prompt, or is the prompt", async () => {
  const project = createProject();
  const both = await project.play([], { prompt: "Review this.", input: "\uFEFFa piped diff\n" });
  expect(both.requests[0].blocks.at(-1).text).toBe("Review this.\n\na piped diff\n");
  const alone = await project.play([], { prompt: "", input: "only this" });
  expect(alone.requests[0].blocks.at(-1).text).toBe("only this");
});

test("a parent that leaves standard input open does not hang the run", async () => {
  const project = createProject();
  const model = await project.serve(["Hello."]);
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, "-p", "Hi"], {
    cwd: project.workspace,
    env: { ...project.env, ...model.env },
  });
  expect(stdout).toBe("Hello.\n");
});

test("a prompt may start with a dash", async () => {
  const run = await createProject().play([], { prompt: "- fix the list\n- then stop" });
  expect(run.requests[0].blocks.at(-1).text).toBe("- fix the list\n- then stop");
});

test("progress cannot drive the terminal", async () => {
  const run = await createProject().play([{ text: "a\x1b]0;title\x07b\x1b[2J", calls: [bash("echo '\x1b[2J'")] }]);
  expect(run.stderr).toContain("ab\n");
  expect(run.stderr).not.toContain("\x1b");
});

test.for([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s stops a request, and exits with %i", async ([signal, code]) => {
  const project = createProject();
  const run = await project.begin([{ text: "Too late.", delayMs: 60_000 }], { args: JSON_OUT });
  await until(() => run.requests.length > 0);
  run.child.kill(signal);
  await run.ended;

  expect([run.code, run.record().outcome]).toEqual([code, "interrupted"]);
  expect(project.events().at(-1)).toMatchObject({ type: "turn.ended", outcome: "interrupted" });
});

test("a failed request exits with 1 and prints no answer", async () => {
  const run = await createProject().play([
    { text: "Looking.", calls: [bash("true")] },
    { status: 401, message: "this key was revoked" },
  ]);
  expect([run.code, run.stdout]).toEqual([1, ""]);
  expect(run.stderr.trimEnd().split("\n").at(-1)).toContain("this key was revoked");
});
