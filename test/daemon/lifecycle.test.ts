import { once } from "node:events";
import { cpSync, readdirSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLog } from "../../src/servers/log.ts";
import { logPath } from "../../src/session/shelf.ts";
import { runDaemon } from "../support/daemon.ts";
import { bash, BIN, createProject, KEY, until, write } from "../support/project.ts";

test("start returns once it is ready, two starts make one daemon, and stop ends it", async () => {
  const project = createProject();
  onTestFinished(async () => void (await project.snaffle(["daemon", "stop"])));
  expect(await project.snaffle(["ping"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("snaffle daemon start"),
  });
  const starts = await Promise.all(
    [1, 2].map(() => project.snaffle(["daemon", "start", "--json"], { env: { SNAFFLE_PORT: "0" } })),
  );
  const [first, second] = starts.map(({ stdout }) => JSON.parse(stdout));

  expect(second.pid).toBe(first.pid);
  expect((await project.snaffle(["ping"])).stdout).toContain("pong");
  expect((await project.snaffle(["daemon", "run", "--port", "0"])).stderr).toContain("running already");
  expect(statSync(first.socket).mode & 0o777).toBe(0o600);
  expect((await project.snaffle(["daemon", "stop"])).code).toBe(0);
  expect((await project.snaffle(["daemon", "status"])).code).toBe(1);
});

test("after a crash, the next daemon starts, and nothing that was left names a process to signal", async () => {
  const project = createProject();
  const dead = await runDaemon(project);
  await dead.kill();
  const left = readdirSync(project.home).filter((name) => statSync(join(project.home, name)).isFile());
  expect(left.filter((name) => new RegExp(`\\b${dead.pid}\\b`).test(project.text(join(project.home, name))))).toEqual(
    [],
  );
  const { pid } = await runDaemon(project);
  expect(JSON.parse((await project.snaffle(["daemon", "status", "--json"])).stdout).pid).toBe(pid);
});

test("a taken port is one line with the remedy", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const run = await createProject().snaffle(["daemon", "start"], {
    env: { SNAFFLE_PORT: String(other.address().port) },
  });
  expect([run.code, run.stderr]).toEqual([
    1,
    expect.stringMatching(/^snaffle: .*another program has that port.*SNAFFLE_PORT.\n$/),
  ]);
});

test("a daemon of another version is named, and can still be stopped", async () => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", "");
  const old = createServer((socket) =>
    socket.on("data", (line) => {
      const { id, method } = JSON.parse(line);
      socket[method === "ping" ? "write" : "end"](
        `${JSON.stringify({ jsonrpc: "2.0", id, result: { version: "0.0.1" } })}\n`,
      );
    }),
  ).listen(join(project.home, "daemon.sock"));
  onTestFinished(() => void old.close());

  expect((await project.snaffle(["ping"])).stderr).toMatch(/is snaffle 0\.0\.1.*snaffle daemon restart/);
  expect((await project.snaffle(["daemon", "stop"])).stdout).toContain("has stopped");
});

test("work goes on when its client has gone, with the session's own environment", async () => {
  const project = createProject();
  const model = await project.serve([bash('until [ -e go ]; do sleep 0.05; done; echo "$COLOUR" > colour')]);
  const daemon = await runDaemon(project, { COLOUR: "grey" });
  const first = await daemon.session({ env: { ...project.env, ...model.env, COLOUR: "red" } });
  await first.call("session.send", { inputId: "a", text: "Go." });
  await first.heard("tool.started");
  first.connection.close();
  project.put("go", "");

  const second = await daemon.session({ resume: first.id.slice(0, 8) });
  expect(await second.heard("turn.ended")).toMatchObject({ outcome: "done" });
  expect(project.text("colour")).toBe("red\n");
  expect(second.events).toEqual(project.events());
  expect(project.text("~/.snaffle/daemon.jsonl") + project.text("~/.snaffle/logs/daemon.log")).not.toContain(KEY);
});

test("an idle session leaves memory, and comes back when it is spoken to", async () => {
  const project = createProject();
  const model = await project.serve([]);
  const daemon = await runDaemon(project, {}, ["--idle", "100ms"]);
  const session = await daemon.session({ env: { ...project.env, ...model.env } });
  await session.run("First.");
  await session.call("session.unsubscribe", {});
  await until(async () => (await session.connection.call("daemon.status", {})).sessions.length === 0);

  await session.call("session.subscribe", { after: session.events.length });
  expect((await session.run("Second.")).outcome).toBe("done");
  expect(model.requests[1].text).toContain("First.");
});

test("a stop interrupts runs and ends their logs properly", async () => {
  const project = createProject();
  const daemon = await runDaemon(project, (await project.serve([bash("touch began; sleep 60")])).env);
  const ended = (await daemon.session()).run("Go.");
  await until(() => project.has("began"));
  await project.snaffle(["daemon", "stop"]);
  expect([(await ended).outcome, (await daemon.run.ended).code, project.events().at(-1).type]).toEqual([
    "interrupted",
    0,
    "turn.ended",
  ]);
});

test("after a crash, an open question and queued input are still there", async () => {
  const project = createProject();
  const model = await project.serve([write("../outside.txt", "allowed\n")]);
  const before = await runDaemon(project, model.env);
  const first = await before.session({ attended: true });
  await first.call("session.send", { inputId: "a", text: "Go." });
  const { id: questionId } = await first.heard("question.asked");
  await first.call("session.send", { inputId: "b", text: "And be quick." });
  await before.kill();

  const after = await runDaemon(project, model.env);
  const second = await after.session({ resume: first.id });
  await second.call("session.send", { inputId: "b", text: "And be quick." });
  await until(async () => (await second.call("session.answer", { questionId, answer: { choice: "allow" } })).first);

  expect(await second.heard("turn.ended")).toMatchObject({ outcome: "done" });
  expect(project.text("../outside.txt")).toBe("allowed\n");
  expect(second.events.filter(({ type }) => type === "question.asked")).toHaveLength(1);
  expect(model.requests.at(-1).text.match(/And be quick/g)).toHaveLength(1);
});

