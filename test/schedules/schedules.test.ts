import { expect, test } from "vitest";
import { until } from "../support/project.ts";
import { createWorld, lastWords, OWNER } from "./support.ts";

const daily = { name: "morning", cron: "0 9 * * *", timezone: "UTC", message: "Report." };
const often = { name: "watch", cron: "*/30 * * * *", message: "Look around." };
const HANG = { text: "Too late.", delayMs: 600_000 };
const REFUSED = { status: 400, message: "The model is broken." };
const iso = (at) => new Date(at).toISOString().slice(0, 16);
const halfHours = (from, count) => Array.from({ length: count }, (_, index) => Date.parse(from) + index * 1_800_000);

test("a 02:30 job runs once on both nights that the clocks change, whatever the host's zone", async () => {
  const world = await createWorld("2027-03-27T22:00Z", { env: { TZ: "America/Los_Angeles" } });
  world.agent("owl", { schedule: [{ ...daily, cron: "30 2 * * *", timezone: "Europe/Vienna" }] });
  await world.start();
  for (const at of halfHours("2027-03-27T23:00Z", 10)) await world.goTo(at);
  await world.call("schedules.pause", { id: "morning" });
  await world.goTo("2027-10-30T22:00Z");
  await world.call("schedules.resume", { id: "morning" });
  for (const at of halfHours("2027-10-30T23:00Z", 10)) await world.goTo(at);

  expect((await world.log()).map(({ due, state }) => `${iso(due)} ${state}`)).toEqual([
    "2027-03-28T01:00 done",
    "2027-10-31T00:30 done",
  ]);
  expect(world.model.requests).toHaveLength(2);
  expect(lastWords(world.model.requests[1])).toContain("It is Sun 2027-10-31 02:30 Europe/Vienna.");
});

test("a short outage makes a run late, and a long one gives at most one run, by the job's policy", async () => {
  const world = await createWorld("2027-05-01T08:59:50Z");
  world.agent("eager", { schedule: [daily] });
  world.agent("strict", { schedule: [{ ...daily, catch_up: false }] });
  world.agent("dropped", { schedule: [daily] });
  await world.start();
  await world.daemon.kill();
  world.agent("dropped");
  world.setClock("2027-05-01T09:00:10Z");
  await world.start();
  await world.settle();
  expect(await world.states()).toEqual(["done", "done"]);

  await world.daemon.kill();
  world.setClock("2027-05-04T12:00Z");
  await world.start();
  await world.settle();
  expect(await world.states("eager/morning")).toEqual(["done", "missed 2", "done"]);
  expect(await world.states("strict/morning")).toEqual(["done", "missed 3"]);
  expect(world.model.requests).toHaveLength(3);
  expect(lastWords(world.model.requests[2])).toContain("It was due at Tue 2027-05-04 09:00 UTC.");
});

test("it notices a sleep by itself, repeats nothing when the clock goes back, and survives a wrong clock", async () => {
  const world = await createWorld("2027-05-01T01:00Z", { env: { CLOCK_HURRY: "200" } });
  world.agent("owl", { schedule: [daily] });
  await world.start();
  world.setClock("2027-05-01T10:00Z");
  await until(() => world.chat.sent.length === 1);
  await world.goTo("2027-05-01T08:00Z");
  await world.goTo("2027-05-01T09:00Z");
  expect(await world.states()).toEqual(["done"]);

  await world.goTo("2035-01-01T12:00Z");
  await world.goTo("2027-05-01T11:00Z");
  expect(iso((await world.call("schedules.list", {}))[0].next)).toBe("2027-05-02T09:00");
  expect(world.model.requests).toHaveLength(2);
});

test("a run that hangs is not overlapped, times out, and holds up neither other jobs nor its later runs", async () => {
  const world = await createWorld("2027-05-01T08:20Z");
  world.agent("slow", { schedule: [often], timeout: "20m" });
  world.agent("other", { schedule: [daily] });
  await world.start();
  world.model.steps.push(HANG, "The other job.", HANG);
  world.setClock("2027-05-01T08:30Z");
  await world.log();
  await until(() => world.model.requests.length === 1);
  world.setClock("2027-05-01T09:00Z");
  await until(async () => (await world.states("other/morning"))[0] === "done");
  expect(await world.states("slow/watch")).toEqual(["running", "missed 1"]);
  await world.daemon.kill();
  world.agent("slow", { schedule: [often], timeout: "1s" });
  await world.start();
  await world.settle();
  world.agent("slow", { schedule: [often] });
  world.model.steps.length = 0;
  await world.goTo("2027-05-01T09:30Z");

  expect(await world.states("slow/watch")).toEqual(["failed", "missed 1", "done"]);
  expect((await world.log("slow/watch")).map(({ reason }) => reason)).toEqual([
    expect.stringContaining("timeout of 1s"),
    "The run before it had not ended.",
    undefined,
  ]);
});

test("a run that the daemon dies in goes on once, and is reported once", async () => {
  const world = await createWorld("2027-05-01T08:59Z");
  world.agent("owl", { schedule: [daily] });
  await world.start();
  world.model.steps.push(HANG, "All is well.");
  world.setClock("2027-05-01T09:00Z");
  await world.log();
  await until(() => world.model.requests.length === 1);
  await world.daemon.kill();
  await world.start();
  await world.settle();
  await world.goTo("2027-05-02T09:00Z");

  expect(await world.states()).toEqual(["done", "done"]);
  expect(world.model.requests[1].text.match(/has come due/g)).toHaveLength(1);
  expect(world.chat.sent.map(({ text }) => text)).toEqual(["All is well.", "Done."]);
});

