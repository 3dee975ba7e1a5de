import { readdirSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, until, write } from "../support/project.ts";
import { byId, createBatch, gate, recordsOf, resultsIn } from "./support.ts";

test("each task leaves a branch, and the user's checkout, index and HEAD stay as they were", async () => {
  const project = await createBatch(
    {
      a: [
        write("a.txt", "A\n"),
        bash("echo two >> notes.txt; echo noise > out.log; git status --short; git log --oneline | wc -l"),
      ],
      idle: ["Nothing to do."],
      red: [write("test/red.txt", "x")],
      rough: [
        bash(
          "rm notes.txt; mkdir notes.txt; printf '\\0\\377' > notes.txt/$'caf\\xe9'; ln -s /etc link; git init -q sub; echo s > sub/s; git checkout -qb mine; git branch -f main",
        ),
      ],
      after: [bash("ls -A; cat notes.txt; git branch")],
    },
    [
      { id: "a", verify: "test -f a.txt" },
      { id: "idle" },
      { id: "red", verify: "false" },
      { id: "../x y.lock", play: "rough" },
      { id: "after" },
    ],
  );
  project.put("notes.txt", "mine\n");
  project.put("staged.txt", "staged\n");
  project.git("add", "staged.txt");
  const mine = () => [".git/index", ".git/HEAD", ".git/refs/heads/main", ".git/config", "notes.txt"].map(project.bytes);
  const before = mine();

  const run = await project.batch(["--jobs", "1"]);
  const { a, idle, red, "../x y.lock": rough } = byId(run);
  expect(run.code).toBe(3);
  expect(a).toMatchObject({
    type: "result",
    outcome: "done",
    branch: "snaffle/tasks/a",
    files_changed: ["a.txt", "notes.txt"],
    num_turns: 3,
    check: { passed: true },
  });
  expect(project.git("show", `${a.branch}:notes.txt`)).toBe("one\ntwo\n");
  expect(resultsIn(project.asked("a").at(-1))[1].trim()).toBe("M notes.txt\n?? a.txt\n2");
  expect(idle).toMatchObject({ outcome: "done", branch: null });
  expect(red).toMatchObject({
    outcome: "check_failed",
    branch: "snaffle/tasks/red",
    check: { tests_changed: ["test/red.txt"] },
  });
  expect(project.git("ls-tree", "-r", "--name-only", rough.branch)).toBe(
    '.gitignore\nlink\n"notes.txt/caf\\351"\nsub/s\n',
  );
  // The last task was handed the checkout that all the others had used.
  expect(resultsIn(project.asked("after").at(-1))[0].trim()).toBe(".git\n.gitignore\nnotes.txt\none\n* task");
  expect(mine()).toEqual(before);
  expect(project.branches()).toHaveLength(4);
  expect(project.git("fsck", "--no-dangling")).toBe("");
  expect(run.stderr).toMatch(/check_failed +1 +1 .* red\ndone +4 +2/);
  expect((await project.snaffle(["-p", "More.", "--continue"], { env: project.model.env })).stderr).toContain(
    "no earlier session",
  );
});

test("a task can neither write to the user's repository nor plant what git then runs", async () => {
  const scripts = { a: [] as object[] };
  const project = await createBatch(scripts);
  const marker = project.path("~/planted");
  const plant = `git config filter.x.clean 'touch ${marker}; cat'; echo '* filter=x' > .gitattributes`;
  scripts.a.push(
    bash(
      `echo x > ${project.path(".git/note")}; git init -q sub; (cd sub; echo 1 > f; git add f; git commit -qm f; ${plant}; echo 2 > f)`,
    ),
  );
  project.put("~/.gitconfig", `${project.text("~/.gitconfig")}[filter "x"]\nclean = touch ${marker}\n`);
  const { a } = byId(await project.batch(["--yolo"]));
  expect(project.git("show", `${a.branch}:sub/f`)).toBe("2\n");
  expect([project.has(".git/note"), project.has(marker)]).toEqual([false, false]);
});

