// A workspace that goes, output that nobody takes, and a clock that is set during a run.
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { bash, call, createProject, until, write } from "../support/project.ts";

const inShell = (script) => (argv) => ["sh", "-c", script, "sh", ...argv];

test("a workspace that is deleted ends the turn, and is not made again by a write", async () => {
  const project = createProject();
  // It goes in one step, since the sandbox is just then making its mount points in .git.
  const run = await project.play([
    () => (renameSync(project.workspace, `${project.root}/wastebasket`), write("a.txt", "a")),
  ]);
  expect(run.stderr).toContain(`snaffle: The workspace ${project.workspace} is gone.`);
  expect([run.code, run.requests.length, project.has(".")]).toEqual([1, 1, false]);
});

test("a session goes on in a workspace that was deleted and put back", async () => {
  const project = createProject();
  const model = await project.serve([bash("echo one > a.txt"), "One.", bash("cat b.txt; echo two > c.txt")]);
  const session = await (await runDaemon(project, model.env)).session();
  await session.run("first");
  rmSync(project.workspace, { recursive: true });
  expect(await session.run("second")).toMatchObject({ outcome: "error", reason: expect.stringContaining("is gone") });
  mkdirSync(project.workspace);
  project.put("b.txt", "put back");
  expect(await session.run("third")).toMatchObject({ outcome: "done" });
  expect(model.requests.at(-1).text).toMatch(/^put back/m);
  expect(project.text("c.txt")).toBe("two\n");
});

test("a command that starts in a deleted folder says so", async () => {
  const project = createProject({ within: inShell('mkdir gone; cd gone; rmdir ../gone; exec "$@"') });
  const { code, stderr } = await project.snaffle(["sessions"]);
  expect([code, stderr]).toEqual([1, "snaffle: The current folder is gone. Change to one that exists.\n"]);
});

test.runIf(existsSync("/dev/full"))("output that a full disk refuses is a failure", async () => {
  const project = createProject({ within: inShell('exec "$@" > /dev/full') });
  for (const { code, stderr } of [await project.play([]), await project.snaffle(["sessions", "export"])]) {
    expect(stderr.match(/the disk is full/g)).toHaveLength(1);
    expect(code).toBe(1);
  }
});

test("a reader that leaves ends the run quietly, and the session can go on", async () => {
  const project = createProject();
  const steps = [() => (run.child.stdout.destroy(), bash("sleep 60"))];
  const run = await project.begin(steps, { args: ["--output-format", "stream-json"] });
  expect(await run.ended).toMatchObject({ code: 141, stderr: "" });
  const next = await project.play([], { args: ["-c"], prompt: "Go on." });
  expect(next.requests[0].text).toMatch(/Do the task[^]*Go on/);
});

test.for([1, -1])("a clock that jumps by %i day moves no limit and no wait", async (days) => {
  const project = createProject();
  project.put("~/clock", "0");
  const jump = (times) => project.put("~/clock", String(times * days * 86_400_000));
  const env = {
    NODE_OPTIONS: `--require ${resolve(import.meta.dirname, "../schedules/clock.cjs")}`,
    CLOCK_FILE: project.path("~/clock"),
  };
  const waiting = call("process", {
    action: "start",
    command: "sleep 0.5; touch began; sleep 60",
    text: "never",
    timeout: 2,
  });
  const run = await project.begin([() => (jump(1), waiting), bash("echo on")], { env, args: ["--timeout", "1h"] });
  await until(() => project.has("began") || run.code !== undefined);
  jump(2);
  expect((await run.ended).code).toBe(0);
  expect(run.requests.at(-1).text).toContain('No "never" after 2s');
  expect(run.requests.at(-1).text).not.toContain("budget");
});
