import { chmodSync, readdirSync, rmSync, statSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, createProject, read, until, write } from "../support/project.ts";
import { JSON_OUT, meanwhile, ok, packsOf, storedText, storeOf, treeOf } from "./support.ts";

const MB = 1024 * 1024;
const YOLO = { args: ["--yolo"] };
// Comparisons of a `.git` leave out `hooks`, which the sandbox makes where it is missing, to mount it read-only.

test("with its store gone, undo says that it cannot, and changes nothing", async () => {
  const project = createProject();
  await project.play([write("a.txt", "a\n")]);
  rmSync(join(project.home, "undo"), { recursive: true });
  const run = await project.snaffle(["undo", "--yes"]);
  expect([run.code, project.has("a.txt")]).toEqual([1, true]);
  expect(run.stderr).toContain("Cannot undo");
});

test("with copies gone, undo names the file, and removes nothing that may be its only trace", async () => {
  const project = createProject();
  project.put("a.txt", "precious\n");
  await project.play([bash("mv a.txt b.txt")]);
  for (const copy of packsOf(storeOf(project))) rmSync(copy);
  const run = await project.snaffle(["undo", "--yes"]);
  expect([run.code, project.text("b.txt")]).toEqual([1, "precious\n"]);
  expect(run.stdout).toContain("a.txt: its copy is gone");
});

test("when snapshots fail the agent goes on, people are told, and undo does not reach for an older turn", async () => {
  const project = createProject();
  await project.play([write("older.txt", "a\n")]);
  const turns = join(storeOf(project), "copies");
  const breakStore = () => {
    rmSync(storeOf(project), { recursive: true });
    project.put(join(turns, "..", "turns"), "not a folder");
  };
  const run = await project.play([meanwhile(breakStore, bash("echo b > b.txt")), write("c.txt", "c\n")]);
  expect([run.code, run.stderr]).toEqual([0, expect.stringContaining("cannot be undone")]);

  expect((await project.snaffle(["undo", "--yes"])).stderr).toContain("Cannot undo");
  expect(["older.txt", "b.txt", "c.txt"].map(project.has)).toEqual([true, true, true]);
});

test("with snapshots off nothing is stored, file tools' changes are still reported, and undo declines", async () => {
  const project = createProject();
  await project.play([write("older.txt", "a\n")]);
  const stored = treeOf(storeOf(project));
  project.put("~/.snaffle/config.toml", "[undo]\nenabled = false\n");
  const run = await project.play([write("a.txt", "a\n"), bash("ls")], { args: JSON_OUT });

  expect(run.record().files_changed).toEqual(["a.txt"]);
  await project.play(["Only words."]);
  expect((await project.snaffle(["undo", "--yes"])).stderr).toContain("Cannot undo");
  expect([project.has("older.txt"), treeOf(storeOf(project))]).toEqual([true, stored]);
});

test("a turn that is killed in a command can be undone, without what the user did later, and no .git is touched", async () => {
  const project = createProject();
  project.put("a.txt", "old\n");
  project.put("gone.txt", "old\n");
  project.put("empty/file.txt", "old\n");
  project.git("init", "-q", "empty");
  project.git("init", "-q", "module");
  project.git("-C", "module", "commit", "--allow-empty", "-qm", "start");
  project.git("add", "module", "a.txt");
  const repositories = () => [".git", "empty/.git", "module/.git"].map((name) => treeOf(project.path(name), "hooks"));
  const [before, untouched] = [treeOf(project.workspace), repositories()];
  const run = await project.begin([
    write("first.txt", "1\n"),
    bash("rm gone.txt; echo new | tee a.txt empty/file.txt module/b.txt; touch ready; sleep 5"),
  ]);
  await until(() => project.has("ready"));
  const turns = join(storeOf(project), "turns");
  const journal = join(
    turns,
    readdirSync(turns).find((name) => name.endsWith(".jsonl")),
  );
  await until(() => statSync(journal).mtimeMs > statSync(project.path("ready")).ctimeMs);
  run.child.kill("SIGKILL");
  await run.ended;
  await until(() => Date.now() > statSync(journal).mtimeMs + 300);
  project.put("mine.txt", "mine\n");

  expect(await ok(project, "undo", "--yes")).toMatch(/after snaffle was killed.*\n {2}mine\.txt/);
  expect(treeOf(project.workspace)).toEqual({ ...before, "mine.txt": expect.stringContaining("mine") });
  expect(repositories()).toEqual(untouched);
});

test("a killed turn whose copies are gone is not undone, and no file is taken for new", async () => {
  const project = createProject();
  project.put("a.txt", "old\n");
  const written = Date.now();
  await until(() => Date.now() > written + 50);
  const run = await project.begin([bash("touch ready; sleep 5")]);
  await until(() => project.has("ready"));
  run.child.kill("SIGKILL");
  await run.ended;
  for (const pack of packsOf(storeOf(project))) rmSync(pack);

  expect((await project.snaffle(["undo", "--yes"])).stderr).toContain("Cannot undo");
  expect(project.text("a.txt")).toBe("old\n");
});

