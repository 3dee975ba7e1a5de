// The panes' methods, on the built daemon.
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { bash, call as tool, createProject, edit, KEY, read, until, write } from "../support/project.ts";

const NUMBERS = Array.from({ length: 30 }, (_, at) => `line ${at + 1};\r\n`).join("");

async function open(project, steps = [], params = {}) {
  const model = await project.serve(steps);
  const daemon = await runDaemon(project, model.env);
  return { model, daemon, ...(await daemon.session({ settings: { permission: "yolo" }, ...params })) };
}

test("a hunk is reverted beside the user's own edit, comes back, and leaves undo working", async () => {
  const project = createProject();
  project.put("a.txt", NUMBERS);
  project.put("old/gone.txt", "gone\n");
  const { call, run, model } = await open(project, [
    read("a.txt"),
    [edit("a.txt", "line 2;", "two;"), edit("a.txt", "line 28;", "eight;"), write("new.txt", "new\n")],
    bash("rm -r old; printf '\\0\\1' > data.bin"),
  ]);
  await run("Change things.");
  const mine = (text) => `mine\r\n${text}`.replace("line 15;", "fifteen;");
  const changed = mine(project.text("a.txt"));
  project.put("a.txt", changed);
  const hunks = async () => (await call("review.get", {})).files.flatMap((file) => file.hunks);
  const set = (hunk, state) => call("review.set", { hunk: hunk.id, state });
  const [first, second, ...whole] = await hunks();

  await set(second, "reverted");
  await set(second, "reverted");
  expect(project.text("a.txt")).toBe(mine(NUMBERS.replace("line 2;", "two;")));
  for (const hunk of whole) await set(hunk, "reverted");
  expect(["data.bin", "new.txt", "old/gone.txt"].map(project.has)).toEqual([false, false, true]);
  expect((await hunks()).map(({ state }) => state)).toEqual(["applied", ...Array(4).fill("reverted")]);
  await run("Go on.");
  expect(model.requests.at(-1).text).toMatch(/The user reverted this change of yours to a\.txt[^]*\+eight;/);

  for (const hunk of [second, ...whole]) await set(hunk, "applied");
  expect(project.text("a.txt")).toBe(changed);
  expect(["data.bin", "new.txt", "old/gone.txt"].map(project.has)).toEqual([true, true, false]);

  project.put("a.txt", changed.replace("two;", "deux;"));
  await expect(set(first, "reverted")).rejects.toThrow("a.txt was left as it is: these lines have changed again");
  project.put("a.txt", changed);
  await set(first, "reverted");
  await call("session.command", { name: "undo", argument: "--yes" });
  expect(project.text("a.txt")).toBe(mine(NUMBERS));
});

test("git_commit leaves out a reverted hunk, and the review shows no key", async () => {
  const project = createProject();
  project.put("a.txt", `${KEY}\n${NUMBERS}`);
  project.commit();
  const steps = [
    bash("sed -i.old 's/line 2;/two;/; s/line 28;/eight;/' a.txt; rm a.txt.old"),
    "Done.",
    tool("git_commit", { message: "Spell" }),
  ];
  const { call, run } = await open(project, steps, {
    settings: { permission: "yolo", verify: "true", git_commit: true },
  });
  await run("Change things.");
  const [first] = (await call("review.get", {})).files[0].hunks;
  expect(first.text).toContain("[secret:");
  await call("review.set", { hunk: first.id, state: "reverted" });
  await run("Commit.");
  expect(project.git("show", "HEAD:a.txt")).toBe(`${KEY}\n${NUMBERS.replace("line 28;", "eight;")}`);
});

