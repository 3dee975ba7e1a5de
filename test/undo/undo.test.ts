import { closeSync, linkSync, mkdirSync, openSync, readFileSync, rmSync, symlinkSync, writeSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, createProject, edit, read, until, write } from "../support/project.ts";
import { JSON_OUT, meanwhile, numbered, ok, treeOf } from "./support.ts";

const YOLO = { args: ["--yolo"] };

test("diff, undo and redo cover file tools and commands, and leave the user's edits", async () => {
  const project = createProject();
  project.put("list.txt", numbered(9));
  project.put("old.txt", "old\n");
  const run = await project.play(
    [
      bash("sed -i 's/line 1/first/' list.txt; rm old.txt"),
      meanwhile(() => {
        project.put("list.txt", numbered(9, { 1: "first", 5: "mine" }));
        project.put("mine.txt", "mine\n");
      }, bash("sed -i 's/line 9/last/' list.txt")),
      write("new/deep/file.txt", "new\n"),
    ],
    { args: JSON_OUT },
  );
  const made = treeOf(project.workspace);
  expect(run.record().files_changed).toEqual(["list.txt", "new/deep/file.txt", "old.txt"]);

  const diff = await ok(project, "diff");
  expect(diff.match(/^[+-]\w.*/gm)).toEqual(["-line 1", "+first", "-line 9", "+last", "+new", "-old"]);
  expect(JSON.parse(await ok(project, "diff", "--json")).at(-1)).toMatchObject({ path: "old.txt", change: "removed" });

  expect(await ok(project, "undo", "--yes")).toMatch(/restored list\.txt \(other edits kept\)[^]*removed {2}new\/\n/);
  expect(project.text("list.txt")).toBe(numbered(9, { 5: "mine" }));
  expect(Object.keys(treeOf(project.workspace))).toEqual(["list.txt", "mine.txt", "old.txt"]);
  await ok(project, "redo");
  expect(treeOf(project.workspace)).toEqual(made);
});

test("each undo goes a turn further back, past turns that changed nothing, and redo retraces them", async () => {
  const project = createProject({ git: false });
  project.put("n.txt", "0\n");
  for (const command of ["echo 1 > n.txt", "echo 2 > n.txt", "touch n.txt; ls"]) await project.play([bash(command)]);
  const seen = [];
  for (const args of [["undo", "-y"], ["undo", "-y"], ["undo", "-y"], ["redo"], ["redo"], ["redo"]])
    seen.push(`${(await project.snaffle(args)).code}:${project.text("n.txt").trim()}`);
  expect(seen).toEqual(["0:1", "0:0", "1:0", "0:1", "0:2", "1:2"]);
});

test("without a terminal, only what is certainly the agent's is undone unasked", async () => {
  const project = createProject();
  await project.play([bash("echo x > by-command.txt")]);
  await project.play([write("by-tool.txt", "x\n")]);
  await ok(project, "undo");
  const asked = await project.snaffle(["undo"]);

  expect([project.has("by-tool.txt"), project.has("by-command.txt"), asked.code]).toEqual([false, true, 1]);
  expect(asked.stderr).toMatch(/probably[^]*by-command\.txt[^]*--yes/);
});

test("undo in one session leaves another's files and the user's, and asks about a file changed since", async () => {
  const project = createProject();
  for (const name of ["a.ts", "b.ts", "c.ts"]) project.put(name, numbered(5));
  const first = await project.play([read("a.ts"), edit("a.ts", "line 1", "one")], { args: JSON_OUT });
  await project.play([read("b.ts"), edit("b.ts", "line 1", "two"), read("a.ts"), edit("a.ts", "line 5", "two")]);
  project.put("c.ts", "mine\n");
  const undo = ["undo", "--session", first.record().session_id.slice(0, 6)];

  expect((await project.snaffle(undo)).stderr).toContain("a.ts (other edits kept)");
  expect(project.text("a.ts")).toContain("one");
  await ok(project, ...undo, "--yes");
  expect(["a.ts", "b.ts", "c.ts"].map(project.text)).toEqual([
    numbered(5, { 5: "two" }),
    numbered(5, { 1: "two" }),
    "mine\n",
  ]);
});

