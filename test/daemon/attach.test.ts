import { expect, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { createProject, held, openTerminal, until, write } from "../terminal/support.ts";

test("attach starts work that outlives its window, and a later one sees how it went", async () => {
  const project = createProject();
  await runDaemon(project);
  const slow = held(write("a.txt", "a"));
  const first = await openTerminal([slow, "It is written."], { project, args: ["attach"] });
  first.enter("Write it.");
  await until(() => first.model.requests.length > 0);
  first.enter("/detach");
  expect(await first.ended).toBe(0);
  slow.release();
  await until(() => project.has("a.txt"));

  const second = await openTerminal([], { project, args: ["attach"], ready: "It is written." });
  expect([second.screen().includes("Write it."), project.logs().length]).toEqual([true, 1]);
});

test("two windows see one question, a flag holds for a session that is open, and the first answer wins", async () => {
  const project = createProject();
  await runDaemon(project);
  const first = await openTerminal(["Hello.", write("a.txt", "a")], { project, args: ["attach", "--yolo"] });
  first.enter("Hi.");
  await first.sees("Done");
  const refused = await openTerminal([], { project, args: ["attach", "--verify", "true"], ready: "" });
  expect([await refused.ended, refused.screen()]).toEqual([2, expect.stringContaining("open in the daemon")]);

  const second = await openTerminal([], { project, args: ["attach", "--manual"], ready: "manual ·" });
  second.enter("Write it.");
  await Promise.all([first.sees("enter confirms"), second.sees("enter confirms")]);
  first.type("1");
  await second.sees(/● write a.txt[^]*Done ·[^]*Say what to do/);
  expect(project.events().filter(({ type }) => type === "question.answered")).toHaveLength(1);
});

test("a window whose daemon dies says so once, and names the way back", async () => {
  const project = createProject();
  const daemon = await runDaemon(project);
  const ui = await openTerminal([], { project, args: ["attach"], ready: "in the daemon" });
  ui.enter("Hi.");
  await ui.sees("Done ·");
  await daemon.kill();
  expect([await ui.ended, ui.all().match(/daemon is closed/g).length]).toEqual([1, 1]);
  expect(ui.screen()).toMatch(/To go on: snaffle attach \w+/);
});
