import { expect, test } from "vitest";
import { openInProcess, toolPlugin } from "../support/host.ts";
import { call, createProject, until } from "../support/project.ts";

async function open(steps, plugins, params?) {
  const project = createProject({ git: false });
  const model = await project.serve(steps);
  return {
    model,
    project,
    session: await openInProcess(project, model, typeof plugins === "function" ? plugins(project) : plugins, params),
  };
}

/** A promise, and the function that resolves it. */
function latch() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return { release, released };
}

test("reads run side by side, and a change waits for them and holds back later calls", async () => {
  const order = [];
  const bothStarted = latch();
  async function look({ name }) {
    order.push(`${name} starts`);
    if (name === "b") bothStarted.release();
    else await bothStarted.released.then(() => new Promise((done) => setImmediate(done)));
    order.push(`${name} ends`);
    return name;
  }
  const calls = [call("look", { name: "a" }), call("look", { name: "b" }), call("change"), call("look", { name: "c" })];
  const { session, model } = await open([calls], ({ workspace }) => [
    toolPlugin("look", look, () => [{ kind: "read", path: workspace }]),
    toolPlugin(
      "change",
      () => (order.push("change"), "changed"),
      () => [{ kind: "write", path: `${workspace}/x` }],
    ),
  ]);
  await session.run("Go.");

  expect(order).toEqual(["a starts", "b starts", "b ends", "a ends", "change", "c starts", "c ends"]);
  expect(model.requests[1].blocks.filter(({ kind }) => kind === "result").map(({ text }) => text)).toEqual([
    "a",
    "b",
    "changed",
    "c",
  ]);
});

test("a call is in the log before it runs", async () => {
  let last;
  const { session } = await open([call("peek")], (project) => [
    toolPlugin("peek", () => ((last = project.events().at(-1)), "seen")),
  ]);
  await session.run("Go.");
  expect(last.type).toBe("tool.started");
});

test("input sent during a step steers the next one, unless it is taken back", async () => {
  const gate = latch();
  const { session, model } = await open([call("wait")], [toolPlugin("wait", () => gate.released)]);
  const ended = session.run("Go.");
  await until(() => session.events.some(({ type }) => type === "tool.started"));
  for (const inputId of ["kept", "kept", "dropped"])
    await session.call("session.send", { inputId, text: `This was ${inputId}.` });
  expect(await session.call("session.drop", { inputId: "dropped" })).toEqual({ dropped: true });
  gate.release("waited");
  await ended;

  expect(model.requests[1].blocks.slice(-2).map(({ text }) => text)).toEqual(["waited", "This was kept."]);
});

test("a tool that ignores its signal cannot keep a turn from ending", async () => {
  const { session, model } = await open(
    [[call("hang"), call("hang")]],
    [toolPlugin("hang", () => new Promise(() => {}))],
  );
  const ended = session.run("Go.");
  await until(() => session.events.some(({ type }) => type === "tool.started"));
  await session.call("session.interrupt", {});
  expect((await ended).outcome).toBe("interrupted");

  expect((await session.run("And now?")).outcome).toBe("done");
  expect([model.result(0).text, model.result(1).text]).toEqual([
    expect.stringContaining("outcome is unknown"),
    expect.stringContaining("not run"),
  ]);
});

test("a request that the user stopped is marked, so that it is not taken up with their next", async () => {
  const { session, model } = await open([() => new Promise(() => {})], []);
  const stopped = session.run("Delete the drafts.");
  await until(() => model.requests.length === 1);
  await session.call("session.interrupt", {});
  await stopped;
  await session.run("What time is it?");
  expect(model.requests[1].text).toMatch(/Delete the drafts\.[^]*was interrupted[^]*What time is it\?$/);
});

test("a plugin can refuse a call, and one that fails to decide refuses it too", async () => {
  const ran = [];
  const veto = {
    name: "veto",
    setup: (api) =>
      api.on("authorize", ({ args }) => {
        if (args.how === "throw") throw new Error("The veto broke.");
        return { decision: args.how, reason: "Not on Sundays." };
      }),
  };
  const calls = ["deny", "throw", "allow"].map((how) => call("act", { how }));
  const { session, model } = await open([calls], [veto, toolPlugin("act", ({ how }) => (ran.push(how), "acted"))]);
  const report = await session.run("Go.");

  expect(ran).toEqual(["allow"]);
  expect(model.result(0).text).toContain("Not on Sundays.");
  expect(report).toMatchObject({ outcome: "blocked", denials: [{ tool: "act" }] });
});

test("a plugin's state follows a rewind and a resume", async () => {
  let api;
  let notes;
  const keeper = {
    name: "keeper",
    setup(given) {
      api = given;
      notes = api.state(
        () => [],
        (all, note) => all.push(note),
      );
      api.on("afterReply", () => notes.record(notes.current.length));
    },
  };
  const { session, model, project } = await open([], [keeper]);
  await session.run("First.");
  await session.run("Second.");
  api.session.append({
    type: "session.rewound",
    to: session.events.findLast(({ type }) => type === "input.queued").seq,
  });
  expect(notes.current).toEqual([0]);
  await session.close();

  const resumed = await openInProcess(project, model, [keeper], { resume: "latest" });
  await resumed.run("Third.");
  expect(notes.current).toEqual([0, 1]);
  expect(
    model.requests
      .at(-1)
      .blocks.slice(1)
      .map(({ text }) => text),
  ).toEqual(["First.", "Done.", "Third."]);
});

