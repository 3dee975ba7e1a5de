import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { latch, never } from "../hands/support.ts";
import { runDaemon } from "../support/daemon.ts";
import { createProject, until, write } from "../support/project.ts";

async function send(daemon, path, { body = undefined, headers = {} } = {}) {
  const sent = request(new URL(path, daemon.url), {
    method: body === undefined ? "GET" : "POST",
    headers: { authorization: `Bearer ${daemon.token()}`, ...headers },
    agent: false,
  });
  sent.on("error", () => {}).end(typeof body === "object" ? JSON.stringify(body) : body);
  const [response] = await once(sent, "response");
  return { status: response.statusCode, ...JSON.parse(await text(response)) };
}
const say = (daemon, chat_id, words) => send(daemon, "/message", { body: { chat_id, text: words } });

test("every route and upgrade checks the token, the host and the origin", async () => {
  const project = createProject();
  const model = await project.serve([]);
  const daemon = await runDaemon(project, model.env, ["--allow-host", "devbox"]);
  const upgrade = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "c2l4dGVlbiBieXRlcyEhIQ==",
  };
  const refusals = [
    [{ authorization: "" }, 401],
    [{ authorization: "Bearer wrong" }, 401],
    [{ host: "rebound.example" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
  ];
  for (const [headers, status] of refusals) {
    expect((await send(daemon, "/message", { body: { chat_id: "a", text: "Hi" }, headers })).status).toBe(status);
    expect((await send(daemon, "/nowhere", { headers })).status).toBe(status);
    expect((await send(daemon, "/rpc", { headers: { ...upgrade, ...headers } })).status).toBe(status);
  }
  expect(model.requests).toEqual([]);
  expect(await send(daemon, "/health", { headers: { authorization: "", host: "devbox:80" } })).toMatchObject({
    status: 200,
    ok: true,
  });
  expect((await send(daemon, "/nowhere", { headers: { origin: daemon.url } })).status).toBe(404);

  const old = daemon.token();
  expect((await project.snaffle(["token", "--new"])).stdout.trim()).toBe(daemon.token());
  expect((await send(daemon, "/nowhere", { headers: { authorization: `Bearer ${old}` } })).status).toBe(401);
});

test("a wrong body is refused with the reason", async () => {
  const daemon = await runDaemon(createProject());
  for (const [body, status, reason] of [
    ["{", 400, "not JSON"],
    [{ text: "Hi" }, 400, "chat_id is missing"],
    ['{"text": "Hi", "chat_id": 1290000000000000123}', 400, "in quotes"],
    [{ text: " ", chat_id: "a" }, 400, "not empty"],
    [{ text: "x".repeat(5 * 2 ** 20), chat_id: "a" }, 413, "over 4 MB"],
    [{ text: "Hi", chat_id: "a" }, 503, "No model is set up"],
  ]) {
    expect(await send(daemon, "/message", { body })).toEqual({ status, error: expect.stringContaining(reason) });
  }
});

test("a chat's messages wait for each other, other chats do not, and history survives a restart", async () => {
  const project = createProject();
  let release;
  const held = new Promise((resolve) => (release = resolve));
  async function echo({ blocks }) {
    if (blocks.at(-1).text === "a1") await held;
    return `to ${blocks.at(-1).text}`;
  }
  const model = await project.serve([], { otherwise: echo });
  const before = await runDaemon(project, model.env);
  const first = say(before, "a", "a1");
  await until(() => model.requests.length === 1);
  const second = say(before, "a", "a2");
  expect(await say(before, "b", "b1")).toMatchObject({ status: 200, reply: "to b1", usage: { output_tokens: 2 } });
  release();
  expect([(await first).reply, (await second).reply]).toEqual(["to a1", "to a2"]);
  await before.kill();

  await say(await runDaemon(project, model.env), "a", "a3");
  expect(
    model.requests
      .at(-1)
      .blocks.filter(({ role }) => role === "user")
      .map((block) => block.text),
  ).toEqual(["a1", "a2", "a3"]);
});

test("a failed run is not a reply", async () => {
  const project = createProject();
  const daemon = await runDaemon(project, (await project.serve([{ status: 401, message: "revoked" }])).env);
  expect(await say(daemon, "a", "Hi")).toMatchObject({
    status: 502,
    outcome: "error",
    error: expect.stringContaining("revoked"),
  });
});

test("a message does not join the turn that goes on after a crash", async () => {
  const project = createProject();
  const slow = latch();
  const model = await project.serve([never, slow.after(write("a.txt", "a")), "to first", "to second"]);
  const before = await runDaemon(project, model.env);
  say(before, "a", "first").catch(() => {});
  await until(() => model.requests.length === 1);
  await before.kill();

  const after = await runDaemon(project, model.env);
  const second = say(after, "a", "second");
  await until(() => model.requests.length === 2);
  await until(() => project.text("~/.snaffle/logs/daemon.log").match(/POST \/message/g).length === 2);
  slow.open();
  expect((await second).reply).toBe("to second");
});

test("a chat asks whoever has attached to it, and waits for nobody once they have left", async () => {
  const project = createProject();
  const model = await project.serve(["Hello.", write("../a.txt", "x"), write("../b.txt", "x"), "One was refused."]);
  const daemon = await runDaemon(project, model.env);
  const { session_id: resume } = await say(daemon, "a", "Hi");
  const attached = await daemon.session({ resume, attended: true });
  const answer = say(daemon, "a", "Write.");
  const { id: questionId } = await attached.heard("question.asked");
  await attached.call("session.answer", { questionId, answer: { choice: "allow" } });
  await until(() => attached.events.filter(({ type }) => type === "question.asked").length === 2);
  attached.connection.close();
  expect([(await answer).reply, project.has("../a.txt"), project.has("../b.txt")]).toEqual([
    "One was refused.",
    true,
    false,
  ]);
});
