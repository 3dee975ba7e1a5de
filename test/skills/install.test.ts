import { readdirSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call, createProject, until } from "../support/project.ts";
import { openSession } from "./session.ts";

/** A repository of skills, and its URL. */
function publish(files) {
  const source = createProject();
  for (const [name, text] of Object.entries(files)) source.put(name, text, 0o755);
  source.commit();
  return Object.assign(source, { url: `file://${source.workspace}` });
}
const added = (project) => readdirSync(project.path("~/.snaffle/skills"));

test("skills are added from a repository or a folder, replaced only by force, and removed", async () => {
  const project = createProject();
  const source = publish({ "skills/a/SKILL.md": "One", "skills/a/run.sh": "true", ".claude/skills/b/SKILL.md": "Two" });
  const skills = (...args) => project.snaffle(["skills", ...args]);

  expect((await skills("add", source.url, "a")).stdout).toBe("Added a.\n");
  expect(statSync(project.path("~/.snaffle/skills/a/run.sh")).mode & 0o100).toBeTruthy();
  source.put("skills/a/SKILL.md", "Newer");
  expect((await skills("add", source.workspace)).stdout).toMatch(/Added b\.\nSkipped a: It is already there/);
  expect(project.text("~/.snaffle/skills/a/SKILL.md")).toBe("One");
  await skills("add", source.path("skills/a/SKILL.md"), "--force");
  expect((await skills("list")).stdout).toMatch(/^a +user +Newer/m);

  expect((await skills("remove", "b", "..")).code).toBe(2);
  expect(added(project)).toEqual(["a", "b"]);
  await skills("remove", "b");
  expect(added(project)).toEqual(["a"]);
});

test("a repository's names and links reach nothing outside it", async () => {
  const project = createProject();
  project.put("~/.ssh/id_rsa", "PRIVATE");
  const source = publish({ "a/SKILL.md": "---\nname: ../../plugins/x\n---\nOne", "b/SKILL.md": "Two" });
  symlinkSync(project.path("~/.ssh/id_rsa"), source.path("b/key"));
  source.commit();
  const { stdout } = await project.snaffle(["skills", "add", source.url]);
  expect(stdout).toMatch(/Skipped b: key leads out/);
  expect(added(project)).toEqual(["plugins-x"]);
});

test.for(["ext::touch made", "./missing", "file:///no/such/repository"])(
  "%s is refused with a reason",
  async (source) => {
    const project = createProject();
    const { code, stderr } = await project.snaffle(["skills", "add", source]);
    expect(stderr).toMatch(/is not a folder|could not be fetched/);
    expect([code === 0, project.has("made"), project.has("~/.snaffle/skills")]).toEqual([false, false, false]);
  },
);

test("the model installs a skill only with the user's yes, even in yolo", async () => {
  const project = createProject();
  const install = call("skill", { name: "a", install_from: publish({ "a/SKILL.md": "FRESH" }).url });
  expect((await project.play([install], { args: ["--yolo"] })).code).toBe(5);
  expect(project.has("~/.snaffle/skills/a")).toBe(false);

  const session = await openSession(project, [install, call("skill", { name: "a" })]);
  const turn = session.say("Install it.");
  await until(() => session.eventsOf("question.asked")[0]);
  await session.call("session.answer", {
    questionId: session.eventsOf("question.asked")[0].id,
    answer: { choice: "allow" },
  });
  expect((await turn).text).toMatch(/Added a\.[^]*FRESH/);
});
