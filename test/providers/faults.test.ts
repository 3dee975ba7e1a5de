import { expect, test } from "vitest";
import { explain } from "../../src/providers/faults.ts";
import { PRESETS } from "../../src/providers/presets.ts";
import { Failure } from "../../src/providers/transport.ts";
import { createProject, KEY, MODELS } from "../support/project.ts";
import { CHAT_DONE, chatReply, closedUrl, delta, readArgs, runRaw, sse } from "./servers.ts";

const base = new URL("https://models.test/v1");
const attempt = {
  account: { name: "openai", preset: PRESETS.openai },
  endpoint: { base },
  url: base,
  id: "m",
  reached: true,
};
const explained = (status, error, headers = {}) =>
  explain(new Failure("refused", JSON.stringify({ error }), { status, headers }), attempt);

test.for([
  [400, { message: "prompt is too long: 210000 tokens > 200000 maximum" }, "overflow", 200_000],
  [
    400,
    { message: "Your input exceeds the context window of this model.", code: "context_length_exceeded" },
    "overflow",
  ],
  [400, { message: "This model's maximum context length is 65536 tokens." }, "overflow", 65_536],
  [
    400,
    { message: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)." },
    "overflow",
    1_048_576,
  ],
  [400, "This model's maximum prompt length is 131072 but the request contains 140000 tokens.", "overflow", 131_072],
  [400, { message: "Please reduce the length of the messages or completion." }, "overflow"],
  [400, { message: "Your request exceeded model token limit: 262144" }, "overflow", 262_144],
  [
    400,
    { message: "input length and `max_tokens` exceed context limit: 188059 + 20000 > 200000" },
    "overflow",
    200_000,
  ],
  [400, { message: "invalid params, context window exceeds limit" }, "overflow"],
  [500, { message: "too long", type: "exceed_context_size_error", n_ctx: 8192 }, "overflow", 8192],
  [400, "The number of tokens to keep is greater than the context length", "overflow"],
  [500, { message: "no user query found in messages" }, "overflow"],
  [413, { type: "request_too_large", message: "Request exceeds the maximum size" }, "too_large"],
  [
    400,
    { message: "At least one of the image dimensions exceed max allowed size for many-image requests" },
    "too_large",
  ],
  [
    413,
    { message: "Request too large for model on tokens per minute (TPM)", code: "rate_limit_exceeded" },
    "too_large",
  ],
  [429, { message: "Limit reached", details: { error_code: "enforced_spend_limit_reached" } }, "quota"],
  [400, { message: "Your credit balance is too low" }, "quota"],
  [429, { message: "You exceeded your current quota", type: "insufficient_quota" }, "quota"],
  [
    429,
    {
      message: "You exceeded your current quota",
      details: [{ violations: [{ quotaId: "RequestsPerDayPerProject" }] }],
    },
    "quota",
  ],
  [402, { message: "Insufficient Balance" }, "quota"],
  [
    429,
    { message: "You exceeded your current quota", details: [{ violations: [{ quotaId: "RequestsPerMinute" }] }] },
    "rate_limit",
  ],
  [429, { message: "Rate limit hit: reduce the length of the messages" }, "rate_limit"],
  [undefined, { type: "rate_limit_error", message: "Slow down" }, "rate_limit"],
  [undefined, { type: "overloaded_error", message: "Overloaded" }, "outage"],
  [undefined, { code: 401, message: "No auth credentials found" }, "auth"],
  [undefined, { type: "invalid_request_error", message: "No." }, "invalid"],
  [400, { message: "API key not valid. Please pass a valid API key." }, "auth"],
  [529, { message: "Overloaded" }, "outage"],
  [408, { message: "Timeout" }, "outage"],
  [500, { message: "tools param requires --jinja flag" }, "invalid"],
])("%s %j is %s", ([status, error, fault, window]) => {
  const transient = fault === "rate_limit" || fault === "outage";
  expect({ ...explained(status, error) }).toMatchObject({ fault, transient, window });
});

test("the service's own advice on retrying is taken", () => {
  const wait = (headers, details?) => explained(429, { message: "Wait", details }, headers).retryAfterMs;
  expect(wait({ "retry-after-ms": "250", "retry-after": "3" })).toBe(250);
  expect(wait({ "retry-after": "3" })).toBe(3000);
  expect(wait({ "retry-after": new Date(Date.now() + 600_000).toUTCString() })).toBeGreaterThan(500_000);
  expect(wait({}, [{ retryDelay: "36s" }])).toBe(36_000);
  expect(wait({ "retry-after": "soon" })).toBeUndefined();
  expect(explained(500, { message: "No" }, { "x-should-retry": "false" }).transient).toBe(false);
  expect(explained(400, { message: "Yes" }, { "x-should-retry": "true" }).transient).toBe(true);
});

