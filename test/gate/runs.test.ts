// Unattended runs of the built command.
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, call, createProject, read, write } from "../support/project.ts";

const JSON_OUT = ["--output-format", "json"];
const deniedIn = (run) => run.record().denials.map(({ target }) => target);
/** The words that a shell makes of a remedy. */
const wordsOf = (remedy) =>
  execFileSync("sh", ["-c", `printf '%s\\0' ${remedy}`], { encoding: "utf8" })
    .split("\0")
    .slice(0, -1);

const REMEDIES = {
  "a removal": { step: bash('rm -r "it\'s old" && rm -r docs'), done: (project) => !project.has("docs") },
  "a push": {
    step: bash("git commit -qm more --allow-empty && git push -q ../remote.git main"),
    done: (project) => project.has("../remote.git/refs/heads/main"),
  },
  "an unsandboxed command": {
    step: call("bash", { command: "sh -c 'echo x' > ../out.txt", unsandboxed: true }),
    done: (project) => project.has("../out.txt"),
  },
  "a write outside": { step: write("../[a] (b).txt", "x"), done: (project) => project.has("../[a] (b).txt") },
  "a write to .env": { step: bash("echo A=1 > .env"), done: (project) => project.has(".env") },
};

test.each(Object.keys(REMEDIES))("with nobody to ask, %s is refused, and the remedy really allows it", async (name) => {
  const { step, done } = REMEDIES[name];
  const project = createProject();
  for (const file of ["docs/a.md", "it's old/a.md"]) project.put(file, "");
  project.git("init", "-q", "--bare", "../remote.git");

  const refused = await project.play([step], { args: JSON_OUT });
  expect([refused.code, done(project)]).toEqual([5, false]);
  expect(refused.result(0).text).toContain("nobody is there to ask");
  const [{ remedy }] = refused.record().denials;
  expect(remedy).toMatch(/^--allowedTools /);

  const allowed = await project.play([step], { args: wordsOf(remedy) });
  expect([allowed.code, done(project)]).toEqual([0, true]);
});

test("no flag is offered for what a deny rule refuses", async () => {
  const run = await createProject().play([bash("touch a")], {
    args: [...JSON_OUT, "--disallowedTools", "Bash(touch:*)"],
  });
  expect(run.record().denials).toEqual([
    { tool: "bash", target: "touch a", reason: expect.stringContaining("Bash(touch:*)") },
  ]);
});

test("neither a command that does not parse nor a write that the sandbox stops is a denial", async () => {
  const project = createProject();
  const run = await project.play([bash("touch made\nif then"), bash("echo x > ../stray")]);
  expect(run.result(0)).toMatchObject({ isError: true, text: expect.stringContaining("does not parse") });
  expect([run.code, project.has("made"), project.has("../stray")]).toEqual([0, false, false]);
});

test("reads ask beyond the workspace and for secrets, through links too", async () => {
  const project = createProject();
  const free = [".env.example", "../shared/a.txt", "~/.claude/skills/a/SKILL.md", "~/.cargo/registry/a.rs"];
  const guarded = [".env", "../other/a.txt", "~/.aws/credentials"];
  for (const name of free) project.put(name, "free");
  for (const name of guarded) project.put(name, "guarded-text");
  symlinkSync(project.path("~/.aws/credentials"), project.path("link"));
  const steps = [...free, ...guarded, "link"].map((name) => read(project.path(name)));
  const run = await project.play([steps], { args: [...JSON_OUT, "--add-dir", "../shared"] });
  expect(steps.map((_, index) => run.result(index).isError === true)).toEqual([
    ...free.map(() => false),
    true,
    true,
    true,
    true,
  ]);
  expect(run.requests.at(-1).text).not.toContain("guarded-text");
});

test("a search leaves out secrets and denied files", async () => {
  const project = createProject();
  for (const name of ["a.txt", ".env", "private/b.txt"]) project.put(name, `needle in ${name}\n`);
  const run = await project.play([call("grep", { pattern: "needle" })], {
    args: ["--disallowedTools", "Read(private/**)"],
  });
  expect(run.result(0).text).toContain("a.txt");
  expect(run.result(0).text).not.toMatch(/needle in (\.env|private)/);
});

test("even a broad allow lets no file tool plant code or change snaffle's home", async () => {
  const project = createProject();
  const names = [".git/hooks/pre-commit", "sub/.git/config", ".env.local", "~/.snaffle/config.toml", "~/.bashrc"];
  const steps = [...names, "fine.txt"].map((name) => write(project.path(name), "x"));
  const run = await project.play([steps], { args: [...JSON_OUT, "--allowedTools", "Edit,Write,Edit(**)"] });
  expect([names.filter(project.has), project.has("fine.txt"), deniedIn(run).length]).toEqual([[], true, names.length]);
});

test("manual asks before an edit that no rule covers", async () => {
  const project = createProject();
  const steps = [write("docs/a.md", "x"), write("b.md", "x"), read("docs/a.md"), bash("ls")];
  const run = await project.play(steps, { args: [...JSON_OUT, "--manual", "--allowedTools", "Edit(docs/**)"] });
  expect([project.has("docs/a.md"), project.has("b.md"), deniedIn(run)]).toEqual([true, false, ["b.md"]]);
});

test("a rule can name a tool", async () => {
  const project = createProject();
  project.put("a.txt", "text");
  const run = await project.play([call("find", { pattern: "*" }), read("a.txt")], {
    args: [...JSON_OUT, "--disallowedTools", "Glob"],
  });
  expect(run.record().denials.map(({ tool }) => tool)).toEqual(["find"]);
});

test("with no sandbox, only commands that are known to only read run unasked", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "[sandbox]\nenabled = false\n");
  const asked = ["touch a", "sh build.sh", "echo x > a", "cat ../secret.txt", "cd .. && ls"];
  const run = await project.play(
    ["git status | head -1", ...asked].map((command) => bash(command)),
    { args: JSON_OUT },
  );
  expect(run.result(0).text).toContain("On branch main");
  expect([deniedIn(run), project.has("a")]).toEqual([asked, false]);
});

test("undo brings back what an allowed reset discarded", async () => {
  const project = createProject();
  project.put("essay.md", "draft\n");
  project.commit();
  project.put("essay.md", "an evening's work\n");
  await project.play([bash("git reset --hard")], { args: ["--allowedTools", "Bash(git reset:*)"] });
  expect(project.text("essay.md")).toBe("draft\n");
  await project.snaffle(["undo", "--yes"]);
  expect(project.text("essay.md")).toBe("an evening's work\n");
});
