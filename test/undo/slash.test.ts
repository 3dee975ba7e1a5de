// The slash commands, through the protocol, as a front calls them.
import { expect, onTestFinished, test } from "vitest";
import { openSession } from "../../src/client/session.ts";
import { createHost } from "../../src/host/host.ts";
import { BUILT_IN_PLUGINS } from "../../src/main/plugins.ts";
import { bash, createProject, write } from "../support/project.ts";
import { ok } from "./support.ts";

async function converse(steps, settings = {}) {
  const project = createProject();
  const model = await project.serve(steps);
  const host = createHost({ env: { ...project.env, ...model.env }, plugins: BUILT_IN_PLUGINS });
  onTestFinished(() => host.close());
  const session = await openSession(host.connect(), { workspace: project.workspace, attended: true, settings });
  let answers = [];
  await session.watch(0, ({ event }) => {
    if (event?.type !== "question.asked") return;
    const wanted = answers.shift();
    const choice = event.question.choices.find(({ label }) => label === wanted)?.id;
    queueMicrotask(() => session.call("session.answer", { questionId: event.id, answer: { choice } }));
  });
  /** Runs a command, picking the choices with these labels. */
  async function slash(name, ...labels) {
    answers = labels;
    await expect.poll(async () => (await session.call("session.status", {})).running).toBe(false);
    return session.call("session.command", { name, argument: "" });
  }
  return { project, slash, say: session.run, lastPrompt: () => JSON.stringify(model.requests.at(-1).blocks) };
}

test("/diff shows the turn, /undo asks, and /redo does not", async () => {
  const { project, slash, say } = await converse([bash("echo a > a.txt")]);
  await say("Make a.");
  expect((await slash("diff")).views).toMatchObject([{ type: "diff", files: [{ path: "a.txt", change: "added" }] }]);
  const seen = [];
  for (const command of [["undo", "Cancel"], ["undo", "Undo"], ["redo"]]) {
    await slash(...command);
    seen.push(project.has("a.txt"));
  }
  expect(seen).toEqual([true, false, true]);
});

test("the command line undoes a turn of a session that is open and idle, and its model is told", async () => {
  const { project, say, lastPrompt } = await converse([write("a.txt", "a\n")]);
  await say("Make a.");
  await ok(project, "undo");
  await say("Go on.");
  expect([project.has("a.txt"), project.logs().length]).toEqual([false, 1]);
  expect(lastPrompt()).toContain("The user undid");
});

test.for([
  ["The conversation and the files", { files: false, remembered: false, told: false, draft: "Make b." }],
  ["The conversation only", { files: true, remembered: false, told: false, draft: "Make b." }],
  ["The files only", { files: false, remembered: true, told: true, draft: undefined }],
])("/rewind takes back: %s", async ([what, { files, remembered, told, draft }]) => {
  const { project, slash, say, lastPrompt } = await converse(
    ["a", "b", "c"].flatMap((name) => [write(`${name}.txt`, "x\n"), "Made."]),
  );
  for (const name of ["a", "b", "c"]) await say(`Make ${name}.`);
  const result = await slash("rewind", "Make b.", what);
  expect((await say("Go on.")).outcome).toBe("done");

  expect(["a.txt", "b.txt", "c.txt"].map(project.has)).toEqual([true, files, files]);
  expect(["Make a.", "Make c.", "The user undid"].map((text) => lastPrompt().includes(text))).toEqual([
    true,
    remembered,
    told,
  ]);
  expect(result.draft).toBe(draft);
});

test("in a conversation, the check runs only after a turn that could have changed files", async () => {
  const { say } = await converse(["An answer.", write("a.txt", "a\n")], { verify: "true" });
  expect((await say("A question?")).check).toBeNull();
  expect((await say("Make a.")).check).toMatchObject({ passed: true });
});
