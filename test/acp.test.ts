import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { expect, onTestFinished, test } from "vitest";
import { contentOf } from "../src/servers/acp/updates.ts";
import { bash, BIN, call, createProject, edit, until, write } from "./support/project.ts";

const { initialize, session } = methods.agent;

/** The SDK's own client, on the built command. */
async function editor(project, model, choose = ({ options }) => options.find(({ kind }) => kind === "allow_once")) {
  const child = spawn(process.execPath, [BIN, "acp"], {
    cwd: project.userHome,
    env: { ...project.env, ...model.env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [updates, asked] = [[], []];
  const { agent } = client({ name: "test" })
    .onNotification(methods.client.session.update, ({ params }) => void updates.push(params.update))
    .onRequest(
      methods.client.session.requestPermission,
      ({ params }) => (asked.push(params), { outcome: { outcome: "selected", optionId: choose(params).optionId } }),
    )
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request(initialize, { protocolVersion: PROTOCOL_VERSION });
  const where = { cwd: project.workspace, mcpServers: [] };
  const { sessionId, modes } = await agent.request(session.new, where);
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    child,
    agent,
    asked,
    updates,
    of,
    where,
    sessionId,
    modes,
    words: (kind = "agent_message_chunk") =>
      of(kind)
        .map(({ content }) => content.text)
        .join(""),
    say: async (text, ...more) =>
      (await agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text }, ...more] })).stopReason,
  };
}

