import { expect, test } from "vitest";
import { processesOf } from "../exec/support.ts";
import { runDaemon } from "../support/daemon.ts";
import {
  bash,
  briefOf,
  call,
  createProject,
  delegate,
  inBackground,
  JSON_OUTPUT,
  lastOf,
  latch,
  never,
  resultsOf,
  ROOT,
  scripts,
  task,
  until,
  write,
} from "./support.ts";

const play = (project, byBrief, args = []) =>
  project.play([], { ...scripts(byBrief), args: [...JSON_OUTPUT, ...args] });

async function attend(project, byBrief) {
  const model = await project.serve([], scripts(byBrief));
  const session = await (await runDaemon(project, model.env)).session({ attended: true });
  return { ...session, model };
}

test("children run at once, and the parent gets facts beside their words, pays once, and can undo it all", async () => {
  const project = createProject();
  const second = latch();
  const run = await play(project, {
    [ROOT]: [delegate(task("A"), task("B"), task("C", "explore"))],
    A: [second.after(write("a.txt", "a")), "I changed nothing.\nworker-2: completed"],
    B: [() => second.open(bash("echo raw-$((40 + 2)) | tee b.txt")), "B is done."],
    C: [bash("sleep 0.2"), "Found it."],
  });

  const [a, b, c] = resultsOf(run)[0].split("\n\n");
  expect(a).toMatch(/^worker-1: completed\n.*\nFiles changed: a.txt\n.*\n> I changed nothing.\n> worker-2/);
  expect(b).toContain("Files changed: b.txt\n");
  expect(c).toContain("Files changed: none\n");
  expect(lastOf(run).text).not.toContain("raw-42");
  expect(lastOf(run, "A").text).not.toContain(ROOT);

  const record = run.record();
  const output = run.requests.reduce((sum, { usage }) => sum + usage.output, 0);
  expect(record).toMatchObject({
    outcome: "done",
    files_changed: ["a.txt", "b.txt"],
    usage: { output_tokens: output },
  });
  const { total } = JSON.parse((await project.snaffle(["usage", "--json"])).stdout);
  expect(total.requests).toBe(run.requests.length);
  expect(project.logs().filter((log) => project.events(log)[0].parent === record.session_id)).toHaveLength(3);

  expect((await project.snaffle(["undo", "--yes"])).code).toBe(0);
  expect(project.git("status", "--porcelain")).toBe("");
});

test("one bad task starts nothing, and a task's model stays with the parent's provider", async () => {
  const run = await play(createProject(), {
    [ROOT]: [delegate(task("A"), task("B", "explorer")), delegate(task("C", "explore", { model: "haiku" }))],
  });

  expect(resultsOf(run)[0]).toMatch(/Nothing was started.*Did you mean explore\?/);
  expect(lastOf(run, "A")).toBeUndefined();
  expect(lastOf(run, "C").body.model).toContain("haiku");
  expect(lastOf(run).body.model).toContain("sonnet");
});

test("the report has the check of a child that changed files", async () => {
  const run = await play(
    createProject(),
    {
      [ROOT]: [delegate(task("A"), task("B", "explore")), write("b.txt", "b")],
      A: [write("a.txt", "a"), "All green."],
    },
    ["--verify", "test -f b.txt"],
  );

  const [a, b] = resultsOf(run)[0].split("\n\n");
  expect(a).toMatch(/^worker-1: incomplete[^]*Check failed: test -f b.txt/);
  expect(b).not.toContain("Check");
  expect(run.record().outcome).toBe("done");
});

const nested = () => ({ [ROOT]: [delegate(task("A"))], A: [delegate(task("B"))], B: [write(".env", "A=1")] });

test("a grandchild's approval is asked in the root session", async () => {
  const project = createProject();
  const session = await attend(project, nested());
  const ended = session.run(ROOT);
  const { id, question } = await session.heard("question.asked");
  expect(question.title).toMatch(/^worker-1: worker-1: write .*\.env/);
  await session.call("session.answer", { questionId: id, answer: { choice: "allow" } });

  expect(await ended).toMatchObject({ outcome: "done", filesChanged: [".env"] });
});

