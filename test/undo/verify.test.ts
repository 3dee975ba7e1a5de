import { expect, test } from "vitest";
import { bash, call, createProject, edit, read, write } from "../support/project.ts";
import { JSON_OUT, meanwhile, numbered, ok } from "./support.ts";

const verifying = (command, ...more) => ({ args: ["--verify", command, ...JSON_OUT, ...more] });
const commit = (message = "Agent's work") => call("git_commit", { message });

test("a failure goes back to the model with both ends, and a mended check passes", async () => {
  const project = createProject();
  const check = "echo first-$((1+1)); seq 50000; echo last-$((2+2)); test -f b.txt";
  const run = await project.play(
    [write("a.txt", "a\n"), "Done.", write("b.txt", "b\n"), "Now done."],
    verifying(check),
  );
  const told = run.requests[2].blocks.at(-1).text;

  expect(told).toMatch(/exited with 1[^]*first-2[^]*left out[^]*last-4/);
  expect(told.length).toBeLessThan(40_000);
  expect(run.stderr).toMatch(/Running the check[^]*last-4[^]*check passed/);
  expect(run.record()).toMatchObject({
    outcome: "done",
    check: { command: check, passed: true, exit_code: 0, stale: false, tests_changed: [] },
  });
});

test("a check that stays red ends the run with 3 after verify_attempts", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", 'verify = "exit 7"\nverify_attempts = 2\n');
  const run = await project.play([], { args: JSON_OUT });
  expect([run.code, run.requests.length]).toEqual([3, 3]);
  expect(run.record()).toMatchObject({ outcome: "check_failed", check: { passed: false, exit_code: 7 } });
});

test("a check that hangs is stopped and fails", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", 'verify_timeout = "200ms"\nverify_attempts = 0\n');
  const run = await project.play([], verifying("sleep 30"));
  expect([run.code, run.record().reason]).toEqual([3, expect.stringContaining("verify_timeout")]);
});

test("the tree names the files' contents, and changed tests are reported", async () => {
  const trees = [];
  for (const content of ["a\n", "a\n", "b\n"]) {
    const project = createProject();
    project.put(".gitignore", "*.log\n");
    const steps = [
      write("src/latest.ts", content),
      write("src/a.test.ts", "t\n"),
      bash("mkdir tests; touch tests/x.py"),
    ];
    const { check } = (await project.play(steps, verifying("date +%N > run.log"))).record();
    expect(check.tests_changed).toEqual(["src/a.test.ts", "tests/x.py"]);
    trees.push(check.tree);
  }
  expect([trees[0] === trees[1], trees[1] === trees[2]]).toEqual([true, false]);
});

test("what the check itself changes is undone with the turn", async () => {
  const project = createProject();
  project.put("a.txt", "messy\n");
  await project.play([], verifying("echo tidy > a.txt"));
  await ok(project, "undo", "--yes");
  expect(project.text("a.txt")).toBe("messy\n");
});

function committing() {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "git_commit = true\n");
  for (const name of ["shared.txt", "staged.txt", "gone.txt"]) project.put(name, numbered(12));
  project.put(".gitignore", "*.log\n");
  project.commit();
  return project;
}

test("git_commit is off by default", async () => {
  const { requests } = await createProject().play([]);
  expect(requests[0].tools.map(({ name }) => name)).not.toContain("git_commit");
});

test("git_commit commits the agent's changes alone, and leaves staged and unstaged work so", async () => {
  const project = committing();
  project.put("staged.txt", "staged\n");
  project.put("shared.txt", numbered(12, { 6: "staged" }));
  project.git("add", "-A");
  project.put("shared.txt", numbered(12, { 6: "staged", 12: "unstaged" }));
  project.put("untracked.txt", "mine\n");
  const run = await project.play(
    [
      read("shared.txt"),
      edit("shared.txt", "line 1\n", "agent\n"),
      bash('rm gone.txt; echo x > run.log; echo x > "it\'s é.sh"; chmod +x it*; ln -s shared.txt link'),
      commit("It's $(done)"),
    ],
    verifying("echo ran >> checks.log"),
  );

  expect(run.result(3).text).toContain("Committed:");
  expect(
    project.git("-c", "core.quotePath=false", "show", "--raw", "--format=%s").replace(/^:\d+ (\d+) \S+ \S+/gm, "$1"),
  ).toBe("It's $(done)\n\n000000 D\tgone.txt\n100755 A\tit's é.sh\n120000 A\tlink\n100644 M\tshared.txt\n");
  expect(project.git("show", "HEAD:shared.txt")).toBe(numbered(12, { 1: "agent" }));
  expect(project.git("show", ":shared.txt")).toBe(numbered(12, { 1: "agent", 6: "staged" }));
  expect(project.git("status", "--short")).toBe("MM shared.txt\nM  staged.txt\n?? untracked.txt\n");
  // The receipt was still fresh when the model stopped.
  expect(project.text("checks.log")).toBe("ran\n");
});

test("later commits take only later changes, across turns, in a subfolder with converted line endings", async () => {
  const project = committing();
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  project.put(".gitattributes", "*.txt text eol=crlf\n");
  project.put("app/a.txt", crlf(numbered(9)));
  project.commit();
  project.put("app/a.txt", crlf(numbered(9, { 9: "mine" })));
  const options = { cwd: project.path("app"), ...verifying("true", "--add-dir", "..") };
  const set = (n) => bash(`sed -i '1s/[a-z]* [0-9]/take ${n}/' a.txt`);
  await project.play([set(1), commit("one"), set(2), commit("two"), set(3)], options);
  const run = await project.play([commit("three"), commit("none")], {
    ...options,
    args: [...options.args, "--continue"],
  });

  expect(project.git("log", "-3", "--format=%s")).toBe("three\ntwo\none\n");
  expect(project.git("show", "HEAD:app/a.txt")).toBe(numbered(9, { 1: "take 3" }));
  expect(run.requests.at(-1).blocks.at(-1).text).toContain("no uncommitted changes");
});

test.for([
  ["the check is red", "test -f never", "exited with 1"],
  ["no check is set", undefined, "has set none"],
  ["its change builds on the user's", "true", "cannot be parted"],
])("git_commit commits nothing when %s", async ([, check, reason]) => {
  const project = committing();
  project.put("shared.txt", "mine\n");
  const head = project.git("rev-parse", "HEAD");
  const run = await project.play([bash("echo 'mine, improved' > shared.txt"), commit()], check && verifying(check));
  expect([run.result(1).text, project.git("rev-parse", "HEAD")]).toEqual([expect.stringContaining(reason), head]);
});

test("a change after a green check makes its receipt stale, and a commit then checks again", async () => {
  const project = committing();
  const steps = [write("a.txt", "a\n"), commit("one"), meanwhile(() => project.put("broken", ""), commit("two"))];
  const red = await project.play(steps, verifying("test ! -e broken"));
  expect(red.result(2).text).toContain("exited with 1");

  const cut = [write("b.txt", "b\n"), commit(), write("c.txt", "c\n"), { status: 401 }];
  const stopped = await project.play(cut, verifying("true"));
  expect(stopped.record()).toMatchObject({ outcome: "error", check: { passed: true, stale: true } });
});