test("after a crash, a turn goes on by itself, and the command that was running does not run again", async () => {
  const project = createProject();
  const model = await project.serve([bash("echo once >> tally; sleep 60")]);
  const before = await runDaemon(project, model.env);
  await (await before.session()).call("session.send", { inputId: "a", text: "Go." });
  await until(() => project.has("tally"));
  await before.kill();

  await runDaemon(project, model.env);
  await until(() => project.events().at(-1).type === "turn.ended");
  expect([project.events().at(-1).outcome, project.text("tally")]).toEqual(["done", "once\n"]);
  expect(model.result(0).text).toContain("outcome is unknown");
});

test("after a crash, a session with a key of its own waits for its client, and then goes on with that key", async () => {
  const project = createProject();
  const model = await project.serve([() => new Promise(() => {})]);
  const env = { ...project.env, ...model.env };
  const before = await runDaemon(project);
  const first = await before.session({ env });
  await first.call("session.send", { inputId: "a", text: "Go." });
  await until(() => model.requests.length > 0);
  await before.kill();

  const second = await (await runDaemon(project)).session({ env, resume: first.id });
  expect(await second.heard("turn.ended")).toMatchObject({ outcome: "done" });
  expect(model.requests.map(({ headers }) => headers["x-api-key"])).toEqual([KEY, KEY]);
});

test("it keeps working when its package is replaced under it", async () => {
  const project = createProject();
  const copy = join(project.root, "bin");
  cpSync(dirname(BIN), copy, { recursive: true });
  const model = await project.serve([write("made.txt", "made\n")]);
  const daemon = await runDaemon(
    { ...project, start: (args, options) => project.start(args, { ...options, bin: join(copy, "snaffle.js") }) },
    model.env,
  );
  await until(async () => (await (await daemon.client()).call("daemon.status", {})).uptimeMs > 2000);
  rmSync(copy, { recursive: true });

  expect((await (await daemon.session()).run("Go.")).outcome).toBe("done");
  expect(project.text("made.txt")).toBe("made\n");
});

test("the daemon's log keeps to its size, and keeps the newest lines", () => {
  const project = createProject({ git: false });
  const log = openLog(project.home, "info", 1000);
  for (let line = 0; line < 500; line++)
    log({ level: line % 2 ? "info" : "debug", layer: "daemon", text: `line ${line}` });

  const files = readdirSync(join(project.home, "logs"));
  expect(files).toHaveLength(4);
  expect(Math.max(...files.map((name) => statSync(join(project.home, "logs", name)).size))).toBeLessThan(1100);
  expect(project.text("~/.snaffle/logs/daemon.log")).toContain("line 499");
  expect(project.text("~/.snaffle/logs/daemon.log")).not.toContain("line 498");
});

test("a restart keeps the daemon's flags and workspace, wherever it is asked for", async () => {
  const project = createProject();
  onTestFinished(async () => void (await project.snaffle(["daemon", "stop"])));
  await project.snaffle(["daemon", "start", "--tcp", "0"], { env: { SNAFFLE_PORT: "0" } });
  const again = await project.snaffle(["daemon", "restart", "--json", "--port", "0"], { cwd: project.userHome });
  expect(JSON.parse(again.stdout)).toMatchObject({ workspace: project.workspace, tcpPort: expect.any(Number) });
});

test("the keys in a session's MCP settings stay off the disk", async () => {
  const project = createProject();
  const server = { command: "no-such-program", env: { GARDEN_TOKEN: "tok-51c0ffee" } };
  const settings = { mcp_config: [JSON.stringify({ mcpServers: { garden: server } })] };
  await (await runDaemon(project)).session({ settings });
  expect(project.text("~/.snaffle/daemon.jsonl")).toContain("no-such-program");
  expect(project.text("~/.snaffle/daemon.jsonl")).not.toContain("tok-51c0ffee");
});

test("the daemon keeps how it opened its latest sessions, and those with rules of their own", async () => {
  const project = createProject();
  const ids = Array.from({ length: 2100 }, (_, index) => `old-${index}`);
  const settingsOf = (id) => (id === "old-0" ? { permissions: { deny: ["Bash"] } } : {});
  const entries = ids.flatMap((id) => [
    { type: "awake", id, params: { workspace: project.workspace, settings: settingsOf(id) }, inherited: [] },
    { type: "asleep", id },
  ]);
  project.put("~/.snaffle/daemon.jsonl", entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  for (const id of ids) project.put(logPath(project.home, id), "");
  await (await runDaemon(project)).session();
  const kept = new Set(project.text("~/.snaffle/daemon.jsonl").match(/old-\d+/g));
  expect([...kept]).toEqual(["old-0", ...ids.slice(100)]);
});

test("a run whose message another client takes back does not wait for ever", async () => {
  const project = createProject();
  const daemon = await runDaemon(project, (await project.serve([() => new Promise(() => {})])).env);
  const session = await daemon.session();
  await session.call("session.send", { inputId: "a", text: "Go." });
  await session.heard("epoch.started");
  const refused = session.run("And more.").catch(({ message }) => message);
  await until(() => session.events.filter(({ type }) => type === "input.queued").length === 2);
  await session.call("session.drop", { inputId: (await session.heard("input.queued")).id });
  expect(await refused).toContain("taken back");
});
