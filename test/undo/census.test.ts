import { chmodSync, readdirSync, renameSync, rmSync, statSync, truncateSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, createProject, until } from "../support/project.ts";
import { ok, storeOf, takeCensus, treeOf } from "./support.ts";

/** Gives the tree as undo brings it back. */
async function wipeAndUndo(project, env = {}) {
  await project.play([bash("rm -r many")], { args: ["--yolo"], env });
  expect(project.has("many")).toBe(false);
  await ok(project, "undo", "--yes");
  return treeOf(project.workspace);
}

/** Changes that leave a folder's own times, or its files' times, as they were. */
function meddle(project) {
  const { mtime } = statSync(project.path("many/0/4.txt"));
  project.put("many/0/4.txt", "FILLER 4\n");
  utimesSync(project.path("many/0/4.txt"), mtime, mtime);
  chmodSync(project.path("many/0/8.txt"), 0o600);
  renameSync(project.path("many/1"), project.path("aside"));
  renameSync(project.path("many/2"), project.path("many/1"));
  renameSync(project.path("aside"), project.path("many/2"));
  rmSync(project.path("many/3/3.txt"));
  project.put("many/3/new.txt", "new\n");
}

test.for(["works", "fails"])("what the user changes between turns is safe too, where find %s", async (how) => {
  const project = createProject({ git: false });
  await takeCensus(project);
  meddle(project);
  project.put("../bin/find", "#!/bin/sh\nexit 1\n", 0o755);
  const before = treeOf(project.workspace);
  expect(
    await wipeAndUndo(project, how === "fails" ? { PATH: `${project.path("../bin")}:${project.env.PATH}` } : {}),
  ).toEqual(before);
});

test.for([
  ["its copies are gone", (store) => rmSync(`${store}/copies`, { recursive: true })],
  ["it is cut short", (store) => truncateSync(`${store}/census-1`, 5000)],
] as const)("a census is not believed when %s", async ([, damage]) => {
  const project = createProject({ git: false });
  await takeCensus(project);
  damage(storeOf(project));
  const before = treeOf(project.workspace);
  expect(await wipeAndUndo(project)).toEqual(before);
});

test("a census borrows from git across commits, and not once the repository is gone", async () => {
  const project = createProject();
  await takeCensus(project, 2400);
  project.put("a.txt", "a\n");
  project.commit();
  await project.play([bash("true")]);
  expect(readdirSync(`${storeOf(project)}/copies`).length).toBeLessThan(1200);
  rmSync(project.path(".git"), { recursive: true });
  project.git("init", "-q");
  const before = treeOf(project.workspace);
  expect(await wipeAndUndo(project)).toEqual(before);
});

test("a killed turn that began from a census can be undone", async () => {
  const project = createProject({ git: false });
  await takeCensus(project);
  const before = treeOf(project.workspace);
  const run = await project.begin([bash("rm many/0/0.txt many/1/1.txt; sleep 5")]);
  await until(() => !project.has("many/1/1.txt"));
  run.child.kill("SIGKILL");
  await run.ended;
  await ok(project, "undo", "--yes");
  expect(treeOf(project.workspace)).toEqual(before);
});

test("a write that raises no event is found in a folder that the turn never loaded", async () => {
  const project = createProject({ git: false });
  await takeCensus(project);
  project.put("node_modules/a", "");
  await project.play([bash("ln many/2/2.txt node_modules/link && echo new > node_modules/link")]);
  expect(project.text("many/2/2.txt")).toBe("new\n");
  await ok(project, "undo", "--yes");
  expect(project.text("many/2/2.txt")).toBe("filler 2\n");
});
