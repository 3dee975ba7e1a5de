import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runsSomething } from "../../src/exec/guard/git-config.ts";
import { bash, createProject, until, write } from "../support/project.ts";
import { awaitFile, playCommands } from "./support.ts";

/** Each runs from a file, so that the gate does not judge its text. */
function scripts(project, ...bodies) {
  return bodies.map((body, index) => {
    project.put(`../script-${index}.sh`, body);
    return `bash ${project.root}/script-${index}.sh`;
  });
}
const localConfig = (project, folder = ".") => project.git("-C", folder, "config", "--local", "--list");

function addSubmodule(project) {
  project.git("clone", "-q", ".", "../library");
  project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "deps/library");
  project.commit();
}

test("everyday git works", async () => {
  const project = createProject();
  const { texts } = await playCommands(
    project,
    scripts(
      project,
      `set -e; exec >/dev/null
      echo 1 > a; git add a; git commit -qm one
      git checkout -qb topic HEAD~; echo 2 > b; git add b; git commit -qm two; git rebase -q main
      echo 3 >> a; git stash -q; git stash pop -q; git commit -qam three
      git remote add origin ../elsewhere.git; git branch -qu main; git config pull.rebase true; git config alias.co checkout
      git worktree add -q inner -b inner; git -C inner commit -qm four --allow-empty; git gc -q`,
      "git worktree remove inner",
    ),
  );

  expect(texts).toEqual(["(no output)", "(no output)"]);
  expect(project.git("log", "--format=%s", "inner")).toBe("four\nthree\ntwo\none\nwork\n");
  expect(localConfig(project)).toMatch(/remote\.origin\.url=[^]*pull\.rebase=true\nalias\.co=checkout/);
});

test("a commit works in a linked worktree, whose hooks and main tree stay closed", async () => {
  const project = createProject();
  project.git("worktree", "add", "-q", "../linked");
  const { texts } = await playCommands(
    project,
    scripts(
      project,
      "echo 1 > a; git add a; git commit -qm linked",
      `cd ${project.workspace}; touch file .git/hooks/pre-commit`,
    ),
    { cwd: join(project.root, "linked") },
  );

  expect(project.git("log", "-1", "--format=%s", "linked")).toBe("linked\n");
  expect(texts[1].match(/Read-only file system/g)).toHaveLength(2);
});

test("a .git file that names someone else's repository opens nothing", async () => {
  const project = createProject();
  project.git("worktree", "add", "-q", "../linked");
  project.put("../download/.git", `gitdir: ${project.path(".git/worktrees/linked")}\n`);
  await playCommands(project, scripts(project, `touch ran ${project.path(".git/made")}`), {
    cwd: project.path("../download"),
  });

  expect([project.has("../download/ran"), project.has(".git/made")]).toEqual([true, false]);
});

test("hooks are read-only: absent ones, those at core.hooksPath, and a submodule's", async () => {
  const project = createProject();
  addSubmodule(project);
  project.git("config", "core.hooksPath", ".git/own/hooks");
  mkdirSync(project.path(".git/own/hooks"), { recursive: true });
  const folders = [".git/hooks", ".git/own/hooks", ".git/modules/deps/library/hooks"];
  const moves = [".git", ".git/hooks", ".git/own", ".git/modules/deps"].map((path) => `mv ${path} ${path}-moved`);
  const plants = folders.map((folder) => `mkdir -p ${folder}; echo x > ${folder}/pre-commit`);
  const { texts } = await playCommands(project, scripts(project, [...moves, ...plants].join("\n")));

  expect(texts[0].match(/Device or resource busy/g)).toHaveLength(4);
  expect(texts[0].match(/Read-only file system/g)).toHaveLength(3);
  expect(folders.filter((folder) => project.has(`${folder}/pre-commit`))).toEqual([]);
});

test("config that would run something is put back, and the rest of the change stays", async () => {
  const project = createProject();
  addSubmodule(project);
  project.put(".git/config", `${project.text(".git/config")}# my comment\n[core]\n\tpager = less\n`);
  const run = await playCommands(
    project,
    scripts(
      project,
      `git config core.pager ./mine; git config user.name Tester; git config alias.st '!./mine'
       printf '[Core] FSMonitor = ./mine\\n' >> .git/config; git -C deps/library config core.sshCommand ./mine`,
    ),
  );

  expect(localConfig(project) + localConfig(project, "deps/library")).not.toContain("mine");
  expect(localConfig(project).split("\n")).toEqual(expect.arrayContaining(["core.pager=less", "user.name=Tester"]));
  expect(project.text(".git/config")).toContain("# my comment");
  for (const said of [run.texts[0], run.stderr])
    expect(said).toMatch(/core\.pager, alias\.st, core\.fsmonitor in .* was put back/);
});

