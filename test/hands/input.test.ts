import { expect, test } from "vitest";
import { openInProcess } from "../support/host.ts";
import { createProject, latch } from "./support.ts";

test("an interruption stops a message that a hook is still holding", async () => {
  const project = createProject();
  const model = await project.serve([]);
  const [entered, released] = [latch(), latch()];
  const slow = { name: "slow", setup: (api) => void api.on("onInput", () => entered.open(released.after()())) };
  const session = await openInProcess(project, model, [slow]);
  const ended = session.run("Go.");
  await entered.after()();
  await session.call("session.interrupt", {});
  released.open();

  expect([(await ended).outcome, model.requests.length]).toEqual(["interrupted", 0]);
});

test("--add-dir needs a folder, and --verbose is accepted", async () => {
  const run = await createProject().play([], { args: ["--verbose", "--add-dir", "nope"] });

  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("--add-dir takes a folder")]);
});