test.each(["SIGKILL", "SIGINT"])(
  "after %s, running again skips what finished and resumes what was cut off",
  async (signal) => {
    const held = gate(write("b2.txt", "2"));
    const project = await createBatch({
      a: [write("a.txt", "A")],
      b: [bash("echo once >> b.txt"), held],
      c: [write("c.txt", "C")],
    });
    const base = project.git("rev-parse", "HEAD").trim();
    const first = project.begin(["--jobs", "1"]);
    await until(() => held.reached);
    const states = async () => JSON.parse((await project.batch(["status", "--json"])).stdout).map(({ state }) => state);
    expect(await states()).toEqual(["done", "running", "waiting"]);
    expect((await project.batch()).stderr).toContain("Another snaffle is running");
    first.child.kill(signal);
    expect((await first.ended).code).toBe(signal === "SIGINT" ? 130 : signal);
    expect(await states()).toEqual(["done", "interrupted", "waiting"]);

    project.commit();
    held.open();
    const second = await project.batch();
    expect(Object.keys(byId(second)).sort()).toEqual(["b", "c"]);
    expect(byId(second).b).toMatchObject({ outcome: "done", files_changed: ["b.txt", "b2.txt"], num_turns: 3, base });
    expect(project.git("show", "snaffle/tasks/b:b.txt")).toBe("once\n");
    expect([project.asked("a").length, second.code]).toEqual([2, 0]);
    expect(readdirSync(project.home, { recursive: true }).filter((name) => name.includes("checkouts/"))).toEqual([]);
  },
);

test("errors resume, a done id is skipped though edited, --retry starts afresh, and no branch is overwritten", async () => {
  const scripts = {
    a: [write("a.txt", "1"), { status: 401 }],
    red: [write("r.txt", "1")],
    other: [write("a.txt", "2")],
  };
  const project = await createBatch(scripts, [{ id: "a" }, { id: "red", verify: "grep 2 r.txt" }]);
  const first = await project.batch();
  expect([first.code, byId(first).a.outcome, byId(first).a.branch]).toEqual([1, "error", null]);
  scripts.a.pop();
  expect(recordsOf(await project.batch())).toMatchObject([{ id: "a", outcome: "done", num_turns: 2 }]);

  scripts.red = [write("r.txt", "2")];
  project.setTasks([
    { id: "a", play: "other" },
    { id: "red", verify: "grep 2 r.txt" },
  ]);
  expect(await project.batch()).toMatchObject({ stdout: "", stderr: expect.stringContaining("so skipped: a.") });
  const last = await project.batch(["--retry"]);
  expect(byId(last)).toMatchObject({
    a: { branch: "snaffle/tasks/a-2" },
    red: { outcome: "done", branch: "snaffle/tasks/red-2", num_turns: 2 },
  });
  expect(project.git("show", "snaffle/tasks/a:a.txt")).toBe("1");
});

test("a task that failed or was cut short starts afresh once its line is edited", async () => {
  const scripts = {
    red: [write("r.txt", "1")],
    lost: [write("old.txt", "1"), { status: 401 }],
    mended: [write("r.txt", "2")],
  };
  const project = await createBatch(scripts, [{ id: "red", verify: "grep 2 r.txt" }, { id: "lost" }]);
  await project.batch();
  project.setTasks([
    { id: "red", play: "mended", verify: "grep 2 r.txt" },
    { id: "lost", play: "mended" },
  ]);
  const afresh = { outcome: "done", files_changed: ["r.txt"], num_turns: 2 };
  expect(byId(await project.batch())).toMatchObject({ red: afresh, lost: afresh });
  expect(await project.batch(["--retry"])).toMatchObject({ code: 0, stdout: "" });
});

