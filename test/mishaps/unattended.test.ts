// A full disk, a workspace that goes and a clock that is set, while agents, schedules and batches work.
import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { byId, createBatch, gate } from "../fleet/support.ts";
import { never } from "../hands/support.ts";
import { createWorld, OWNER, telegram } from "../schedules/support.ts";
import { runDaemon } from "../support/daemon.ts";
import { until, write } from "../support/project.ts";
import { canMount, onSmallDisks } from "./support.ts";

/** More than the rest of a file's last block can hold. */
const LONG = "long ".repeat(2000);
const FULL = "the disk is full. Make room";
const DAY_MS = 86_400_000;
const daily = { name: "morning", cron: "0 9 * * *", timezone: "UTC", message: "Report." };

function clockOf(project) {
  const set = (ms) => (project.put("~/next", String(ms)), renameSync(project.path("~/next"), project.path("~/clock")));
  set(0);
  const NODE_OPTIONS = `--require ${resolve(import.meta.dirname, "../schedules/clock.cjs")}`;
  return { set, env: { NODE_OPTIONS, CLOCK_FILE: project.path("~/clock") } };
}

test.runIf(canMount)(
  "a full disk ends an agent's run and holds up a schedule, and both go on once there is room",
  async () => {
    const { project, home } = await onSmallDisks();
    const [chat, clock] = [await telegram(), clockOf(project)];
    mkdirSync(home.path("agents/bob"), { recursive: true });
    home.put("agents/bob/AGENT.md", `---\nschedule: [${JSON.stringify(daily)}]\n---\nKeep the ledger.\n`);
    home.put("config.toml", `[chat.telegram]\ntoken = "1:stand-in"\nowner = "${OWNER}"\nbase_url = "${chat.url}"\n`);
    // Empty lines take up the rest of each journal's last block.
    function fill() {
      home.fill();
      for (const name of ["runs", "schedules"])
        expect(() => home.add(`${name}.jsonl`, "\n".repeat(1e5))).toThrow("ENOSPC");
    }
    const model = await project.serve([() => (fill(), LONG)]);
    const { call } = await (await runDaemon(project, { ...model.env, ...clock.env })).client({ home: home.path() });
    const askBob = (inputId) => call("agents.run", { agent: "bob", text: `Message ${inputId}.`, inputId });
    const states = async () => (await call("schedules.log", {})).map(({ state }) => state);
    await states();

    expect(await askBob("a")).toMatchObject({ outcome: "error", reason: expect.stringContaining(FULL) });
    clock.set(DAY_MS);
    expect([await states(), await states()]).toEqual([[], []]);
    await until(() => chat.sent.length > 0);
    expect(chat.sent).toEqual([{ to: OWNER, text: expect.stringContaining(FULL) }]);

    home.free();
    await until(() => home.text("runs.jsonl").includes(FULL));
    expect(await askBob("b")).toMatchObject({ outcome: "done" });
    expect(model.requests.at(-1).text).toMatch(/Message a[^]*Message b/);
    await until(async () => (await states())[0] === "done");
  },
);

test.runIf(canMount)("a disk that fills during a batch stops it, and its tasks go on with their files", async () => {
  const { project, home, within } = await onSmallDisks();
  const shell = (script) => execFileSync("nsenter", within(["sh", "-c", script]).slice(1), { env: project.env });
  shell("git init -q && git commit -qm first --allow-empty");
  project.put("~/tasks.jsonl", '{"id": "a", "prompt": "Go."}\n{"id": "b", "prompt": "Go."}\n');
  const { env } = await project.serve([write("a.txt", "kept"), () => (home.fill(), LONG)]);
  const batch = () => project.snaffle(["batch", "-j1", project.path("~/tasks.jsonl")], { env });
  const { code, stderr } = await batch();
  expect([code, stderr]).toEqual([1, expect.stringContaining(FULL)]);
  expect(stderr).not.toMatch(/ENO|\n +at /);
  home.free();
  expect(byId(await batch())).toMatchObject({ a: { outcome: "done" }, b: { outcome: "done" } });
  expect(String(shell("git show snaffle/tasks/a:a.txt"))).toBe("kept");
});

test("a workspace that goes fails an agent's scheduled runs with its name, until it is back", async () => {
  const world = await createWorld("2027-05-01T08:59Z");
  const { project, model, chat } = world;
  const away = project.path("~/away");
  world.agent("owl", { schedule: [daily] });
  await world.start();
  model.steps.push(() => (renameSync(project.workspace, away), write("a.txt", "a")));
  for (const day of [1, 2]) await world.goTo(`2027-05-0${day}T09:00Z`);
  await until(() => chat.sent.length === 2);
  expect(chat.sent.map(({ text }) => text)).toEqual([
    expect.stringContaining(`The workspace ${project.workspace} is gone`),
    expect.stringContaining(`The workspace ${project.workspace} is not a folder`),
  ]);
  renameSync(away, project.workspace);
  await world.goTo("2027-05-03T09:00Z");
  const runs = await world.log();
  expect(runs.map(({ state }) => state)).toEqual(["failed", "failed", "done"]);
  expect(runs[2].session).toBe(runs[0].session);
  expect(JSON.parse((await project.snaffle(["sessions", "--json"])).stdout)).toMatchObject([
    { title: "owl/morning: Report." },
  ]);
});

test("a repository that goes during a batch is named, and its tasks go on with their files once it is back", async () => {
  const waiting = gate("Done.");
  const batch = await createBatch({ a: [write("a.txt", "kept"), waiting], b: [] });
  const run = batch.begin(["-j1"]);
  await until(() => waiting.reached > 0);
  renameSync(batch.workspace, batch.path("~/away"));
  waiting.open();
  const failed = { outcome: "error", reason: expect.stringContaining(`${batch.workspace}/.git is gone`) };
  expect(byId(await run.ended)).toMatchObject({ a: failed, b: failed });
  renameSync(batch.path("~/away"), batch.workspace);
  expect(byId(await batch.batch())).toMatchObject({ a: { outcome: "done" }, b: { outcome: "done" } });
  expect(batch.git("show", "snaffle/tasks/a:a.txt")).toBe("kept");
});

test("a clock that jumps ends no run, before a restart or after it, and gives up no report", async () => {
  const world = await createWorld("2027-05-01T08:59Z");
  const { model, chat } = world;
  world.agent("owl", { schedule: [{ ...daily, cron: "0 9 1 5 *" }], timeout: "20m" });
  await world.start();
  model.steps.push(never, "All is well.");
  world.setClock("2027-05-01T09:00Z");
  await until(async () => (await world.log(), model.requests.length === 1));
  world.setClock("2027-05-03T09:00Z");
  expect(await world.states()).toEqual(["running"]);
  await world.daemon.kill();
  chat.failure = () => chat.attempts === 1 && (world.setClock("2027-05-09T09:00Z"), 500);
  await world.start();
  await world.settle();
  expect([await world.states(), chat.sent]).toEqual([["done"], [{ to: OWNER, text: "All is well." }]]);
});

test("a clock that is set back does not stretch a batch's pause for a rate limit", async () => {
  const replies = [() => ({ status: 429, headers: { "retry-after": "1" } }), () => (clock.set(-DAY_MS), "Done.")];
  const batch = await createBatch({ a: [() => replies.shift()()], b: [] });
  const clock = clockOf(batch);
  expect((await batch.batch(["-j1"], { ...batch.model.env, ...clock.env })).code).toBe(0);
});
