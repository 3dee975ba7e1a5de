import { expect, test } from "vitest";
import { call, until } from "../support/project.ts";
import { createWorld, lastWords } from "./support.ts";

const remind = (args) => call("remind", args);

test("a reminder wakes the session that set it, once, after a crash too", async () => {
  const world = await createWorld("2027-05-01T08:00Z");
  await world.start();
  world.model.steps.push(remind({ at: "2027-05-01T12:00", timezone: "Europe/Vienna", message: "Check the oven." }));
  const session = await world.daemon.session();
  await session.run("Remind me of the oven.");
  expect(world.model.result(0).text).toContain("once, next at Sat 2027-05-01 12:00 Europe/Vienna");
  await world.daemon.kill();
  world.setClock("2027-05-02T08:00Z");
  await world.start();
  await world.settle();
  await world.goTo("2027-05-03T08:00Z");

  expect(await world.log()).toMatchObject([{ state: "done", session: session.id }]);
  expect(lastWords(world.model.requests.at(-1))).toContain("Check the oven.");
  expect(await world.call("schedules.list", {})).toEqual([]);
});

test("the report goes to the chat that set the reminder, never to the latest", async () => {
  const world = await createWorld("2027-05-01T08:00Z");
  const { chat, model } = world;
  async function say(id, text) {
    const message = { text, from: { id, first_name: "x" }, chat: { id, type: "private" } };
    const before = chat.sent.length;
    chat.updates.push({ update_id: before + 1, message });
    await until(() => chat.sent.length > before);
  }
  await world.start();
  model.steps.push(remind({ every: "1h", message: "Stretch." }), "Set.", "Hello.", "Time to stretch.");
  await say(200, "Remind me hourly.");
  await say(100, "Hello");
  await world.goTo("2027-05-01T09:01Z");
  expect(chat.sent.at(-1)).toEqual({ to: "200", text: "Time to stretch." });
});

test("a session sees and cancels only its own reminders, and is told what is wrong with one", async () => {
  const world = await createWorld("2027-05-01T08:00Z");
  const { model } = world;
  await world.start();
  const [mine, other] = [await world.daemon.session(), await world.daemon.session()];
  const wrong = [
    [{ message: "x" }, "Give one of"],
    [{ message: "x", in: "30d" }, "24d"],
    [{ message: "x", at: "2026-01-01T00:00" }, "has passed"],
    [{ message: "x", every: "5s" }, "once a minute"],
    [{ message: "x", cron: "* * * * * *" }, "once a minute"],
    [{ message: "x", cron: "0,1 0 9 * * *" }, "once a minute"],
    [{ in: "5m" }, "`message`"],
  ];
  model.steps.push([...wrong.map(([args]) => remind(args)), remind({ cron: "0 9 * * *", message: "Secret plan." })]);
  await mine.run("Go.");
  wrong.forEach(([, words], index) => expect(model.result(index).text).toContain(words));
  const [{ id }, ...rest] = await world.call("schedules.list", {});
  expect(rest).toEqual([]);

  model.steps.push(remind({ cancel: id }));
  await other.run("Go.");
  expect(model.result(-1).text).toContain("There are no reminders.");
  model.steps.push(remind({ cancel: id }));
  await mine.run("Go.");
  await world.goTo("2027-05-01T09:00Z");
  expect(await world.log()).toEqual([]);
});

test("a session's reminders share a daily budget", async () => {
  const config = '[providers.anthropic.models."claude-sonnet-4-6"]\nprice = { input = 1, output = 99000000 }';
  const world = await createWorld("2027-05-01T08:00Z", { config });
  await world.start();
  world.model.steps.push([remind({ in: "1m", message: "One." }), remind({ in: "10m", message: "Two." })]);
  await (await world.daemon.session()).run("Go.");
  await world.goTo("2027-05-01T08:05Z");
  world.setClock("2027-05-01T08:15Z");
  expect(await world.log()).toMatchObject([
    { state: "done" },
    { state: "waiting", reason: expect.stringContaining("budget") },
  ]);
  await world.goTo("2027-05-02T00:01Z");
  expect(await world.states()).toEqual(["done", "done"]);
});

test("there is no such tool outside the daemon", async () => {
  const { project } = await createWorld("2027-05-01T08:00Z");
  expect((await project.play(["Hello."])).requests[0].tools).not.toContain("remind");
});
