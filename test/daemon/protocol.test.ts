import { once } from "node:events";
import { createConnection } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import schema from "../../docs/protocol.schema.json";
import { linesOf } from "../../src/base/lines.ts";
import { problemsWith } from "../../src/base/validate.ts";
import { METHODS } from "../../src/protocol/methods.ts";
import { runDaemon } from "../support/daemon.ts";
import { bash, createProject, read, until, write } from "../support/project.ts";

const fits = (name, value) => problemsWith({ $defs: schema.$defs, $ref: `#/$defs/${name}` }, value);

test.for(["socket", "ws", "tcp"])(
  "a task with an approval runs over %s, and fits the published schema",
  async (transport) => {
    const project = createProject();
    const model = await project.serve([write("../outside.txt", "hello\n"), bash("echo hi")]);
    const daemon = await runDaemon(project, model.env, ["--tcp", "0"]);
    const options = {
      url: { ws: daemon.url, tcp: `tcp://127.0.0.1:${daemon.tcpPort}` }[transport],
      token: daemon.token(),
    };
    const first = await daemon.session({ attended: true }, options);
    const second = await daemon.session({ resume: first.id }, options);
    const ended = first.run("Go.");
    const { id: questionId } = await second.heard("question.asked");

    expect(await second.call("session.answer", { questionId, answer: { choice: "allow" } })).toEqual({ first: true });
    expect(await first.call("session.answer", { questionId, answer: { choice: "deny" } })).toEqual({ first: false });
    expect([(await ended).outcome, project.text("../outside.txt")]).toEqual(["done", "hello\n"]);
    await second.heard("turn.ended");
    expect([first.events, second.events]).toEqual([project.events(), project.events()]);
    expect([
      ...first.events.flatMap((event) => fits("Event", event)),
      ...fits("session.open.result", first.opened),
    ]).toEqual([]);
    expect(fits("Event", { ...first.events[0], workspace: 1 })).not.toEqual([]);
  },
);

test("snaffle rpc serves the same on stdio", async () => {
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: "x", method: "sessions.list" })}\r\n\n{oops`;
  const { code, stdout } = await createProject().snaffle(["rpc"], { input });
  const answers = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(code).toBe(0);
  expect(answers).toContainEqual({ jsonrpc: "2.0", id: "x", result: [] });
  expect(answers.find(({ id }) => id === null).error.code).toBe(-32700);
});

test("TCP serves nobody without the token", async () => {
  const project = createProject();
  const daemon = await runDaemon(project, {}, ["--tcp", "0"]);
  for (const first of [{ method: "sessions.list" }, { method: "ping", params: { token: "wrong" } }, "GET / HTTP/1.1"]) {
    const client = await daemon.raw({ host: "127.0.0.1", port: daemon.tcpPort });
    expect((await client.ask(first)).error.code).toBe(-32001);
    expect(await client.next()).toBeNull();
  }
});

test("wrong messages get the right error, and leave it serving", async () => {
  const project = createProject();
  const client = await (await runDaemon(project)).raw();
  const { result: opened } = await client.ask({ method: "session.open", params: { workspace: project.workspace } });
  for (const [message, code] of [
    ["{", -32700],
    ["[]", -32600],
    ["7", -32600],
    [{ method: 7 }, -32600],
    [{ method: "ping", id: {} }, -32600],
    [`"${"x".repeat(49 * 2 ** 20)}"`, -32600],
    [{ method: "constructor" }, -32601],
    [{ method: "session.send", params: { session: opened.id } }, -32602],
    [{ method: "session.open", params: { workspace: project.workspace, settings: { modle: "a/b" } } }, -32602],
    [{ method: "session.status", params: { session: "nobody" } }, -32010],
    [{ method: "session.open", params: { workspace: project.workspace, resume: "../../x" } }, -32010],
    [{ method: "session.send", params: { session: opened.id, inputId: "a", text: "Hi" } }, -32020],
  ]) {
    expect((await client.ask(message)).error.code, JSON.stringify(message).slice(0, 80)).toBe(code);
  }

  const methods = Object.keys(METHODS).filter((name) => name !== "daemon.stop" && name !== "session.open");
  const params = fc.oneof(
    fc.jsonValue(),
    fc
      .dictionary(
        fc.constantFrom("inputId", "text", "after", "name", "argument", "answer", "questionId", "limit"),
        fc.jsonValue(),
      )
      .map((rest) => ({ ...rest, session: "nobody" })),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(
        fc.json(),
        fc.string({ minLength: 1 }).map((text) => `x${text}`),
        fc.record({ method: fc.constantFrom(...methods), params }),
      ),
      async (message) => {
        for (const answer of [await client.ask(message)].flat())
          expect("result" in answer || answer.error.code !== -32603).toBe(true);
      },
    ),
    { numRuns: 500 },
  );
  const batch = [
    { jsonrpc: "2.0", id: 1, method: "ping" },
    { jsonrpc: "2.0", method: "ping" },
  ];
  expect(await client.ask(JSON.stringify(batch))).toMatchObject([{ id: 1, result: { version: expect.any(String) } }]);
});

test("a client that does not read holds up no run, and later gets each event once", async () => {
  const project = createProject();
  const steps = Array.from(
    { length: 80 },
    (_, index) => (project.put(`${index}.txt`, `${index} ${"word ".repeat(20)}\n`.repeat(450)), read(`${index}.txt`)),
  );
  const daemon = await runDaemon(project, (await project.serve(steps, { forgetful: true })).env);
  const session = await daemon.session();
  const sleeper = createConnection(daemon.socket);
  sleeper.write(
    `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "session.subscribe", params: { session: session.id, after: 0 } })}\n`,
  );
  await once(sleeper, "readable");

  expect((await session.run("Go.")).outcome).toBe("done");
  const heard = [];
  let deltas = "";
  void (async () => {
    for await (const line of linesOf(sleeper)) {
      const { event, delta } = JSON.parse(line).params ?? {};
      if (event) heard.push(event.seq);
      deltas += delta?.text ?? "";
    }
  })().catch(() => {});
  await until(() => heard.length >= session.events.length);
  sleeper.destroy();
  expect(heard).toEqual(session.events.map(({ seq }) => seq));
  // It would have had the last reply's deltas if they had been kept waiting for it.
  expect(deltas).toBe("");
});

test("lines are the same however a stream is split, and one that is too long spoils no other", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: "grapheme", minLength: 1, maxLength: 8 })),
      fc.integer({ min: 1, max: 9 }),
      async (lines, size) => {
        const bytes = Buffer.from(lines.join("\n"));
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
          bytes.subarray(index * size, (index + 1) * size),
        );
        const got = [];
        for await (const line of linesOf(chunks, 16)) got.push(line);
        expect(got).toEqual(lines.map((line) => (Buffer.byteLength(line) > 16 ? undefined : line)));
      },
    ),
  ));
