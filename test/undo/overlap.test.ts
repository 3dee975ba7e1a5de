import { expect, test } from "vitest";
import {
  bash,
  call,
  createProject,
  delegate,
  edit,
  JSON_OUTPUT,
  resultsOf,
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

const meet = (own, other) => [bash(`touch ${own}; until test -e ${other}; do sleep 0.02; done`)];

test("a report says when its files may be another sub-agent's", async () => {
  const steps = { [ROOT]: [delegate(task("A"), task("B")), delegate(task("C"))], A: meet("a", "b"), B: meet("b", "a") };
  const run = await createProject().play([], scripts({ ...steps, C: [bash("touch c")] }));

  expect(resultsOf(run)[0]).toContain("Files changed, some perhaps by others at the same time: a, b");
  expect(resultsOf(run)[1]).toContain("Files changed: c");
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
