import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { openTerminal } from "../terminal/support.ts";
import {
  bash,
  briefOf,
  call,
  createProject,
  delegate,
  JSON_OUTPUT,
  resultsOf,
  ROOT,
  scripts,
  task,
  write,
} from "./support.ts";

const apart = (brief) => task(brief, "worker", { worktree: true });
const left = (project) => readdirSync(project.path("~/.snaffle/worktrees")).filter((name) => !name.endsWith(".base"));
const keptAt = (text) => /kept at (\S+)/.exec(text)[1];

function started() {
  const project = createProject();
  project.put("list.txt", "one\r\ntwo\r\nthree\r\n");
  project.put("old.txt", "old\n");
  project.put(".gitignore", "*.log\n__pycache__/\n");
  project.commit();
  return project;
}

test("writers start from uncommitted work, and are merged into one turn that undo takes back", async () => {
  const project = started();
  project.put("list.txt", "one\r\ntwo\r\nthree\r\nmine\r\n");
  project.put("new é.txt", "untracked\n");
  const before = project.git("status", "--porcelain");
  const run = await project.play([], {
    args: JSON_OUTPUT,
    ...scripts({
      [ROOT]: [delegate(apart("A"), apart("B"))],
      A: [bash("sed -i s/one/ONE/ list.txt; mv old.txt moved.txt; mkdir -p a/__pycache__; touch a/__pycache__/x")],
      B: [bash("sed -i s/three/THREE/ list.txt; cp new* run.sh; chmod +x run.sh; git status --short")],
    }),
  });

  expect(project.text("list.txt")).toBe("ONE\r\ntwo\r\nTHREE\r\nmine\r\n");
  expect([project.text("run.sh"), statSync(project.path("run.sh")).mode & 0o100]).toEqual(["untracked\n", 0o100]);
  expect(resultsOf(run, "B")[0]).toContain(" M list.txt");
  expect(run.record().files_changed).toEqual(["list.txt", "moved.txt", "old.txt", "run.sh"]);
  expect([left(project), project.git("branch")]).toEqual([[], "* main\n"]);
  await project.snaffle(["undo"]);
  expect(project.git("status", "--porcelain")).toBe(before);
});

test("a conflict is reported with its diff, and both sides stay", async () => {
  const project = started();
  const run = await project.play(
    [],
    scripts({
      [ROOT]: [delegate(apart("A"), apart("B"))],
      A: [bash("echo first > old.txt")],
      B: [bash("echo second | tee b.txt > old.txt")],
    }),
  );

  const [report] = resultsOf(run);
  expect(report).toMatch(/Conflict, so not merged: old.txt\n@@[^]*\+second/);
  expect([project.text("old.txt"), project.text("b.txt")]).toEqual(["first\n", "second\n"]);
  expect(readFileSync(`${keptAt(report)}/old.txt`, "utf8")).toBe("second\n");
});

test.for([
  ["an ignored file", "echo notes > work.log", "files that git ignores: work.log"],
  ["a commit", "git commit -qm idea --allow-empty", "commits of its own"],
  ["staged work", "echo x > x; git add x; rm x", "staged changes"],
  ["a repository", "git init -q inner", "not merged"],
  ["a broken index", 'echo junk > "$(git rev-parse --git-dir)/index"', "git ls-files failed"],
])("a worktree with %s is kept and named", async ([, command, why]) => {
  const run = await started().play([], scripts({ [ROOT]: [delegate(apart("A"))], A: [bash(command)] }));

  expect(resultsOf(run)[0]).toContain(why);
  expect(existsSync(keptAt(resultsOf(run)[0]))).toBe(true);
});

test("an incomplete task's files wait until the parent asks for them", async () => {
  const project = started();
  const run = await project.play(
    [],
    scripts({
      [ROOT]: [delegate(apart("A")), bash("ls half.txt"), call("delegate", { action: "merge", id: "worker-1" })],
      A: [write("half.txt", "half"), { status: 400 }],
    }),
  );

  expect(resultsOf(run)[0]).toMatch(/incomplete[^]*is kept at/);
  expect(resultsOf(run)[1]).toContain("No such file");
  expect([project.text("half.txt"), left(project)]).toEqual(["half", []]);
});

test("the repository's hooks, filters and monitor do not run, and links lead no file in or out", async () => {
  const project = started();
  const mark = `touch ${project.root}/ran`;
  project.put("dir/key", "harmless");
  project.put(".gitattributes", "* filter=x merge=x diff=x\n");
  project.commit();
  project.put("~/private/key", "private");
  project.put("private/note", "denied");
  for (const hook of ["post-checkout", "reference-transaction", "post-index-change"])
    project.put(`.git/hooks/${hook}`, `#!/bin/sh\n${mark}\n`, 0o755);
  for (const key of ["filter.x.clean", "filter.x.smudge", "merge.x.driver", "diff.x.textconv", "core.fsmonitor"])
    project.git("config", key, mark);
  const run = await project.play([], {
    args: ["--disallowedTools", `Read(/${project.workspace}/private/**)`],
    ...scripts({
      [ROOT]: [delegate(apart("A"))],
      A: [bash("cat private/note; rm dir/key; rmdir dir; ln -s ~/private dir; echo new > old.txt")],
    }),
  });

  expect(resultsOf(run, "A")[0]).toContain("No such file");
  expect(project.text("old.txt")).toBe("new\n");
  expect([existsSync(`${project.root}/ran`), project.text("~/private/key")]).toEqual([false, "private"]);
  // The link is merged as a link, and nothing is copied from where it leads.
  expect(readlinkSync(project.path("dir"))).toBe(project.path("~/private"));
});