test("an editor completes a task with an approval, and sees its diff and plan", async () => {
  const project = createProject();
  project.put("a.txt", "one\ntwo\n");
  const plan = call("todo", { todos: [{ content: "Change it", status: "in_progress" }] });
  const model = await project.serve([
    { thinking: "Easy.", calls: [plan, edit("a.txt", "two", "2")] },
    write("../outside.txt", "new\n"),
    "Both are done.",
  ]);
  const zed = await editor(project, model);
  const unsaved = {
    type: "resource",
    resource: { uri: `file://${project.path("b.txt")}#L2:3`, text: "not saved yet" },
  };

  expect(await zed.say("Change ", unsaved)).toBe("end_turn");
  expect([project.text("a.txt"), project.text("../outside.txt")]).toEqual(["one\n2\n", "new\n"]);
  expect(model.requests[0].text).toMatch(/Change \S+b\.txt#L2:3[^]*not saved yet/);
  expect([zed.words(), zed.words("agent_thought_chunk")]).toEqual(["Both are done.", "Easy."]);
  expect(zed.of("tool_call_update").flatMap(({ content = [] }) => content)).toContainEqual({
    type: "diff",
    path: project.path("a.txt"),
    oldText: "one\ntwo\n",
    newText: "one\n2\n",
  });
  expect(zed.of("plan")).toMatchObject([{ entries: [{ content: "Change it", status: "in_progress" }] }]);
  expect(zed.asked.map(({ toolCall }) => toolCall.toolCallId)).toEqual([zed.of("tool_call").at(-1).toolCallId]);
});

test("a diff with carriage returns has its own lines and no others", () => {
  const files = [{ path: "a.txt", change: "changed", hunks: "@@ -1,2 +1,2 @@\n one\r\n-two\r\n+2\r3\n" }];
  expect(contentOf({ type: "diff", files }, { workspace: "/" })).toEqual([
    { type: "diff", path: "/a.txt", oldText: "one\r\ntwo\r\n", newText: "one\r\n2\r3\n" },
  ]);
});

test("a mode applies, a rejection holds, and a slash command runs", async () => {
  const project = createProject();
  const zed = await editor(project, await project.serve([write("a.txt", "x")]), ({ options }) =>
    options.find(({ kind }) => kind === "reject_once"),
  );
  expect(zed.modes.currentModeId).toBe("ask");
  await zed.agent.request(session.setMode, { sessionId: zed.sessionId, modeId: "manual" });
  await zed.say("Write it.");
  expect([zed.asked.length, project.has("a.txt"), zed.of("tool_call_update").at(-1).status]).toEqual([
    1,
    false,
    "failed",
  ]);

  expect(zed.of("available_commands_update")[0].availableCommands.map(({ name }) => name)).toContain("context");
  await zed.say("/context");
  expect(zed.words()).toMatch(/```[^]*tokens/);
});

test("cancelling stops the command, and a failure has its reason", async () => {
  const project = createProject();
  const zed = await editor(
    project,
    await project.serve([bash("touch began; sleep 60"), { status: 401, message: "revoked" }]),
  );
  const stopped = zed.say("Wait.");
  await until(() => project.has("began"));
  await zed.agent.notify(session.cancel, { sessionId: zed.sessionId });
  expect(await stopped).toBe("cancelled");
  await expect(zed.say("Again.")).rejects.toThrow("revoked");
});

test("a refused prompt is forgotten unless it led to work, and replies that stay too long stop at max_tokens", async () => {
  const project = createProject();
  const [refused, long] = [
    { text: "No.", refusal: true },
    { text: "And so on", cutOff: true },
  ];
  const model = await project.serve([refused, write("a.txt", "a"), refused, long, long, long, long]);
  const zed = await editor(project, model);
  expect(await zed.say("Something bad.")).toBe("refusal");
  await expect(zed.say("Write it.")).rejects.toThrow("declined");
  expect(await zed.say("Tell all.")).toBe("max_tokens");
  expect(model.requests.at(-1).text).toContain("Write it.");
  expect(model.requests.at(-1).text).not.toContain("Something bad.");
  await zed.agent.request(session.load, { ...zed.where, sessionId: zed.sessionId });
  expect(zed.words("user_message_chunk")).toBe("Write it.Tell all.");
});

test("a session from the terminal is listed, loaded with its past, and goes on", async () => {
  const project = createProject();
  await project.play([bash("echo hi"), "Said hi."], { prompt: "Say hi." });
  const model = await project.serve([]);
  const zed = await editor(project, model);
  const [{ sessionId, title }] = (await zed.agent.request(session.list, { cwd: project.workspace })).sessions;
  await zed.agent.request(session.load, { ...zed.where, sessionId });

  expect([title, zed.words("user_message_chunk"), zed.words(), zed.of("tool_call_update").at(-1).status]).toEqual([
    "Say hi.",
    "Say hi.",
    "Said hi.",
    "completed",
  ]);
  await zed.agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text: "More." }] });
  expect(model.requests[0].text).toContain("Said hi.");
  zed.child.stdin.end();
  await until(() => zed.child.exitCode === 0);
});

test("a long list of sessions comes in pages", async () => {
  const project = createProject();
  await project.play(["Hi."]);
  const [name] = readdirSync(project.path("~/.snaffle/sessions")).filter((each) => each.endsWith(".jsonl"));
  const log = project.text(`~/.snaffle/sessions/${name}`);
  for (let id = 10_000_000; id < 10_000_230; id++)
    project.put(`~/.snaffle/sessions/${id}${name.slice(8)}`, log.replaceAll(name.slice(0, 8), String(id)));
  const { agent } = await editor(project, await project.serve([]));
  const first = await agent.request(session.list, {});
  const second = await agent.request(session.list, { cursor: first.nextCursor });
  expect(new Set([...first.sessions, ...second.sessions].map(({ sessionId }) => sessionId)).size).toBe(231);
  expect(second.nextCursor).toBeUndefined();
});

test("a session that is loaded again tells of each thing once", async () => {
  const project = createProject();
  const zed = await editor(project, await project.serve(["One.", write("../outside.txt", "x"), "Two."]));
  await zed.say("First.");
  await zed.agent.request(session.load, { ...zed.where, sessionId: zed.sessionId });
  zed.updates.length = 0;
  await zed.say("Second.");
  expect([zed.words(), zed.asked.length]).toEqual(["Two.", 1]);
});

test("a reply that broke off is marked, and a cancel right behind its prompt holds", async () => {
  const project = createProject();
  const steps = [{ text: "Half of a thought", drop: true }, "Whole.", () => new Promise(() => {})];
  const zed = await editor(project, await project.serve(steps));
  await zed.say("Go.");
  expect(zed.words()).toMatch(/^Half[^]*> That reply broke off[^]*Whole\.$/);

  const stopped = zed.say("Wait.");
  await zed.agent.notify(session.cancel, { sessionId: zed.sessionId });
  expect(await stopped).toBe("cancelled");
});
