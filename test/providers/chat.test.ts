import { expect, test } from "vitest";
import { thinkTags } from "../../src/providers/chat/think-tags.ts";
import { CHAT_DONE, chatReply, delta, readArgs, runRaw } from "./servers.ts";

const MODEL = "deepseek/deepseek-v4-pro";
const piece = (fields, name?, args?) => ({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });
const [A, B] = [readArgs("a.txt"), readArgs("b.txt")];
const READ_A = piece({ index: 0, id: "one" }, "read", A);
const assistantIn = (body) => body.messages.find(({ role }) => role === "assistant");

test.for([
  ["both at index 0", [READ_A, piece({ index: 0, id: "two" }, "read", B)]],
  ["with no index", [piece({ id: "one" }, "read", A), piece({ id: "two" }, "read", B)]],
  ["with no id and one index", [piece({ index: 0, id: "" }, "read", A), piece({ index: 0, id: "" }, "read", B)]],
  ["with one id", [READ_A, piece({ index: 1, id: "one" }, "read", B)]],
  [
    "with arguments as objects",
    [piece({ index: 0 }, "read", JSON.parse(A)), piece({ index: 1 }, "read", JSON.parse(B))],
  ],
  [
    "interleaved, with a late name and a repeated one",
    [
      piece({ index: 0, id: "one" }, undefined, A.slice(0, 5)),
      piece({ index: 1, id: "two" }, "read", B.slice(0, 5)),
      piece({ index: 0 }, "read", A.slice(5)),
      piece({ index: 1, id: "two" }, "read", B.slice(5)),
      piece({ index: 1, id: "two" }, "read", ""),
    ],
  ],
])("two calls %s are two calls with two results", async ([, deltas]) => {
  const { bodies } = await runRaw(MODEL, [chatReply(deltas), CHAT_DONE]);
  const calls = assistantIn(bodies[1]).tool_calls;
  expect(calls.map((call) => call.function)).toEqual([A, B].map((args) => ({ name: "read", arguments: args })));
  expect(calls[0].id).not.toBe(calls[1].id);
  expect(bodies[1].messages.filter(({ role }) => role === "tool")).toMatchObject([
    { tool_call_id: calls[0].id, content: expect.stringContaining("apples") },
    { tool_call_id: calls[1].id, content: expect.stringContaining("beans") },
  ]);
});

const signed = { google: { thought_signature: "c2ln" } };
test.for([
  [MODEL, [], { reasoning_content: "" }],
  [MODEL, [{ reasoning_content: "Hm" }, { reasoning_content: "m." }], { reasoning_content: "Hmm." }],
  ["groq/openai/gpt-oss-120b", [{ reasoning: "Hmm." }], { reasoning: "Hmm." }],
  [
    "vllm/qwen",
    [{ content: "<thi" }, { content: "nk>Hmm.</think>\nLooking." }],
    { content: "<think>Hmm.</think>\n\nLooking." },
  ],
  [
    "openrouter/moonshotai/kimi-k3",
    [
      { reasoning: "Hm", reasoning_details: [{ type: "reasoning.text", index: 0, text: "Hm" }] },
      { reasoning: "m.", reasoning_details: [{ type: "reasoning.text", index: 0, text: "m.", signature: "s" }] },
      { reasoning_details: ["x", "y"].map((data) => ({ type: "reasoning.encrypted", index: 0, data })) },
    ],
    {
      reasoning_details: [
        { type: "reasoning.text", index: 0, text: "Hmm.", signature: "s" },
        ...["x", "y"].map((data) => ({ type: "reasoning.encrypted", index: 0, data })),
      ],
    },
  ],
])("%s gets its reasoning back in its own form, and in no other", async ([model, deltas, expected]) => {
  const { bodies } = await runRaw(model, [chatReply([...deltas, READ_A]), CHAT_DONE]);
  expect(assistantIn(bodies[1])).toEqual({
    role: "assistant",
    content: "",
    tool_calls: [expect.anything()],
    ...expected,
  });
});

test("a signature that comes in a delta of its own goes back on its call", async () => {
  const { bodies } = await runRaw("compat/gemini-3.8-flash", [
    chatReply([READ_A, { tool_calls: [{ id: "", extra_content: signed }] }]),
    CHAT_DONE,
  ]);
  expect(assistantIn(bodies[1]).tool_calls).toMatchObject([{ id: "one", extra_content: signed }]);
});