test("nothing is reverted while the agent works, or by a page that is out of date", async () => {
  const project = createProject();
  const { call, run } = await open(project, [
    write("a.txt", "one\n"),
    "Done.",
    bash("echo two > a.txt; until [ -e go ]; do sleep 0.02; done"),
  ]);
  await run("First.");
  const [{ id: hunk }] = (await call("review.get", {})).files[0].hunks;
  const second = run("Second.");
  await until(() => project.text("a.txt") === "two\n");
  expect((await call("review.get", {})).turns.map(({ state }) => state)).toEqual(["done", "running"]);
  await expect(call("review.set", { hunk, state: "reverted" })).rejects.toThrow("The agent is working");
  project.put("go", "");
  await second;
  await expect(call("review.set", { hunk, state: "reverted" })).rejects.toThrow("has changed this file since");
  expect(project.text("a.txt")).toBe("two\n");
});

test("git's status runs nothing that the repository configures", async () => {
  const project = createProject();
  for (const name of ["same", "changed", "removed"]) project.put(`sub/${name}.txt`, "one\n");
  project.put(".gitignore", "out\n");
  project.put(".gitattributes", "* filter=note\n");
  project.commit();
  const note = `touch ${project.path("~/ran")}`;
  project.git("config", "filter.note.clean", `${note}; cat`);
  project.git("config", "core.fsmonitor", `${note}; false`);
  project.put("sub/changed.txt", "two\n");
  project.put("sub/fresh/é.txt", "");
  project.put("sub/out/x", "");
  rmSync(project.path("sub/removed.txt"));
  utimesSync(project.path("sub/same.txt"), 1, 1);

  const { call } = await open(project, [], { workspace: project.path("sub") });
  const { marks } = await call("files.marks", {});
  expect(marks).toEqual({
    "changed.txt": "modified",
    "removed.txt": "deleted",
    "fresh/": "untracked",
    "out/": "ignored",
  });
  expect(project.has("~/ran")).toBe(false);
  expect(readdirSync(project.home).filter((name) => name.startsWith("git-"))).toEqual([]);
  project.git("status");
  expect(project.has("~/ran")).toBe(true);
});

test("the viewer keeps to the workspace and to its limits, and shows no key", async () => {
  const project = createProject({ git: false });
  project.put("~/private.txt", "private");
  project.put(".env", `KEY=${KEY}\n`);
  project.put("long.log", "line\n".repeat(1e6));
  project.put("data.bin", "\0\0");
  symlinkSync(project.userHome, project.path("link"));
  execFileSync("mkfifo", [project.path("pipe")]);
  const { call } = await open(project);
  const view = (path) => call("files.read", { path });

  for (const path of ["link/private.txt", "../home/private.txt", project.path("~/private.txt")])
    await expect(view(path)).rejects.toThrow("leads out of the workspace");
  await expect(view("pipe")).rejects.toThrow("not a regular file");
  await expect(view("none")).rejects.toThrow("none is not there");
  expect((await view(".env")).text).toMatch(/^KEY=\[secret:\w+]\n$/);
  expect(await view("data.bin")).toEqual({ type: "binary", bytes: 2 });
  const { text, cut, bytes } = await view("long.log");
  expect([text.length <= 2 ** 19, cut, bytes]).toEqual([true, true, 5e6]);
  expect(await call("files.list", { path: "", limit: 2 })).toEqual({ names: ["link/", ".env"], more: 3 });
  expect(await call("files.marks", {})).toEqual({ marks: {}, more: 0 });
});

test("the agent's commands do not inherit the user's terminal, and it ends with a killed daemon", async () => {
  const project = createProject();
  const { call, connection, run, model, daemon } = await open(project, [bash("ls -l /dev/fd/")]);
  const { terminal } = await call("terminal.open", { columns: 80, rows: 24 });
  await connection.call("terminal.write", { terminal, text: "echo shell=$$\r" });
  const shell = async () =>
    /shell=(\d+)/.exec((await connection.call("terminal.read", { terminal, after: 0 })).text)?.[1];
  await until(shell);
  await run("List them.");
  expect(model.requests.at(-1).blocks.at(-1).text).toContain("total");
  expect(model.requests.at(-1).text).not.toContain("ptmx");

  const pid = await shell();
  await daemon.kill();
  await until(() => !execFileSync("ps", ["-axo", "pid=,stat="], { encoding: "utf8" }).match(`\\b${pid} [^Z]`));
});