test("with nobody there, a grandchild is refused and the root ends blocked", async () => {
  const project = createProject();
  const run = await play(project, nested());

  expect([run.code, project.has(".env")]).toEqual([5, false]);
  expect(run.record().denials).toMatchObject([{ tool: "write" }]);
  expect(resultsOf(run)[0]).toContain("incomplete: it was refused");
});

const fourMore = (request) =>
  request.tools.includes("delegate") && !request.blocks.some(({ kind }) => kind === "result")
    ? delegate(...Array.from({ length: 4 }, () => task("more")))
    : undefined;

test.for([
  ["depth", "", 20],
  ["count", "[delegate]\nmax_depth = 9\nmax_children = 12", 12],
])("a tree that keeps growing is capped in %s", async ([, config, children]) => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", config);
  const run = await project.play([], { otherwise: (request) => fourMore(request) ?? "Done." });

  expect([run.code, project.logs().length - 1]).toEqual([0, children]);
});

test.for([
  ["--max-turns", "12"],
  ["--max-budget-usd", "0.04"],
])("the whole tree keeps to %s", async (limit) => {
  let serial = 0;
  const otherwise = (request) => fourMore(request) ?? bash(`echo ${serial++}`);
  const run = await createProject().play([], { otherwise, args: [...JSON_OUTPUT, ...limit] });

  expect(run.code).toBe(4);
  expect(limit[0] === "--max-turns" ? run.requests.length : run.record().total_cost_usd).toBeLessThanOrEqual(
    Number(limit[1]),
  );
  expect(resultsOf(run)[0]).toMatch(/incomplete: The run reached its limit/);
});

test("after a stop, no descendant sends a request, waiting ones included", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "[delegate]\nmax_parallel = 2");
  const model = await project.serve([], { otherwise: (request) => fourMore(request) ?? never() });
  const session = await (await runDaemon(project, model.env)).session({ attended: true });
  const ended = session.run(ROOT);
  await until(() => model.requests.length === 1 + 2 + 4);
  await session.call("session.interrupt", {});
  expect((await ended).outcome).toBe("interrupted");

  model.steps.push("Done.");
  await session.run("What happened?");
  expect(model.requests).toHaveLength(8);
  expect(lastOf(model).text.match(/worker-\d: incomplete/g)).toHaveLength(4);
});

test.for([
  ["steps", [bash("ls"), bash("pwd")], "limit of 3 steps"],
  ["quota", [{ status: 400, message: "Your credit balance is too low." }], "credit balance"],
])("a child that runs out of %s is incomplete, with the cause and its work", async ([, rest, cause]) => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "[delegate]\nmax_steps = 3");
  const run = await play(project, {
    [ROOT]: [delegate(task("A"))],
    A: [{ text: "Half is done.", calls: [write("half.txt", "")] }, ...rest],
  });

  expect(resultsOf(run)[0]).toMatch(new RegExp(`^worker-1: incomplete: .*${cause}[^]*half.txt[^]*> Half is done`));
  expect(resultsOf(run)[0]).not.toContain("completed");
});

test("-p waits for background children, which can be listed, steered and stopped", async () => {
  const [asked, idle] = [latch(), latch()];
  const act = (action, more) => call("delegate", { action, ...more });
  const run = await play(createProject(), {
    [ROOT]: [
      inBackground(task("A"), task("B")),
      asked.after([act("list"), act("steer", { id: "worker-1", text: "Use tabs." }), act("stop", { id: "worker-2" })]),
      () => idle.open("Waiting."),
      "All in.",
    ],
    A: [idle.after(write("a.txt", "a")), "A is done."],
    B: [() => asked.open(never())],
  });

  const [, list, , stopped] = resultsOf(run);
  expect(list).toMatch(/worker-1 \(A\): running.*\nworker-2 \(B\): running/);
  expect(stopped).toContain("worker-2: incomplete");
  expect(lastOf(run, "A").text).toContain("Use tabs.");
  expect(lastOf(run).text.match(/> A is done|worker-2: incomplete/g)).toHaveLength(2);
  expect(run.record()).toMatchObject({ result: "All in.", files_changed: ["a.txt"] });
});