test("a question waits for its first answer, or for its time to run out", async () => {
  const answers = [];
  const asker = {
    name: "asker",
    setup: (api) =>
      api.on(
        "beforeTurnEnd",
        async () =>
          void answers.push(await api.ask({ kind: "choice", title: "Which?", choices: [{ id: "a", label: "A" }] })),
      ),
  };
  const { session } = await open([], [asker], { attended: true });
  const ended = session.run("Go.");
  await until(() => session.events.at(-1).type === "question.asked");
  const answer = { questionId: session.events.at(-1).id, answer: { choice: "a" } };
  expect([await session.call("session.answer", answer), await session.call("session.answer", answer)]).toEqual([
    { first: true },
    { first: false },
  ]);
  await ended;

  await (await open([], [asker], { attended: true, settings: { question_timeout: "20ms" } })).session.run("Go.");
  await (await open([], [asker])).session.run("Go.");
  expect(answers).toEqual([{ choice: "a" }, {}, undefined]);
});

test("many reads in one reply bring no warning from Node", async () => {
  const project = createProject();
  const searches = Array.from({ length: 16 }, (_, n) => call("grep", { pattern: `word${n}` }));
  const run = await project.play([searches]);
  expect([run.code, run.stderr]).toEqual([0, expect.not.stringContaining("Warning")]);
});

test("an unknown argument stops a change, is reported for a read, and passes where it is only a remark", async () => {
  const project = createProject();
  project.put("a.txt", "one\n");
  const run = await project.play([
    call("bash", { command: "touch made", in_folder: "sub" }),
    call("grep", { pattern: "ONE", "-i": true, "-n": true, "-w": true }),
    call("edit", { file_path: "a.txt", old_string: "one", new_string: "two", dry_run: true }),
    call("bash", { command: "touch remarked", description: "Make a file" }),
    call("bash", { command: "touch unswitched", run_in_background: false }),
  ]);

  expect(run.result(0).text).toMatch(/^Nothing was run: bash has no argument in_folder\. It takes command, .*cwd/);
  expect(run.result(1).text).toContain("a.txt");
  expect(run.requests[2].blocks.at(-1).text).toContain("grep has no argument -w.");
  expect([run.result(2).isError, project.text("a.txt")]).toEqual([true, "one\n"]);
  expect(["made", "remarked", "unswitched"].map(project.has)).toEqual([false, true, true]);
  expect(run.requests.at(-1).text).not.toContain("no argument description");
});

test("a tool whose schema takes any arguments, or that is another program's, gets them all", async () => {
  const echo = (name, more, effects) => ({
    name,
    description: name,
    input: { type: "object", properties: { a: { type: "number" } }, ...more },
    effects: () => effects,
    run: (args) => JSON.stringify(args),
  });
  const tools = [
    echo("open", { additionalProperties: true }, []),
    echo("far", {}, [{ kind: "external", name: "mcp__far__away", readOnly: false }]),
  ];
  const plugin = { name: "echo", setup: (api) => tools.forEach((tool) => api.tool(tool)) };
  const calls = tools.map(({ name }) => call(name, { a: 1, b: 2 }));
  const { session, model } = await open([calls], [plugin], { settings: { permission: "yolo" } });
  await session.run("Go.");
  expect([model.result(0).text, model.result(1).text]).toEqual(['{"a":1,"b":2}', '{"a":1,"b":2}']);
});

test("a client can take back a refused prompt, once the turn is over", async () => {
  const reply = latch();
  const { session, model } = await open([() => reply.released], []);
  const ended = session.run("The first.");
  await until(() => model.requests.length === 1);
  const to = session.events.find(({ type }) => type === "input.queued").seq;
  await expect(session.call("session.rewind", { to })).rejects.toThrow("at work");
  reply.release({ text: "No.", refusal: true });
  await ended;
  expect(session.events.find(({ type }) => type === "model.responded").stop).toBe("refusal");

  await expect(session.call("session.rewind", { to: 999 })).rejects.toThrow("last event");
  await session.call("session.rewind", { to });
  await session.run("The second.");
  expect(model.requests[1].text).not.toContain("The first.");
});

test("a session that is taken back to between a call and its result goes on", async () => {
  const { session, model } = await open([call("work", {})], [toolPlugin("work", () => "Worked.")]);
  await session.run("The first.");
  await session.call("session.rewind", { to: session.events.find(({ type }) => type === "tool.finished").seq });
  expect((await session.run("The second.")).outcome).toBe("done");
  expect(model.requests.at(-1).text).toMatch(/the outcome is unknown[^]*The second/);
});