test("neither a failed run nor a failed delivery shows as success, and only the delivery is tried again", async () => {
  const world = await createWorld("2027-05-01T08:59Z");
  const { chat, model } = world;
  world.agent("owl", { schedule: [{ ...daily, deliver: "telegram:555" }] });
  await world.start();
  model.steps.push(REFUSED, "Second report.", "Third report.");
  await world.goTo("2027-05-01T09:00Z");
  await until(() => chat.sent.length === 1);
  expect(chat.sent[0]).toEqual({ to: OWNER, text: expect.stringMatching(/owl\/morning failed.*The model is broken/) });

  chat.failure = () => 502;
  world.setClock("2027-05-02T09:00Z");
  await until(async () => (await world.log()).at(-1).delivery === "pending" && chat.attempts > 1);
  await world.daemon.kill();
  chat.failure = ({ text }) => text === "Third report." && 403;
  await world.start();
  await world.settle();
  await world.goTo("2027-05-03T09:00Z");
  await until(() => chat.sent.length === 3);

  expect(await world.states()).toEqual(["failed", "done", "undelivered"]);
  expect(chat.sent.slice(1)).toEqual([
    { to: "555", text: "Second report." },
    { to: OWNER, text: expect.stringContaining("not delivered") },
  ]);
  expect(model.requests).toHaveLength(3);
});

test("a job that keeps failing is paused with one notice, until it is resumed", async () => {
  const world = await createWorld("2027-05-01T07:59Z");
  world.agent("owl", { schedule: [often] });
  await world.start();
  world.model.steps.push(...Array.from({ length: 5 }, () => REFUSED));
  for (const at of halfHours("2027-05-01T08:00Z", 7)) await world.goTo(at);
  await until(() => world.chat.sent.length === 2);
  await world.daemon.kill();
  await world.start();
  await world.goTo("2027-05-03T08:10Z");
  expect(world.model.requests).toHaveLength(5);
  expect((await world.project.snaffle(["schedules"])).stdout).toMatch(/owl\/watch .* paused +failed/);

  await world.project.snaffle(["schedules", "resume", "owl/watch"]);
  await world.goTo("2027-05-03T08:30Z");
  expect(world.chat.sent.map(({ text }) => text)).toEqual([
    expect.stringContaining("failed:"),
    expect.stringContaining("is paused, having failed 5 times"),
    "Done.",
  ]);
});

test("an agent with nothing to do keeps a small context, sends nothing, and stops at its daily budget", async () => {
  const idle = { text: "NOTHING TO REPORT." };
  const world = await createWorld("2027-05-01T07:59Z", { otherwise: idle });
  world.agent("owl", { schedule: [{ ...often, message: "Look around. ".repeat(1200) }], budget: { daily: 0.25 } });
  await world.start();
  for (const at of halfHours("2027-05-01T08:00Z", 24)) await world.goTo(at);
  await until(() => world.chat.sent.length > 0);

  const runs = await world.log();
  expect(new Set(runs.map(({ state }) => state))).toEqual(new Set(["done", "missed"]));
  expect(new Set(runs.flatMap(({ session }) => session ?? [])).size).toBeGreaterThan(1);
  expect(Math.max(...world.model.requests.map(({ text }) => text.length / 4))).toBeLessThan(21_000);
  expect(runs.reduce((sum, { cost }) => sum + (cost ?? 0), 0)).toBeLessThan(0.3);
  await world.goTo("2027-05-02T00:00Z");
  expect((await world.log()).at(-1).state).toBe("done");
  expect(world.chat.sent.map(({ text }) => text)).toEqual([expect.stringContaining("budget")]);
});

test("a budget that the agent's other work has spent pauses nothing", async () => {
  const world = await createWorld("2027-05-01T07:59Z");
  world.agent("owl", { schedule: [often], budget: { daily: 0.001 } });
  await world.start();
  await world.call("agents.run", { agent: "owl", inputId: "1", text: "Go." });
  for (const at of halfHours("2027-05-01T08:00Z", 6)) await world.goTo(at);
  expect(await world.call("schedules.list", {})).toMatchObject([{ paused: null, last: { state: "missed" } }]);
});

test("the command lists, runs and removes, and a broken agent's job fails where the owner hears of it", async () => {
  const world = await createWorld("2027-05-01T08:00Z");
  const { snaffle, put, text } = world.project;
  const file = "~/.snaffle/agents/owl/AGENT.md";
  const source = `---\n# Mine.\nschedule:\n  - name: morning\n    cron: "0 9 * * *"\n    message: Report.\n  - cron: "0 0 1 1 *"\n    message: Celebrate.\n---\nWatch.\n`;
  put(file, source);
  expect((await snaffle(["schedules"])).stderr).toContain("No daemon is running");
  await world.start();
  expect((await snaffle(["schedules", "list"])).stdout).toMatch(/owl\/morning +0 9 \* \* \* .* owner +Report\./);
  world.model.steps.push("Long. ".repeat(200));
  expect(await snaffle(["schedules", "run", "morning"])).toMatchObject({
    code: 0,
    stdout: `${"Long. ".repeat(200).trim()}\n`,
  });
  expect(await snaffle(["schedules", "pause", "owl/mornin"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("owl/morning?"),
  });

  put(file, source.replace("# Mine.", "nonsense: 1"));
  await world.goTo("2027-05-01T09:00Z");
  await until(() => world.chat.sent.at(-1).text.includes("owl/morning failed"));
  expect((await snaffle(["schedules", "log", "morning"])).stdout).toMatch(/failed .*nonsense[^]*done/);

  put(file, source);
  await snaffle(["schedules", "remove", "owl/0 0 1 1 *"]);
  expect(text(file)).toMatch(/# Mine\.[^]*Report\./);
  expect(text(file)).not.toContain("Celebrate");
  expect(await world.call("schedules.list", {})).toHaveLength(1);
});