test("each task has the workspace's packages and submodules, as no other task has left them", async () => {
  const look = bash(
    "cat node_modules/{dep/i.js,own/i.js,still/i.js} pkg/node_modules/i.js lib/l.txt; ls -A node_modules lib; stat -c '%a' pkg; wc -c < notes.txt; git status --short",
  );
  const spoil = bash(
    `echo mine > pkg/i.js; cat node_modules/own/i.js; cp -p node_modules/dep/i.js t.log; echo bad > node_modules/dep/i.js; touch -r t.log node_modules/dep/i.js; mkdir node_modules/new; mv pkg/node_modules m.log; ln -s . pkg/node_modules; printf 'one\\r\\n' > notes.txt; chmod 555 pkg`,
  );
  const copied = bash("stat -c '%i %z' node_modules/still/i.js");
  const project = await createBatch(
    { first: [look, copied, spoil], second: [look, copied], sub: [write("lib/l.txt", "x")], bare: [bash("ls . lib")] },
    [{ id: "first", verify: "test -f lib/l.txt" }, { id: "second" }, { id: "sub" }, { id: "bare", commit: "HEAD" }],
  );
  project.put("lib/l.txt", "lib\n");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "lib"],
  ])
    project.git("-C", "lib", ...args);
  project.git("submodule", "add", "./lib", "lib");
  project.put("pkg/i.js", "own\n");
  project.put(".gitattributes", "* text=auto\n");
  project.commit();
  project.put(".gitignore", "*.log\nnode_modules/\n");
  for (const name of ["node_modules/dep", "node_modules/still", "pkg/node_modules"])
    project.put(`${name}/i.js`, "dep\n");
  symlinkSync("../pkg", project.path("node_modules/own"));

  const { first, second, sub } = byId(await project.batch(["--jobs", "1"]));
  const [before, after, bare] = ["first", "second", "bare"].map((id) => resultsIn(project.asked(id).at(-1)));
  expect(before[0].trim()).toBe("dep\nown\ndep\ndep\nlib\nlib:\nl.txt\n\nnode_modules:\ndep\nown\nstill\n755\n4");
  expect(before[2].trim()).toBe("mine");
  expect(after).toEqual(before.slice(0, 2));
  expect(first).toMatchObject({ outcome: "done", files_changed: ["pkg/i.js", "pkg/node_modules"] });
  expect([second.branch, sub.outcome]).toEqual([null, "blocked"]);
  expect(bare[0]).not.toMatch(/node_modules|l\.txt/);
  expect([project.text("node_modules/dep/i.js"), statSync(project.path("node_modules/dep/i.js")).nlink]).toEqual([
    "dep\n",
    1,
  ]);
});

test("--trust does not reach the settings that a task wrote before it was cut off", async () => {
  const loosen = bash(`mkdir .snaffle; printf '[sandbox]\\nenabled = false\\n' > .snaffle/config.toml`);
  const scripts = { a: [loosen, { status: 401 }] as object[] };
  const project = await createBatch(scripts);
  project.setTasks([{ id: "a", repo: project.workspace }]);
  await project.batch(["--trust", "--yolo"]);
  scripts.a[1] = bash(`touch kept ${project.path("~/planted")}`);
  const { a } = byId(await project.batch(["--trust", "--yolo"]));
  expect([project.has("~/planted"), a.files_changed]).toEqual([false, [".snaffle/config.toml", "kept"]]);
});