test("a running turn cannot be undone, and what another session writes during its command is not its own", async () => {
  const project = createProject();
  const slow = await project.begin([bash("echo a > a.txt; until [ -e b.txt ]; do sleep 0.02; done; sleep 0.3")], {
    args: JSON_OUT,
  });
  await until(() => project.has("a.txt"));
  expect((await project.snaffle(["undo", "--yes"])).stderr).toContain("still working");
  await project.play([write("b.txt", "b\n")]);
  await slow.ended;

  await ok(project, "undo", "--yes", "--session", slow.record().session_id);
  expect(["a.txt", "b.txt"].map(project.has)).toEqual([false, true]);
});

test("edits that clash are named and left, until --force, which redo takes back", async () => {
  const project = createProject();
  project.put("a.txt", "old\n");
  await project.play([bash("echo agent > a.txt; echo b > b.txt")]);
  project.put("a.txt", "mine\n");
  const partly = await project.snaffle(["undo", "--yes"]);

  expect([partly.code, project.text("a.txt"), project.has("b.txt")]).toEqual([1, "mine\n", false]);
  expect(partly.stdout).toMatch(/Not restored:\n {2}a\.txt: .*clash[^]*--force/);
  await ok(project, "redo");
  await ok(project, "undo", "--yes", "--force");
  expect(project.text("a.txt")).toBe("old\n");
  await ok(project, "redo");
  expect(project.text("a.txt")).toBe("mine\n");
});

test("redo keeps edits made since the undo, and says where the bytes are that it could not place", async () => {
  const project = createProject();
  project.put("a.txt", numbered(5));
  await project.play([bash("sed -i 's/line 1/agent/' a.txt; echo agent > b.txt")]);
  await ok(project, "undo", "--yes");
  project.put("a.txt", numbered(5, { 5: "mine" }));
  project.put("b.txt", "mine\n");
  const { stdout } = await project.snaffle(["redo"]);

  expect(["a.txt", "b.txt"].map(project.text)).toEqual([numbered(5, { 1: "agent", 5: "mine" }), "mine\n"]);
  expect(readFileSync(/before the undo: (.*)/.exec(stdout)[1], "utf8")).toBe("agent\n");
});

test("undo brings back the edits that git reset --hard discarded, and leaves git's own data alone", async () => {
  const project = createProject();
  project.put("a.txt", "committed\n");
  project.commit();
  project.put("a.txt", "hours of work\n");
  await project.play([bash("git reset --hard && git commit --allow-empty -m more")], YOLO);
  expect(project.text("a.txt")).toBe("committed\n");
  const repository = treeOf(project.path(".git"), "hooks");

  expect(await ok(project, "undo", "--yes")).toContain("leaves git's history");
  expect(project.text("a.txt")).toBe("hours of work\n");
  expect(treeOf(project.path(".git"), "hooks")).toEqual(repository);
});

test("a file tool's edit outside the workspace is undone", async () => {
  const project = createProject({ git: false });
  project.put("../other/notes.txt", "old\n");
  const path = project.path("../other/notes.txt");
  await project.play([read(path), edit(path, "old", "new")], { args: ["--yolo", "--add-dir", "../other"] });
  expect(project.text(path)).toBe("new\n");

  expect(await ok(project, "undo")).toContain(`restored ${path}`);
  expect(project.text(path)).toBe("old\n");
});

test("restoring never follows a link that has replaced a folder", async () => {
  const project = createProject();
  project.put("conf/a.txt", "a\n");
  project.put("../elsewhere/b.txt", "not the agent's\n");
  await project.play([bash('rm conf/a.txt; echo "not the agent\'s" > conf/b.txt')]);
  rmSync(project.path("conf"), { recursive: true });
  symlinkSync(project.path("../elsewhere"), project.path("conf"));
  const run = await project.snaffle(["undo", "--yes", "--force"]);

  expect(Object.keys(treeOf(project.path("../elsewhere")))).toEqual(["b.txt"]);
  expect(run.stdout + run.stderr).toContain("conf/a.txt: its folder is gone");
});

