import { expect, test } from "vitest";
import { WIRES } from "../../src/protocol/names.ts";
import { openInProcess, toolPlugin } from "../support/host.ts";
import { call, createProject, MODELS } from "../support/project.ts";

const refusals = (model) => model.requests.flatMap(({ refused }) => refused ?? []);
const blocksOf = (request, kind) => request.blocks.filter((block) => block.kind === kind);

/** A session in which every provider is the one scripted model. */
async function open(steps, plugins = [], { wire = "anthropic", models = {}, ...options } = {}) {
  const project = createProject({ git: false });
  const model = await project.serve(steps, { wire, ...options });
  const providers = Object.fromEntries(
    Object.values(MODELS).map((name) => [name.split("/")[0], { base_url: model.url, models }]),
  );
  let api;
  const spy = { name: "spy", setup: (given) => void (api = given) };
  const tools = [toolPlugin("look", () => "Seen."), spy, ...plugins];
  const session = await openInProcess(project, model, tools, { settings: { sandbox: { enabled: false }, providers } });
  return { model, session, api };
}

test("a session moves through every wire and back, and reasoning goes only to the model that wrote it", async () => {
  const { model, session, api } = await open([], [], { bindThinking: true });
  for (const [round, wire] of [...WIRES, ...WIRES].entries()) {
    await api.configure({ model: MODELS[wire] });
    model.steps.push({ thinking: `by ${wire}`, calls: [call("look", {})] }, `Answer ${round}.`);
    expect(await session.run("Next.")).toMatchObject({ outcome: "done", result: `Answer ${round}.` });
    const request = model.requests.at(-1);
    const thoughts = JSON.stringify(request.body).match(/by (anthropic|chat|responses|gemini)/g) ?? [];
    expect(request.wire).toBe(wire);
    // Gemini's thoughts are summaries: its signatures are on the calls.
    expect(thoughts).toEqual(Array(wire === "gemini" ? 0 : round < WIRES.length ? 1 : 2).fill(`by ${wire}`));
    expect(blocksOf(request, "result")).toHaveLength(round + 1);
  }
  expect(refusals(model)).toEqual([]);
});

test.for(WIRES)("whatever another model wrote is a valid request on the %s wire", async (wire) => {
  const { model, session, api } = await open([], [], { wire });
  const reply = (parts) =>
    api.session.append({
      type: "model.responded",
      model: "other/model",
      parts,
      stop: "end",
      usage: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 },
      cost: null,
      ms: 0,
    });
  await session.run("First.");
  const calls = [
    { id: "functions.look:0", name: "look", args: '{"broken": ' },
    { id: "functions.look:1", name: "no such/tool", args: "[1]" },
    { id: "x".repeat(90), name: "", args: String.raw`{"half\udc00": "\uD83E", "whole": "\ud83e\udd50 \\ud83e"}` },
  ];
  reply([{ type: "thinking", text: "Only a thought.", opaque: { signature: "foreign" } }]);
  reply([{ type: "text", text: " \n" }]);
  reply([{ type: "text", text: "half \ud83e" }, ...calls.map((each) => ({ type: "call", ...each }))]);
  for (const { id } of calls)
    api.session.append({
      type: "tool.finished",
      callId: id,
      target: "",
      parts: [{ type: "text", text: "" }],
      isError: true,
      ms: 0,
    });

  expect(await session.run("Second.")).toMatchObject({ outcome: "done" });
  expect(refusals(model)).toEqual([]);
  const sent = blocksOf(model.requests[1], "call").map(({ text }) => JSON.parse(text));
  expect(sent).toEqual([{}, {}, { "half\ufffd": "\ufffd", whole: "🥐 \\ud83e" }]);
  expect(JSON.stringify(model.requests[1].body)).not.toMatch(/foreign|Only a thought/);
});

