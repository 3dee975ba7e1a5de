// What is particular to Messages, Responses and Gemini.
import { expect, test } from "vitest";
import { createProject, MODELS, read } from "../support/project.ts";
import { readArgs, runRaw } from "./servers.ts";

const messagesReply = (blocks, stop_reason = "end_turn", usage = { input_tokens: 900, output_tokens: 5 }) => [
  { type: "message_start", message: { usage } },
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "some_future_event" },
  ]),
  { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: usage.output_tokens } },
  { type: "message_stop" },
];
const DONE = [[{ type: "text", text: "Done." }]];
const USE = { type: "tool_use", id: "toolu_1", name: "read", input: { file_path: "a.txt" } };

test("Messages: empty and redacted thinking go back untouched, and blank text does not", async () => {
  const redacted = { type: "redacted_thinking", data: "b3BhcXVl" };
  const blocks = [
    [
      { type: "thinking", thinking: "" },
      { type: "signature_delta", signature: "c2ln" },
    ],
    [redacted],
    [{ type: "text", text: "\n" }],
    [USE],
  ];
  const { bodies } = await runRaw("anthropic/claude-opus-5-6", [messagesReply(blocks), messagesReply(DONE)]);
  expect(bodies[1].messages[1].content).toEqual([{ type: "thinking", thinking: "", signature: "c2ln" }, redacted, USE]);
});

test("Messages: a reply that failed its schema runs nothing and is asked for again", async () => {
  const run = await runRaw(MODELS.anthropic, [
    messagesReply([[USE]], "schema_enforcement_failed"),
    messagesReply(DONE),
  ]);
  expect(run.bodies[1]).toEqual(run.bodies[0]);
  expect(run.record().result).toBe("Done.");
});

const adaptive = { type: "adaptive", display: "summarized" };
test.for([
  ["claude-opus-5-6", undefined, { thinking: adaptive }],
  ["claude-opus-5-6", "off", { thinking: adaptive, output_config: { effort: "low" } }],
  ["claude-sonnet-4-6", undefined, {}],
  ["claude-sonnet-4-6", "xhigh", { thinking: adaptive, output_config: { effort: "max" } }],
  ["claude-haiku-5-5", "off", { thinking: { type: "disabled" } }],
  ["claude-haiku-4-5", "medium", { thinking: { type: "enabled", budget_tokens: 10_240 } }],
])("Messages: %s at thinking %s", async ([id, level, expected]) => {
  const { bodies } = await runRaw(`anthropic/${id}`, [messagesReply(DONE)], {
    args: level ? ["--thinking", level] : [],
  });
  expect({ thinking: bodies[0].thinking, output_config: bodies[0].output_config }).toEqual(expected);
});

test.for([
  ["anthropic/claude-haiku-5-5", 90_000, "", (90_000 * 0.01 + 1000 * 0.1 + 2000 * 0.5) / 1e6],
  ["anthropic/claude-haiku-5-5", 150_000, "", (150_000 * 0.05 + 1000 * 0.5 + 2000 * 2.5) / 1e6],
  ["anthropic/claude-of-tomorrow", 90_000, "", null],
  ["anthropic/claude-haiku-5-5", 150_000, "price = { input = 2, output = 3, cache_read = 1 }", 0.158],
])("%s with %i cached tokens is priced by its tier, or by the settings: %s", async ([model, cached, setting, cost]) => {
  const usage = { input_tokens: 1000, cache_read_input_tokens: cached, output_tokens: 2000 };
  const config = `[providers.anthropic.models.claude-haiku-5-5]\n${setting}`;
  const run = await runRaw(model, [messagesReply(DONE, "end_turn", usage)], { config });
  expect(run.record().total_cost_usd?.toFixed(6)).toBe(cost?.toFixed(6));
});

test("Messages: each request reads all that the one before it sent, even after a step of many blocks", async () => {
  const project = createProject({ git: false });
  const names = Array.from({ length: 15 }, (_, index) => `${index}.txt`);
  for (const name of names) project.put(name, `${name}\n`.repeat(900));
  const { requests } = await project.play([read("0.txt"), names.slice(1).map((name) => read(name))]);
  const { input, cacheRead, cacheWrite } = requests[1].usage;
  expect([input, requests[2].usage.input]).toEqual([0, 0]);
  expect(requests[2].usage.cacheRead).toBe(cacheRead + cacheWrite);
});

const responsesReply = (items) => [
  ...items.map((item) => ({ type: "response.output_item.added", item: { ...item, encrypted_content: "partial" } })),
  ...items.map((item) => ({ type: "response.output_item.done", item })),
  { type: "response.completed", response: { output: [], usage: { input_tokens: 900, output_tokens: 5 } } },
];
const message = (text) => ({
  type: "message",
  id: "msg_1",
  role: "assistant",
  status: "completed",
  phase: "commentary",
  content: [{ type: "output_text", text, annotations: [] }],
});
const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "whole" };
const call = {
  type: "function_call",
  id: "fc_1",
  status: "completed",
  call_id: "call_1",
  name: "read",
  arguments: readArgs("a.txt"),
};