test("a folder that the agent made stays while the user has files in it", async () => {
  const project = createProject();
  await project.play([write("docs/agent.md", "a\n")]);
  project.put("docs/mine.md", "m\n");
  await ok(project, "undo");
  expect(Object.keys(treeOf(project.workspace))).toEqual(["docs", "docs/mine.md"]);
});

test("small ignored files and a tracked build folder are covered, and what is not is named", async () => {
  const project = createProject();
  project.put(".gitignore", "*.local\n/dist\nnode_modules/\n");
  for (const name of ["db.local", "src/build/make.ts", "dist/out.js", "node_modules/x/index.js"])
    project.put(name, "old\n");
  await project.play([bash("echo new | tee db.local src/build/make.ts dist/out.js node_modules/x/index.js")]);

  expect(await ok(project, "undo", "--yes")).toMatch(/not covered: (dist, node_modules|node_modules, dist)/);
  expect(["db.local", "src/build/make.ts", "dist/out.js"].map(project.text)).toEqual(["old\n", "old\n", "new\n"]);
});

test("a nested repository that was renamed is not removed for being new", async () => {
  const project = createProject();
  project.git("init", "-q", "lib");
  await project.play([bash("mv lib/.git lib/history; echo x > lib/new.txt")], YOLO);
  const { stdout } = await project.snaffle(["undo", "--yes"]);

  expect(["lib/history/HEAD", "lib/new.txt"].map(project.has)).toEqual([true, false]);
  expect(stdout).toMatch(/lib\/\.git: .*\n {2}lib\/history: it was moved here/);
});

test("a write that raises no event is still found", async () => {
  const project = createProject();
  project.put("a.txt", "old\n");
  mkdirSync(project.path("node_modules"));
  await project.play([bash("ln a.txt node_modules/link && echo new > node_modules/link")]);
  await ok(project, "undo", "--yes");
  expect(project.text("a.txt")).toBe("old\n");
});

test("files with several names are undone and redone under each", async () => {
  const project = createProject();
  for (const name of ["a.txt", "c.txt"]) project.put(name, "old\n");
  linkSync(project.path("a.txt"), project.path("b.txt"));
  const before = treeOf(project.workspace);
  await project.play([bash("echo x | tee -a a.txt c.txt; mkdir n; for i in $(seq 9); do ln c.txt n/$i; done")]);
  const made = treeOf(project.workspace);
  await ok(project, "undo", "--yes");
  expect(treeOf(project.workspace)).toEqual(before);
  await ok(project, "redo");
  expect(treeOf(project.workspace)).toEqual(made);
});

test("a flood of events loses no change", async () => {
  const project = createProject();
  project.put("sub/a.txt", "old\n");
  const flood = () => {
    // While snaffle is stopped, the kernel's queue overflows and drops the last edit's event.
    run.child.kill("SIGSTOP");
    const noise = [0, 1].map((n) => openSync(project.path(`noise-${n}`), "w"));
    for (let at = 0; at < 20_000; at++) writeSync(noise[at % 2], "x");
    for (const file of noise) closeSync(file);
    project.put("sub/a.txt", "mine\n");
    run.child.kill("SIGCONT");
  };
  const run = await project.begin([bash("true"), meanwhile(flood, bash("echo agent > sub/a.txt"))]);
  await run.ended;
  await ok(project, "undo", "--yes");
  expect([project.text("sub/a.txt"), project.has("noise-0")]).toEqual(["mine\n", true]);
});

test("the model hears once of an undo, and of a redo, when the session goes on", async () => {
  const project = createProject();
  await project.play([write("a.txt", "a\n")], { prompt: "Make a." });
  const told = async () =>
    JSON.stringify((await project.play([], { args: ["--continue"] })).requests[0].blocks).match(
      /The user (undid|brought back).*?a\.txt/g,
    );

  await ok(project, "undo");
  expect(await told()).toHaveLength(1);
  expect(await told()).toHaveLength(1);
  await ok(project, "redo");
  expect((await told())[1]).toContain("brought back");
});

test("a folder that the agent made goes with the caches in it", async () => {
  const project = createProject();
  await project.play([bash("mkdir -p pkg/__pycache__ && touch pkg/a.py pkg/__pycache__/a.pyc")]);
  await ok(project, "undo", "--yes");
  expect(project.has("pkg")).toBe(false);
});