test("--attempts keeps the smallest diff that is green", async () => {
  const ways = {
    "smallest change": write("out.txt", "red\n"),
    "two approaches": write("out.txt", "ok\nb\n"),
    "work back": "Nothing.",
  };
  const step = ({ text }) =>
    Object.entries(ways).find(([words]) => text.split("Play <")[1].includes(words))?.[1] ??
    write("out.txt", "ok\nb\nc\n");
  const project = await createBatch({ a: [step] }, [{ id: "a", verify: "! grep red out.txt" }]);
  project.git("branch", "snaffle");
  const [record, ...others] = recordsOf(await project.batch(["--attempts", "4"]));
  expect(record.attempts.map(({ outcome, lines }) => `${outcome} ${lines}`)).toEqual([
    "done 3",
    "check_failed 1",
    "done 2",
    "done 0",
  ]);
  expect([project.git("show", `${record.branch}:out.txt`), others]).toEqual(["ok\nb\n", []]);
  expect(record.total_cost_usd).toBeCloseTo(
    record.attempts.reduce((sum, each) => sum + each.total_cost_usd, 0),
    9,
  );
  expect(project.branches()).toEqual(["main", "snaffle", "snaffle-tasks-a"]);
});

test("one budget covers the batch and its later runs", async () => {
  const tasks = Array.from({ length: 12 }, (_, id) => ({ id, play: "a" }));
  const project = await createBatch({ a: [{ text: "word ".repeat(2000), calls: [write("a.txt", "A")] }] }, tasks);
  const first = await project.batch(["--max-budget-usd", "0.4", "--jobs", "2"]);
  const cost = project
    .logs()
    .flatMap((log) => project.events(log))
    .filter(({ type }) => type === "model.responded")
    .reduce((sum, event) => sum + event.cost, 0);
  expect([first.code, first.stderr]).toEqual([4, expect.stringContaining("budget is spent")]);
  // A task wants $0.12 in hand for a step and a report, and the other may be holding $0.05 for its own step.
  expect(cost).toBeGreaterThan(0.4 - 0.12 - 0.05);
  // The replies in flight may be longer than was held back for them.
  expect(cost).toBeLessThan(0.4 + 2 * 0.04);
  const requests = project.model.requests.length;
  expect([(await project.batch(["--max-budget-usd", "0.2"])).code, project.model.requests.length]).toEqual([
    4,
    requests,
  ]);
  const last = await project.batch(["--max-budget-usd", "5"]);
  expect([last.code, recordsOf(first).length + recordsOf(last).length, project.branches().length]).toEqual([0, 12, 13]);
});

test("a rate limit that one task meets holds back the others", async () => {
  const held = gate(write("b.txt", "B"));
  let refusedAt;
  async function limited() {
    if (refusedAt) return "Done.";
    await until(() => held.reached);
    refusedAt = performance.now();
    return { status: 429, headers: { "retry-after": "2" } };
  }
  const project = await createBatch({ a: [limited], b: [held] });
  const run = project.begin();
  await until(() => project.logs().some((log) => project.text(log).includes("rate_limit")));
  held.open();
  expect((await run.ended).code).toBe(0);
  expect(project.asked("b")[1].at - refusedAt).toBeGreaterThanOrEqual(1990);
});

test("a task may name a folder within a repository, or a URL and a commit", async () => {
  const project = await createBatch({
    sub: [bash("cat ../notes.txt notes.txt > seen.txt; git log --format=%s -1 >> seen.txt")],
    url: [bash("cat notes.txt > seen.txt; git log --format=%s -1 >> seen.txt")],
    link: [bash("mv pkg moved; ln -s src pkg; mkdir src")],
  });
  project.git("tag", "old");
  project.put("pkg/notes.txt", "inner\n");
  project.commit();
  project.setTasks([
    { id: "sub", workspace: "pkg" },
    { id: "link" },
    { id: "url", repo: `file://${project.workspace}`, commit: "old" },
  ]);
  const { sub, url, link } = byId(await project.batch());
  expect(link.files_changed).toEqual(["moved/notes.txt", "pkg", "pkg/notes.txt"]);
  expect(project.git("show", `${sub.branch}:pkg/seen.txt`)).toBe("one\ninner\nwork\n");
  expect(project.git("--git-dir", url.repository, "show", `${url.branch}:seen.txt`)).toBe("one\nwork\n");
  expect(url.base).toBe(project.git("rev-parse", "old").trim());
});