test.for([
  [
    "a web page",
    { status: 200, body: "<!doctype html>\n<html>Welcome</html>" },
    /answered with a web page\. Check base_url/,
  ],
  [
    "no such path",
    { status: 404, body: "<html>Not found</html>" },
    /chat\/completions answered with 404\. Check base_url/,
  ],
  [
    "a redirect",
    { status: 308, headers: { location: "https://models.test/v2" }, body: "" },
    /redirect to https:\/\/models\.test\/v2/,
  ],
  ["JSON in place of a stream", { status: 200, body: { choices: [] } }, /one JSON document/],
  [
    "no such model",
    { status: 404, body: { error: { message: "model 'x' not found" } } },
    /model 'x' not found\. `snaffle models deepseek`/,
  ],
  [
    "a bad key",
    { status: 401, body: { error: { message: `Bad\n\x1b[2Jkey ${KEY}` } } },
    /401: Bad key \[secret:\w+\]\. Check api_key/,
  ],
  [
    "no credit",
    { status: 402, body: { error: { message: "Insufficient Balance" } } },
    /Insufficient Balance\. Add credit/,
  ],
])("%s ends the run at once, with cause and remedy", async ([, answer, words]) => {
  const run = await runRaw(MODELS.chat, [answer]);
  expect([run.code, run.requests.length]).toEqual([1, 1]);
  expect(run.record().reason).toMatch(words);
  expect(run.stderr).not.toMatch(/\n\s+at /);
});

test.for([
  ["max_tokens is too large: 16384. This model supports at most 4096 completion tokens.", 4096],
  ["Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192],
  ["max_tokens: 16384 > 8192, which is the maximum allowed number of output tokens for m", 8192],
  ["This model's maximum context length is 8192 tokens. However, you requested 18000 tokens.", 7000],
])("a cap that is refused with %j is lowered, and stays so", async ([message, most]) => {
  const call = { tool_calls: [{ index: 0, id: "one", function: { name: "read", arguments: readArgs("a.txt") } }] };
  const run = await runRaw("acme/m", [{ status: 400, body: { error: { message } } }, chatReply([call]), CHAT_DONE]);
  expect(run.code).toBe(0);
  expect(run.bodies.map(({ max_tokens }) => max_tokens <= most)).toEqual([false, true, true]);
});

test("a cap that is refused again ends the run", async () => {
  const error = { message: "max_tokens must be less than or equal to `4096`" };
  const run = await runRaw("acme/m", [{ status: 400, body: { error } }]);
  expect([run.code, run.requests.length]).toEqual([1, 2]);
});

test("a refused connection is not retried before the service has ever answered", async () => {
  const project = createProject({ git: false });
  const run = await project.snaffle(["-p", "Go.", "--model", "ollama/qwen"], {
    env: { SNAFFLE_BASE_URL: await closedUrl() },
  });
  expect(run.code).toBe(1);
  expect(run.stderr).toMatch(
    /Cannot reach Ollama at http:\/\/127\.0\.0\.1:\d+: the connection was refused\. Start the server/,
  );
  expect(project.events().filter(({ type }) => type === "model.failed")).toHaveLength(1);
});

const half = delta({ content: "Half" });
test.for([
  ["ends before its last event", [half]],
  ["holds an error", [half, { error: { message: "upstream fell over" } }]],
  ["stops for want of resources", [half, delta({}, "insufficient_system_resource"), "[DONE]"]],
  ["holds half an event", [half, '{"choices": [{"del', ...CHAT_DONE]],
  ["is empty", []],
])("a stream that %s is void, and is asked for again", async ([, events]) => {
  const run = await runRaw(MODELS.chat, [events, CHAT_DONE]);
  expect([run.record().result, run.bodies[1]]).toEqual(["Done.", run.bodies[0]]);
});

test("silence is timed from the last byte, by the setting alone", async () => {
  // Node's own agent gives up on a socket after five seconds.
  const silent = (response) => setTimeout(() => response.end(sse(CHAT_DONE)), 5200);
  const pinging = (response) => {
    const pings = setInterval(() => response.write(": thinking\n\n"), 100);
    setTimeout(() => response.end(sse(CHAT_DONE)) && clearInterval(pings), 5200);
  };
  const run = async (answer, timeout) =>
    (await runRaw(MODELS.chat, [answer], { config: `request_timeout = "${timeout}"\nretries = 0` })).record();
  expect(await Promise.all([run(silent, "20m"), run(pinging, "4s"), run(() => {}, "200ms")])).toMatchObject([
    { result: "Done." },
    { result: "Done." },
    { reason: expect.stringMatching(/silent for 200ms.*request_timeout/) },
  ]);
});
