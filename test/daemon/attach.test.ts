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