test("thinking that the service says is bound elsewhere stays out, and later thinking goes back", async () => {
  const think = (thinking) => ({ thinking, calls: [call("look", {})] });
  const bound = { status: 400, message: "messages.1.content.0: this block is bound to a different conversation" };
  const { model, session } = await open([think("old"), bound, think("new")], [], { bindThinking: true });
  expect(await session.run("Go.")).toMatchObject({ outcome: "done" });
  expect(model.requests.map((request) => blocksOf(request, "thinking").map(({ text }) => text))).toEqual([
    [],
    ["old"],
    [],
    ["new"],
  ]);
});

test("after old steps are replaced, the prefix before them is still read from the cache and no stale thinking is sent", async () => {
  const steps = (count) => Array.from({ length: count }, () => ({ thinking: "Hmm.", calls: [call("look", {})] }));
  const { model, session, api } = await open([], [], { bindThinking: true });
  const replace = (from, to, text) =>
    api.session.append({ type: "context.edited", source: "spy", summary: "", spans: [{ from, to, text }] });
  const replies = () => api.session.prompt.messages.filter(({ role }) => role === "assistant").map(({ seq }) => seq);

  model.steps.push(...steps(30));
  await session.run("A long task. ".repeat(800));
  replace(replies()[0], replies()[4], "First receipts. ".repeat(800));
  await session.run("More.");
  const afterFirst = model.requests.at(-1).usage;
  // Far more than 20 blocks lie between the first receipts and the second.
  replace(replies()[15], replies()[20], "Second receipts.");
  await session.run("More.");

  expect(refusals(model)).toEqual([]);
  expect(afterFirst.cacheRead).toBeGreaterThan(2600);
  expect(model.requests.at(-1).usage.cacheRead).toBeGreaterThan(afterFirst.cacheRead + 3200);
});

const PICTURE = Buffer.from("the bytes of a picture");
const camera = {
  name: "camera",
  setup: (api) =>
    toolPlugin("shoot", async () => ({
      content: [
        { type: "media", mediaType: "image/png", blob: await api.session.blobs.put(PICTURE, "png"), label: "shot.png" },
        {
          type: "media",
          mediaType: "application/pdf",
          blob: await api.session.blobs.put(PICTURE, "pdf"),
          label: "paper.pdf",
        },
        { type: "media", mediaType: "image/png", blob: "deleted.png", label: "lost.png" },
      ],
    })).setup(api),
};

test.for(WIRES)("media in a result reaches a model that sees, on the %s wire", async (wire) => {
  const { model, session } = await open([[call("shoot", {}), call("look", {})]], [camera], {
    wire,
    models: { "deepseek-v4-pro": { vision: true } },
  });
  await session.run("Go.");
  const body = JSON.stringify(model.requests[1].body);
  expect(refusals(model)).toEqual([]);
  expect(body.split(PICTURE.toString("base64")).length - 1).toBe(wire === "chat" ? 1 : 2);
  expect(body.includes("paper.pdf: left out")).toBe(wire === "chat");
  expect(body).toContain("lost.png: its file is gone");
});

test("a model without vision gets a note, and the picture is back after a switch", async () => {
  const { model, session, api } = await open([call("shoot", {})], [camera], { wire: "chat" });
  await session.run("Go.");
  expect(model.result(0).text).toContain("[shot.png: left out, because this model cannot see pictures]");
  expect(blocksOf(model.requests[1], "media")).toEqual([]);
  await api.configure({ model: MODELS.anthropic });
  await session.run("Again.");
  expect(blocksOf(model.requests[2], "media")[0].text).toBe(PICTURE.toString("base64"));
});

test("a schema is sent in the form that its service takes", async () => {
  const input = {
    anyOf: [
      { properties: { const: { const: "a" } } },
      { properties: { size: { type: "string", anyOf: [{ minLength: 2 }] } } },
    ],
  };
  const odd = {
    name: "odd",
    setup: (api) => void api.tool({ name: "odd", description: "", input, effects: () => [], run: () => "" }),
  };
  const { model, session } = await open([], [odd], { wire: "gemini" });
  await session.run("Go.");
  expect(model.requests[0].body.tools[0].functionDeclarations.at(-1).parametersJsonSchema).toEqual({
    type: "object",
    properties: { const: { enum: ["a"] }, size: input.anyOf[1].properties.size },
  });
});