test("Responses: items go back whole, but for reasoning that nothing follows", async () => {
  const items = [reasoning, message("Looking."), call];
  const { bodies } = await runRaw(MODELS.responses, [
    responsesReply([...items, { ...reasoning, id: "rs_2" }]),
    responsesReply([message("Done.")]),
  ]);
  expect(bodies[1].input.slice(1)).toEqual([
    ...items,
    { type: "function_call_output", call_id: "call_1", output: expect.stringContaining("apples") },
  ]);
  expect(bodies[1]).toMatchObject({
    store: false,
    prompt_cache_key: bodies[0].prompt_cache_key,
    include: ["reasoning.encrypted_content"],
  });
  expect(bodies[1].tools.every((tool) => tool.strict === false)).toBe(true);
});

test("Responses: where reasoning cannot go back, nor do the ids that are tied to it", async () => {
  const items = [{ ...reasoning, encrypted_content: null }, call];
  const { bodies } = await runRaw(MODELS.responses, [responsesReply(items), responsesReply([message("Done.")])]);
  expect(bodies[1].input[1]).toEqual({ ...call, id: undefined });
});

test("Responses: a reply that fills its cap is cut off, whatever the server calls it", async () => {
  const config = 'providers.openai.models."gpt-5.5".max_output = 50';
  const full = {
    type: "response.completed",
    response: { output: [call], usage: { input_tokens: 900, output_tokens: 50 } },
  };
  const run = await runRaw(MODELS.responses, [[full], responsesReply([message("Done.")])], { config });
  expect(run.project.events().find(({ type }) => type === "model.responded").stop).toBe("length");
  expect(JSON.stringify(run.bodies[1])).not.toContain("apples");
});

test("Responses: an organisation that may not see summaries goes on without them", async () => {
  const error = { message: "Your organization must be verified to generate reasoning summaries." };
  const answers = [{ status: 400, body: { error } }, responsesReply([call]), responsesReply([message("Done.")])];
  const run = await runRaw(MODELS.responses, answers);
  expect(run.bodies.map((body) => body.reasoning.summary)).toEqual(["auto", undefined, undefined]);
  expect(run.record().result).toBe("Done.");
});

test("Responses: a ChatGPT plan gets its tools in a namespace, no cap, and has no price", async () => {
  const run = await runRaw("chatgpt/gpt-6.2-sol", [responsesReply([call]), responsesReply([message("Done.")])]);
  const { tools, input, max_output_tokens } = run.bodies[1];
  expect(tools).toMatchObject([{ type: "namespace", name: input[1].namespace }]);
  expect([max_output_tokens, run.record().total_cost_usd]).toEqual([undefined, null]);
});

const geminiReply = (parts, finishReason = "STOP") => [
  ...parts.map((part) => ({ candidates: [{ content: { parts: [part] } }] })),
  { candidates: [{ finishReason }] },
  {
    usageMetadata: {
      promptTokenCount: 1000,
      cachedContentTokenCount: 600,
      candidatesTokenCount: 5,
      thoughtsTokenCount: 20,
    },
  },
];
const functionCall = { id: "call_1", name: "read", args: { file_path: "a.txt" } };

test("Gemini: each signature goes back on the part that it came with, and the text stays one text", async () => {
  const parts = [
    { text: "Loo" },
    { text: "king.", thoughtSignature: "one" },
    { functionCall, thoughtSignature: "two" },
    { text: "", thoughtSignature: "three" },
  ];
  const answers = [
    geminiReply([{ text: "Hmm.", thought: true }, ...parts]),
    geminiReply([{ text: "Do" }, { text: "ne." }, { text: "", thoughtSignature: "x" }]),
  ];
  const run = await runRaw(MODELS.gemini, answers, { args: ["--thinking", "off"] });
  expect(run.bodies[1].contents[1]).toEqual({ role: "model", parts });
  expect(run.bodies[0].generationConfig.thinkingConfig).toEqual({ includeThoughts: true, thinkingLevel: "LOW" });
  expect(run.requests[0].url).toBe("/v1/models/gemini-3.8-flash:streamGenerateContent?alt=sse");
  expect(run.record()).toMatchObject({
    result: "Done.",
    usage: { input_tokens: 800, cache_read_input_tokens: 1200, output_tokens: 50 },
  });
});

test("Gemini: a malformed call is asked for again, and a corrupted signature is left out", async () => {
  const run = await runRaw(MODELS.gemini, [
    geminiReply([], "MALFORMED_FUNCTION_CALL"),
    geminiReply([{ functionCall, thoughtSignature: "bad" }]),
    {
      status: 400,
      body: { error: { code: 400, message: "Corrupted thought signature.", status: "INVALID_ARGUMENT" } },
    },
    geminiReply([{ text: "Done." }]),
  ]);
  expect(run.bodies[3].contents[1].parts).toEqual([
    { functionCall, thoughtSignature: "skip_thought_signature_validator" },
  ]);
  expect(run.code).toBe(0);
});

test.for([
  ["gemini-2.5-flash", 0],
  ["gemini-2.5-pro", 128],
])("Gemini: with thinking off, %s has a budget of %i", async ([id, budget]) => {
  const { bodies } = await runRaw(`gemini/${id}`, [geminiReply([{ text: "Done." }])], { args: ["--thinking", "off"] });
  expect(bodies[0].generationConfig.thinkingConfig.thinkingBudget).toBe(budget);
});

test("Gemini: a blocked prompt is said to be so", async () => {
  const run = await runRaw(MODELS.gemini, [[{ promptFeedback: { blockReason: "SAFETY" } }]]);
  expect([run.record().result, run.requests.length]).toEqual(["Gemini blocked the prompt: SAFETY.", 1]);
});