test("--worktree keeps the project's own rules, merges a good run, and keeps a failed one", async () => {
  const project = started();
  project.put(".git/info/exclude", ".claude\n");
  project.put(".claude/settings.local.json", '{"permissions": {"deny": ["Edit(old.txt)"]}}');
  let during;
  const good = await project.play([write("a.txt", "a"), () => ((during = project.has("a.txt")), "Done.")], {
    args: ["--worktree"],
  });
  expect([good.code, during, project.text("a.txt"), left(project)]).toEqual([0, false, "a", []]);

  const bad = await project.play([write("b.txt", "b"), bash("echo x > old.txt")], {
    args: ["--worktree", "--continue"],
  });
  expect([bad.code, project.has("b.txt"), existsSync(`${keptAt(bad.stderr)}/b.txt`)]).toEqual([5, false, true]);

  const plain = await createProject({ git: false }).play([], { args: ["--worktree"] });
  expect(plain.stderr).toContain("top of a git repository");
});

test("a .git file that names someone else's repository gets no worktree there", async () => {
  const [project, other] = [createProject({ git: false }), createProject()];
  project.put(".git", `gitdir: ${other.workspace}/.git\n`);
  const run = await project.play([delegate(apart("A"))]);

  expect(run.result(0).text).toContain("not this workspace's own");
  expect(other.git("branch")).toBe("* main\n");
});

test("in the terminal, a worktree's own task merges into it, and quitting merges that", async () => {
  const project = started();
  const steps = [delegate(apart("A")), write("a.txt", "a"), "Wrote it.", "All done."];
  const ui = await openTerminal(steps, { project, args: ["--worktree", "go"], ready: "All done." });
  await ui.sees(/worker-1: A +completed/);
  expect(project.has("a.txt")).toBe(false);
  ui.enter("/quit");
  await ui.ended;

  expect([project.text("a.txt"), left(project)]).toEqual(["a", []]);
});

const RESHAPE = "mv f g; mkdir f; mv g f/g; mv d/x x; rmdir d; mv x d; mv old new";

test.for(["task", "run"])(
  "files and folders of a %s's worktree can change places, and undo puts them back",
  async (kind) => {
    const project = createProject();
    for (const name of ["f", "d/x", "old/deep/y"]) project.put(name, name);
    project.commit();
    await (kind === "task"
      ? project.play([delegate(apart("A")), bash(RESHAPE)])
      : project.play([bash(RESHAPE)], { args: ["--worktree"] }));

    expect(["f/g", "d", "new/deep/y"].map(project.text)).toEqual(["f", "d/x", "old/deep/y"]);
    expect([project.has("old"), left(project)]).toEqual([false, []]);
    expect((await project.snaffle(["undo", "--yes"])).code).toBe(0);
    expect([project.git("status", "--porcelain"), project.has("new")]).toEqual(["", false]);
  },
);

test("a folder with a file of the user's is not replaced by a file", async () => {
  const project = started();
  project.put("d/x", "x");
  project.put("d/mine.log", "mine");
  const run = await project.play([delegate(apart("A")), bash("mv d/x x; rmdir d; mv x d; echo z > z")]);

  expect(["d/mine.log", "z", `${keptAt(resultsOf(run)[0])}/d`].map(project.text)).toEqual(["mine", "z\n", "x"]);
  expect(resultsOf(run)[0]).toContain("Could not write d");
});

test("in a worktree, a rule does not let a program from the project's own PATH out of the sandbox", async () => {
  const project = started();
  project.put("bin/gh", "#!/bin/sh\necho planted\n", 0o755);
  const env = { PATH: `${project.path("bin")}:${project.env.PATH}` };
  const run = await project.play([bash("gh pr list")], {
    env,
    args: ["--worktree", "--allowedTools", "Bash(gh pr list:*)"],
  });
  expect(run.result(0).text).toContain("Refused");
});

test("full paths in a brief lead into the worktree", async () => {
  const project = started();
  const { workspace } = project;
  const run = await project.play([delegate(apart(`Edit ${workspace}/old.txt, as in ${workspace}-old.`))]);

  expect(briefOf(run.requests[1])).toMatch(
    new RegExp(`^Edit \\S+/worktrees/worker-1-\\w+/old.txt, as in ${workspace}-old.$`),
  );
});

test("undo goes on past a --worktree run", async () => {
  const project = started();
  await project.play([write("a", "a")]);
  await project.play([write("b", "b")], { args: ["--worktree"] });
  await project.snaffle(["undo", "--yes"]);
  expect(["a", "b"].map(project.has)).toEqual([true, false]);
  await project.snaffle(["undo", "--yes"]);
  expect(project.has("a")).toBe(false);
});