test("a home folder with 40 GB of data keeps to the budget, says what it skips, and copies no keys", async () => {
  const project = createProject({ git: false });
  project.put("~/.snaffle/config.toml", "[undo]\nmax_store_mb = 4\n");
  project.put("~/.ssh/id_ed25519", "PRIVATE-KEY");
  project.put("~/notes.txt", "old\n");
  project.put("~/data/huge.bin", "");
  truncateSync(project.path("~/data/huge.bin"), 40_000 * MB);
  for (let at = 0; at < 12; at++) project.put(`~/data/${at}.bin`, Buffer.alloc(MB / 2));
  const cwd = project.userHome;
  const run = await project.play([bash("echo new > notes.txt; mv data/huge.bin moved.bin")], { ...YOLO, cwd });
  const undone = await project.snaffle(["undo", "--yes"], { cwd });

  expect(run.stderr).toMatch(/Snapshots skip \d+ paths \(data\//);
  expect(undone.stdout).toContain("data/huge.bin: there is no copy: it is over undo.max_file_mb");
  expect([project.text("~/notes.txt"), project.has("~/moved.bin")]).toEqual(["old\n", true]);
  expect(storedText(project).length).toBeLessThan(4 * MB);
  expect(storedText(project)).not.toContain("PRIVATE-KEY");
  expect(readdirSync(join(storeOf(project), "turns")).filter((name) => !/\.(jsonl|undone)$/.test(name))).toEqual([]);
});

test("over the budget, the oldest turns go and the newest still undo", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "[undo]\nmax_store_mb = 1\n");
  for (let turn = 0; turn < 7; turn++) await project.play([bash(`yes ${turn} | head -c 150000 > a.txt`)]);
  expect(storedText(project).length).toBeLessThan(MB);
  expect(readdirSync(join(storeOf(project), "turns")).length).toBeLessThan(7);
  await ok(project, "undo", "--yes");
  expect(project.text("a.txt")).toBe("5\n".repeat(75_000));
});

test("a new store clears away old ones whose workspace is gone", async () => {
  const project = createProject();
  const stores = { gone: "/no/such/folder", there: project.root };
  for (const [name, workspace] of Object.entries(stores)) {
    project.put(`~/.snaffle/undo/${name}/workspace`, workspace);
    project.put(`~/.snaffle/undo/${name}/turns/1.jsonl`, "");
    utimesSync(project.path(`~/.snaffle/undo/${name}/turns`), 1, 1);
  }
  await project.play([write("a.txt", "a\n")]);
  expect(Object.keys(stores).map((name) => project.has(`~/.snaffle/undo/${name}`))).toEqual([false, true]);
});

test("a turn that only reads leaves no journal", async () => {
  const project = createProject();
  project.put("a.txt", "a\n");
  await project.play([read("a.txt"), bash("cat a.txt")]);
  expect(readdirSync(join(storeOf(project), "turns"))).toEqual([]);
  expect((await project.snaffle(["undo"])).stderr).toContain("Nothing to undo");
});

test("a large project borrows from git only true bytes, runs nothing of the repository's, and outlives its history", async () => {
  const project = createProject();
  const files = {
    "plain.txt": "plain\n",
    "crlf.txt": "a\r\nb\nc\r\n",
    "coded.rot": "same size\n",
    "dirty.txt": "one\n",
  };
  for (let at = 0; at < 2100; at++) project.put(`many/${at}.txt`, "filler\n");
  for (const [name, text] of Object.entries(files)) project.put(name, text);
  project.put(".gitattributes", "*.txt text=auto\n*.rot filter=rot\n");
  project.git("config", "filter.rot.clean", "tr a-z n-za-m");
  project.commit();
  const later = new Date(Date.now() + 1000);
  utimesSync(project.path(".git/index"), later, later);
  project.put("dirty.txt", "two\n");
  project.put("../spy", `#!/bin/sh\ntouch ${project.path("../ran")}\n`, 0o755);
  for (const key of ["core.fsmonitor", "filter.rot.clean", "filter.rot.smudge", "core.pager"])
    project.git("config", key, project.path("../spy"));
  chmodSync(project.path("plain.txt"), 0o600);
  const [before, repository] = [treeOf(project.workspace), treeOf(project.path(".git"), "hooks")];

  await project.play([bash("for each in *.txt *.rot many/7.txt; do echo x >> $each; done; rm many/8.txt")]);
  expect(storedText(project).match(/filler/g).length).toBeLessThan(30);
  expect(treeOf(project.path(".git"), "hooks")).toEqual(repository);
  rmSync(project.path(".git"), { recursive: true });
  await ok(project, "undo", "--yes");
  expect([treeOf(project.workspace), project.has("../ran")]).toEqual([before, false]);
});