test.for([
  [MODEL, "low", { max_tokens: 64_000, thinking: { type: "enabled" }, reasoning_effort: "high" }],
  [MODEL, "off", { max_tokens: 64_000, thinking: { type: "disabled" } }],
  ["kimi/kimi-k3", "off", { max_tokens: 64_000, reasoning_effort: "low" }],
  ["kimi/kimi-k2.6", "high", { max_tokens: 64_000, thinking: { type: "enabled" } }],
  ["groq/openai/gpt-oss-120b", "max", { max_completion_tokens: 8192, reasoning_effort: "high" }],
  ["openrouter/openai/gpt-6.2-sol", "high", { max_completion_tokens: 64_000, reasoning: { effort: "high" } }],
  ["llamacpp/qwen", "low", { max_tokens: 8192, thinking_budget_tokens: 4096 }],
  ["unheard-of/model", undefined, { max_tokens: 16_384 }],
])("%s at thinking %s is sent only what it takes", async ([name, level, expected]) => {
  const { bodies } = await runRaw(name, [CHAT_DONE], { args: level ? ["--thinking", level] : [] });
  const { model, messages, tools: _, ...rest } = bodies[0];
  expect([model, messages[0].role]).toEqual([name.replace(/^.*?\//, ""), "system"]);
  expect(rest).toEqual({ stream: true, stream_options: { include_usage: true }, ...expected });
});

const counts = { prompt_tokens: 1000, completion_tokens: 50 };
test.for([
  [
    "OpenAI",
    { usage: { ...counts, prompt_tokens_details: { cached_tokens: 600, cache_write_tokens: 300 } } },
    [100, 600, 300, 50],
  ],
  ["DeepSeek", { usage: { ...counts, prompt_cache_hit_tokens: 600 } }, [400, 600, 0, 50]],
  ["Kimi", { choices: [{ usage: { ...counts, cached_tokens: 600 } }] }, [400, 600, 0, 50]],
  ["Groq", { x_groq: { usage: counts } }, [1000, 0, 0, 50]],
  [
    "xAI",
    { usage: { ...counts, total_tokens: 1250, completion_tokens_details: { reasoning_tokens: 200 } } },
    [1000, 0, 0, 250],
  ],
])("usage is read as %s gives it", async ([, chunk, [input, read, written, output]]) => {
  const run = await runRaw(MODEL, [[delta({ content: "Hi." }, "stop"), chunk]]);
  expect(run.record().usage).toEqual({
    input_tokens: input,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    output_tokens: output,
  });
});

test.for([
  ["grok/grok-4.7", "x-grok-conv-id"],
  ["openrouter/moonshotai/kimi-k3", "x-session-id"],
])("%s is told the session in %s, so that its requests find their cache", async ([model, header]) => {
  const run = await runRaw(model, [chatReply([READ_A]), CHAT_DONE]);
  expect(run.requests.map(({ headers }) => headers[header])).toEqual(Array(2).fill(run.record().session_id));
});

test("Claude through OpenRouter gets cache marks", async () => {
  const { bodies } = await runRaw("openrouter/anthropic/claude-sonnet-5.6", [chatReply([READ_A]), CHAT_DONE]);
  const marked = bodies[1].messages.filter(({ content }) => content.at(-1)?.cache_control);
  expect(marked.map(({ role }) => role)).toEqual(["system", "user", "tool"]);
});

test("content that comes as a list of blocks gives its text", async () => {
  const thinking = [{ type: "text", text: "Hmm." }];
  const pieces = [[{ type: "thinking", thinking }], [{ type: "text", text: "All " }], "well."];
  const run = await runRaw(MODEL, [chatReply(pieces.map((content) => ({ content })))]);
  expect(run.record().result).toBe("All well.");
});

test("a call in a reply that the service's filter ended is not run", async () => {
  const call = { index: 0, id: "a", function: { name: "bash", arguments: '{"command": "touch ran"}' } };
  const reply = [{ choices: [{ index: 0, delta: { tool_calls: [call] }, finish_reason: "content_filter" }] }, "[DONE]"];
  const run = await runRaw("deepseek/deepseek-v4-pro", [reply]);
  expect(run.record()).toMatchObject({
    outcome: "error",
    files_changed: [],
    reason: expect.stringContaining("declined"),
  });
  expect(run.project.has("ran")).toBe(false);
});

test.for([
  ["\n \n<think>Hm.</think> Yes.", { thinking: "Hm.", text: "Yes." }],
  ["\n  <thin> air", { thinking: "", text: "\n  <thin> air" }],
  ["\n ", { thinking: "", text: "\n " }],
])("the white space that %j opens with goes only before a tag", ([reply, expected]) => {
  const said = { thinking: "", text: "" };
  [...reply, undefined].forEach(thinkTags((type, text) => (said[type] += text)));
  expect(said).toEqual(expected);
});
