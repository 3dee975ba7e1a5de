import { readdirSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, createProject, KEY, read } from "../support/project.ts";
import { openSession } from "./session.ts";

const remember = (note, more = {}) => call("remember", { note, ...more });
const systemOf = ({ blocks }) => blocks.flatMap(({ role, text }) => (role === "system" ? text : [])).join("");
const notesOf = (project) => project.text(`~/.snaffle/memory/${readdirSync(project.path("~/.snaffle/memory"))[0]}`);

test("a note returns in the next session and in a worktree, and the session that wrote it is not told again", async () => {
  const project = createProject();
  const first = await project.play([[remember("Use pnpm."), remember("Port 81.", { session: true })]]);
  const resumed = await project.play([], { args: ["--continue"] });
  expect(systemOf(resumed.requests[0])).toBe(systemOf(first.requests[0]));
  expect(resumed.requests[0].text.match(/Use pnpm/g)).toHaveLength(1);
  expect(project.git("status", "--short")).toBe("");

  project.git("worktree", "add", "-q", "../tree");
  const next = await project.play([], { cwd: project.path("../tree") });
  expect(systemOf(next.requests[0])).toMatch(/- \d{4}-\d\d-\d\d Use pnpm\./);
  expect(next.requests[0].text).not.toContain("Port 81");
  project.put("../other/file", "");
  expect((await project.play([], { cwd: project.path("../other") })).requests[0].text).not.toContain("pnpm");
});

test("a file of notes that is a link stays one", async () => {
  const project = createProject();
  await project.play([remember("Use pnpm.")]);
  const file = project.path(`~/.snaffle/memory/${readdirSync(project.path("~/.snaffle/memory"))[0]}`);
  renameSync(file, project.path("~/notes.md"));
  symlinkSync(project.path("~/notes.md"), file);
  await project.play([remember("Port 81.")]);
  expect(project.text("~/notes.md")).toMatch(/Use pnpm.*Port 81/s);
});

test("sessions that write at once lose no note, repeat none, and store no key", async () => {
  const project = createProject();
  await Promise.all([1, 2, 3].map((n) => project.play([[remember(`Fact ${n}`), remember(`Key\n${KEY}`)]])));
  const notes = notesOf(project).match(/(?<=^- \S+ ).*/gm);
  expect(notes.sort()).toEqual(["Fact 1", "Fact 2", "Fact 3", expect.stringMatching(/^Key \[secret:/)]);
});

test("the model replaces a note only by words that name one", async () => {
  const project = createProject();
  const steps = [[remember("Node 18"), remember("Node tests are slow")], remember("Node 22", { forget: "Node" })];
  const run = await project.play([...steps, remember("Node 24", { forget: "Node 18" })]);
  expect(run.requests[2].text).toContain("2 notes hold those words");
  expect(notesOf(project).match(/Node .*/g)).toEqual(["Node tests are slow", "Node 24"]);
});

test("notes, a subfolder's instructions and a loaded skill outlast compaction", async () => {
  const project = createProject();
  project.put("sub/AGENTS.md", "Amounts are in cents.");
  project.put("sub/a.txt", "filler\n".repeat(1000));
  const steps = [remember("Port 81.", { session: true }), read("sub/a.txt"), call("skill", { name: "debug" })];
  const session = await openSession(project, steps);
  await session.say("Go.");
  await session.command("compact");
  const { text } = await session.say("Go on.");
  expect(text).not.toContain("filler");
  for (const kept of ["Port 81.", "Amounts are in cents.", "Reproduce the fault"]) expect(text).toContain(kept);
});

test("/memory shows, adds, edits and forgets, and the model hears of it", async () => {
  const project = createProject();
  const session = await openSession(project, []);
  await session.say("Hello.");
  for (const words of ["add One", "add Two", "edit 2 Three", "forget 1"]) await session.command("memory", words);
  expect((await session.command("memory")).views[0].rows).toEqual([["1", "project", expect.stringMatching(/ Three$/)]]);
  expect((await session.command("memory", "edit 1")).draft).toBe("/memory edit 1 Three");
  await expect(session.command("memory", "forget 7")).rejects.toThrow("There is no note 7");
  expect((await session.say("Again.")).text).toContain("The user added this note: Three");
});

test("past the cap, the newest notes are sent and the rest counted", async () => {
  const project = createProject();
  await project.play([remember("First")]);
  const [name] = readdirSync(project.path("~/.snaffle/memory"));
  project.put(
    `~/.snaffle/memory/${name}`,
    Array.from({ length: 200 }, (_, n) => `* ${`N${n}.`.padEnd(100, "x")}\r\n`).join(""),
  );
  const { text } = (await project.play([])).requests[0];
  expect(text).toMatch(/40 older notes left out.*\n- N40\.[^]*N199\./);
});

test("a folder that only claims to be a worktree gets none of that project's notes", async () => {
  const project = createProject();
  await project.play([call("remember", { note: "The staging host is tern." })]);
  project.put("~/unpacked/.git", `gitdir: ${project.workspace}/.git/worktrees/x\n`);
  const { requests } = await project.play([], { cwd: project.path("~/unpacked") });
  expect(requests[0].text).not.toContain("is tern");
});