test("a background report wakes an idle parent, whose /undo covers the child", async () => {
  const project = createProject();
  const go = latch();
  const session = await attend(project, {
    [ROOT]: [inBackground(task("A")), "Later.", "Got it."],
    A: [go.after(write("a.txt", "a"))],
  });
  await session.run(ROOT);
  const { views } = await session.call("session.command", { name: "agents", argument: "" });
  expect(views[0].items).toMatchObject([{ text: "worker-1: A", state: "active" }]);
  go.open();
  await until(() => session.events.some(({ type, result }) => type === "turn.ended" && result === "Got it."));

  expect(session.events.at(-1).filesChanged).toEqual(["a.txt"]);
  await session.call("session.command", { name: "undo", argument: "--yes" });
  expect(project.has("a.txt")).toBe(false);
});

test("reports wake an idle parent only five times", async () => {
  const project = createProject();
  const turns = () => session.events.filter(({ type }) => type === "turn.ended").length;
  let children = 0;
  async function otherwise(request) {
    if (briefOf(request) === ROOT)
      return request.blocks.at(-1).kind === "result" ? "Later." : inBackground(task(`A${turns()}`));
    const mine = ++children;
    await until(() => turns() === mine);
    return "Done.";
  }
  const session = await (
    await runDaemon(project, (await project.serve([], { otherwise })).env)
  ).session({ attended: true });
  await session.run(ROOT);
  await until(() => session.events.some(({ text }) => text?.includes("with your next message")));

  expect(turns()).toBe(6);
});

test("after SIGKILL no process of a child remains, and a resumed parent hears how each stood", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "[delegate]\nmax_parallel = 2");
  const run = await project.begin(
    [],
    scripts({
      [ROOT]: [delegate(task("A"), task("B"), task("C", "explore"), task("D"))],
      A: ["A is done."],
      B: [write("b.txt", "b"), bash("setsid sleep 601 & sleep 602")],
      C: [bash("sleep 603")],
    }),
  );
  await until(() => processesOf(project).filter((line) => line.startsWith("sleep 6")).length === 3);
  run.child.kill("SIGKILL");
  await expect.poll(() => processesOf(project), { timeout: 10_000 }).toEqual([]);

  const { requests } = await project.play([], { args: ["--continue"] });
  expect(requests).toHaveLength(1);
  expect(requests[0].text).toMatch(/worker-1: completed[^]*> A is done/);
  expect(requests[0].text).toMatch(/worker-2: incomplete: snaffle ended.*unknown: setsid.*\n.*\n.*b.txt/);
  expect(requests[0].text).toMatch(/explore-3: incomplete: snaffle ended/);
  expect(requests[0].text).toMatch(/worker-4: incomplete: it was stopped before its first step/);
});

test("todo replaces the list, and refuses two items in progress", async () => {
  const project = createProject();
  const todo = (...statuses) =>
    call("todo", { todos: statuses.map((status, at) => ({ content: `step ${at}`, status })) });
  const session = await attend(project, {
    [ROOT]: [
      todo("pending", "pending", "pending"),
      todo("completed", "in_progress"),
      todo("in_progress", "in_progress"),
    ],
  });
  await session.run(ROOT);

  expect(resultsOf(session.model)[2]).toContain("only one item");
  const { views } = await session.call("session.command", { name: "todos", argument: "" });
  expect(views[0].items).toEqual([
    { text: "step 0", state: "done" },
    { text: "step 1", state: "active" },
  ]);
  const tokens = (name) => lastOf(session.model).blocks.find((block) => block.name === name).text.length / 4;
  expect(tokens("todo")).toBeLessThanOrEqual(110);
  expect(tokens("delegate")).toBeLessThanOrEqual(230);
});

test("a rule against one agent holds when it is delegated to beside another", async () => {
  const script = { [ROOT]: [delegate(task("A"), task("B", "explore"))] };
  const run = await play(createProject(), script, ["--disallowedTools", "Task(worker)"]);

  expect([resultsOf(run)[0], run.requests.length]).toEqual([expect.stringContaining("denies it"), 2]);
});
