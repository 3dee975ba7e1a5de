import { chmodSync, renameSync, rmSync, statSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, createProject, until } from "../support/project.ts";
import { ok, packsOf, storedText, storeOf, takeCensus, treeOf } from "./support.ts";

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
  ["it is cut short", (store) => truncateSync(`${store}/census-2`, 500)],
  ["its copies are cut short", (store) => packsOf(store).forEach((pack) => truncateSync(pack, 1000))],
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
  expect(storedText(project).match(/filler/g)?.length ?? 0).toBeLessThan(1200);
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

test.for(["works", "fails"])("the first look at a large repository misses nothing, where find %s", async (how) => {
  const project = createProject();
  // Files at the top start the borrowing, so all that lies deeper is left to `find`.
  for (let at = 0; at < 2010; at++) project.put(`${at}.txt`, "filler\n");
  const names = ["plain", "private", "dirty", "0 1.000000000-2 644 odd\nname", "é", "deep/er/still", "né/x"];
  for (const name of names) project.put(`many/in/${name}`, `${name}, as committed\n`);
  project.put("many/in/crlf.txt", "a\r\nb\r\n");
  project.put(".gitattributes", "*.txt text=auto\n");
  project.put("many/in/old", "from 1969\n");
  utimesSync(project.path("many/in/old"), new Date(-1500), new Date(-1500));
  chmodSync(project.path("many/in/private"), 0o600);
  symlinkSync("plain", project.path("many/in/link"));
  project.commit();
  const later = new Date(Date.now() + 1000);
  utimesSync(project.path(".git/index"), later, later);
  project.put("many/in/dirty", "DIRTY, as committed\n");
  project.put("many/in/new/untracked", "new\n");
  project.put("../bin/find", "#!/bin/sh\nexit 1\n", 0o755);
  const env = how === "fails" ? { PATH: `${project.path("../bin")}:${project.env.PATH}` } : {};
  const before = treeOf(project.workspace);

  await project.play([bash("true")], { env });
  expect(storedText(project).match(/\w+, as committed/g)).toEqual(["DIRTY, as committed"]);
  rmSync(storeOf(project), { recursive: true });
  expect(await wipeAndUndo(project, env)).toEqual(before);
});

test("a file that has not changed is copied once, however many turns there are", async () => {
  const project = createProject({ git: false });
  project.put("a.txt", "precious\n");
  const written = Date.now();
  await until(() => Date.now() > written + 50);
  for (const turn of [1, 2, 3]) await project.play([bash(`echo ${turn} > b.txt`)]);
  expect(storedText(project).match(/precious/g)).toHaveLength(1);
});