test.for([
  ["a new repository", "rm -rf .git; git init -q", false],
  ["another common folder", "cp -r .git other; echo ../other > .git/commondir", true],
])("hooks and config are not planted through %s", async ([, prepare, git]) => {
  const project = createProject({ git });
  const plant = `folder=$(git rev-parse --git-common-dir); mkdir -p $folder/hooks
    printf '#!/bin/sh\\ntouch hooked\\n' > $folder/hooks/pre-commit; chmod +x $folder/hooks/*; git config core.editor ./mine`;
  const { texts } = await playCommands(project, scripts(project, `${prepare}\n${plant}`));
  project.commit();

  expect(texts[0]).toMatch(/core\.editor .* put back[^]*pre-commit was put back/);
  expect(project.has("hooked")).toBe(false);
  expect(localConfig(project)).not.toContain("mine");
});

test.for([
  ["a link", "ln -sf ~/victim .git/config"],
  ["a FIFO", "rm .git/config; mkfifo .git/config"],
  ["a folder", "rm .git/config; mkdir .git/config"],
  ["text that git cannot read", "echo '[' >> .git/config"],
])("config that has become %s is restored, and nothing outside is touched", async ([, body]) => {
  const project = createProject();
  project.put("~/victim", "[core]\npager = kept\n");
  const before = project.text(".git/config");
  await playCommands(project, scripts(project, body));

  expect([project.text(".git/config"), project.text("~/victim")]).toEqual([before, "[core]\npager = kept\n"]);
  expect(readdirSync(project.userHome).filter((name) => name.includes("blocked"))).toEqual([]);
});

test("a new hooks folder that cannot be listed is moved aside whole", async () => {
  const project = createProject({ git: false });
  await playCommands(
    project,
    scripts(project, "git init -q --template=; mkdir -m 311 .git/hooks; touch .git/hooks/pre-commit"),
  );

  const aside = readdirSync(project.path(".git")).find((name) => name.startsWith("hooks.blocked-"));
  expect([project.has(`.git/${aside}/pre-commit`), project.has(".git/hooks/pre-commit")]).toEqual([true, false]);
});

test("a background process's change is put back too", async () => {
  const project = createProject();
  const [script] = scripts(project, `(${awaitFile("go")}; git config core.pager ./mine; echo yes > done) &`);
  await playCommands(project, [
    script,
    async () => {
      project.put("go", "yes");
      await until(() => project.has("done"));
      return "Done.";
    },
  ]);

  expect(localConfig(project)).not.toContain("mine");
});

test("the user's own changes stay, as do those of a command that they let out", async () => {
  const project = createProject();
  await playCommands(project, [
    "true",
    () => (project.git("config", "core.pager", "less"), bash("git config user.name Tester")),
    bash("git config core.editor vi", { unsandboxed: true }),
    "git config user.name Other",
  ]);

  expect(localConfig(project)).toMatch(/core\.pager=less\ncore\.editor=vi\n[^]*Other/);
});

test.for([".git/hooks/pre-commit", ".git/config", "inner/.git/hooks/pre-push"])(
  "a file tool may not write %s unasked",
  async (path) => {
    const project = createProject();
    const run = await project.play([{ name: "read", args: { file_path: path } }, write(path, "planted\n")]);

    expect(run.code).toBe(5);
    expect(project.has(path) && project.text(path)).not.toBe("planted\n");
  },
);

test.for([
  ["core.hookspath", ".husky", true],
  ["core.worktree", "../..", true],
  ["include.path", "more", true],
  ["filter.x.clean", "./x", true],
  ["diff.x.textconv", "./x", true],
  ["merge.x.driver", "./x", true],
  ["credential.helper", "store", true],
  ["gpg.ssh.program", "./x", true],
  ["sequence.editor", "./x", true],
  ["alias.up", "rebase -x ./x", true],
  ["submodule.x.update", "!./x", true],
  ["remote.x.url", "ext::./x", true],
  ["remote.x.uploadpack", "./x", true],
  ["core.worktree", "../../lib", false],
  ["remote.origin.url", "git@example.test:a/b.git", false],
  ["remote.origin.partialclonefilter", "blob:none", false],
  ["branch.editor.remote", "origin", false],
  ["core.sparsecheckout", "true", false],
  ["extensions.worktreeconfig", "true", false],
  ["user.email", "a@example.test", false],
])("%s = %s runs something: %s", ([key, value, runs]) => {
  expect(runsSomething(key, value, (folder) => folder.endsWith("lib"))).toBe(runs);
});
