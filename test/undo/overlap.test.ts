import { expect, test } from "vitest";
import {
  bash,
  call,
  createProject,
  delegate,
  edit,
  JSON_OUTPUT,
  ROOT,
  scripts,
  task,
  write,
} from "../hands/support.ts";

test("undo covers every change of sub-agents whose commands and file tools overlap", async () => {
  const project = createProject();
  const briefs = ["a", "b", "c", "d", "e", "f"];
  const files = (brief) => Array.from({ length: 8 }, (_, index) => `${brief}/${index}.txt`);
  for (const file of briefs.flatMap(files)) project.put(file, "old\n");
  project.commit();
  const ways = [
    (file) => bash(`echo new > ${file}`),
    (file) => edit(file, "old", "new"),
    (file) => write(`${file}.new`, "new"),
  ];
  const steps = Object.fromEntries(briefs.map((brief, index) => [brief, files(brief).map(ways[index % 3])]));
  const run = await project.play([], {
    args: JSON_OUTPUT,
    ...scripts({ [ROOT]: [delegate(...briefs.map((brief) => task(brief)))], ...steps }),
  });

  expect(run.record().files_changed).toHaveLength(48);
  expect((await project.snaffle(["undo", "--yes"])).code).toBe(0);
  expect(project.git("status", "--porcelain")).toBe("");
});

test("undo covers what a timed-out command changes while the agent waits for it", async () => {
  const project = createProject();
  const command = "until test -e go; do sleep 0.05; done; sleep 1; echo new > late.txt";
  await project.play([
    call("bash", { command, timeout: 1000 }),
    [write("go", ""), call("process", { action: "wait" })],
  ]);

  expect(project.has("late.txt")).toBe(true);
  await project.snaffle(["undo", "--yes"]);
  expect(project.has("late.txt")).toBe(false);
});
