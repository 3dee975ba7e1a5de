import { expect, test } from "vitest";
import { createProject, read } from "../support/project.ts";
import { CHAT_DONE, chatReply, closedUrl, rawServer, readArgs, runRaw } from "./servers.ts";

const READ = { tool_calls: [{ index: 0, id: "one", function: { name: "read", arguments: readArgs("a.txt") } }] };

test.for([
  ["llamacpp", { "/props": { default_generation_settings: { n_ctx: 12_000 } } }],
  ["mine", { "/props": { default_generation_settings: { n_ctx: 12_000 } } }],
  ["ollama", { "/api/ps": { models: [{ name: "qwen:latest", context_length: 12_000 }] } }],
  ["ollama", { "/api/show": { parameters: "top_k 20\nnum_ctx    12000" } }],
  [
    "lmstudio",
    { "/api/v0/models": { data: [{ id: "qwen", loaded_context_length: 12_000, max_context_length: 99_000 }] } },
  ],
  ["vllm", { "/v1/models": { data: [{ id: "qwen", max_model_len: 12_000 }] } }],
])("%s is asked for its window, and a reply may take a quarter of that", async ([provider, routes]) => {
  expect((await runRaw(`${provider}/qwen`, [CHAT_DONE], { routes })).bodies[0].max_tokens).toBe(3000);
});

test("Ollama is asked again once it has loaded the model, which costs nothing", async () => {
  const loaded = [[], [{ name: "qwen", context_length: 12_000 }]];
  const run = await runRaw("ollama/qwen", [chatReply([READ]), CHAT_DONE], {
    routes: { "/api/ps": () => ({ models: loaded.shift() }) },
  });
  expect([run.bodies.map((body) => body.max_tokens), run.record().total_cost_usd]).toEqual([[8192, 3000], 0]);
});

test("the cap shrinks so that prompt and reply fit a small window together", async () => {
  const run = await createProject({ git: false }).play([], {
    wire: "chat",
    window: 8192,
    prompt: "word ".repeat(4400),
    args: ["--bare"],
  });
  const [{ usage, body }] = run.requests;
  expect(usage.input + usage.cacheWrite + body.max_tokens).toBeLessThanOrEqual(8192);
  expect(body.max_tokens).toBeLessThan(2048);
});

test.for([
  ["a cut prompt is warned of, once", "some words ".repeat(4400), 4096, 1],
  ["so is a cut of a quarter, where the count is a window's size", "some words ".repeat(2000), 4095, 1],
  ["a thrifty tokenizer is not", "some words ".repeat(4400), 9000, 0],
  ["nor is a prompt that is mostly padding", `x${" ".repeat(48_000)}x`, 1500, 0],
  ["nor is a server that counts nothing", "some words ".repeat(4400), 0, 0],
])("%s", async ([, prompt, prompt_tokens, warnings]) => {
  const usage = { prompt_tokens, completion_tokens: 5 };
  const run = await runRaw("ollama/qwen", [chatReply([READ], usage), chatReply([{ content: "Done." }], usage)], {
    prompt,
  });
  expect(run.stderr.match(/Ollama cut the prompt.*OLLAMA_CONTEXT_LENGTH/g) ?? []).toHaveLength(warnings);
  expect(run.code).toBe(0);
});

test("a local server never gets two user messages in a row", async () => {
  const project = createProject({ git: false });
  const options = { wire: "chat", args: ["--model", "vllm/gemma"] };
  await project.play([{ status: 400 }], { ...options, prompt: "First." });
  const run = await project.play([read(".")], { ...options, prompt: "Second.", args: [...options.args, "--continue"] });
  expect(run.requests[1].body.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool"]);
  expect(run.requests[1].body.messages[1].content).toMatch(/First\.[^]*Second\./);
});

test.for([
  [
    "anthropic",
    "after_id",
    { data: [{ id: "claude-sonnet-4-6" }], has_more: true, last_id: "next" },
    { data: [{ id: "new", max_input_tokens: 5000 }] },
  ],
  [
    "openai",
    "after",
    { data: [{ id: "gpt-5.5" }], has_more: true },
    { data: [{ id: "new", context_window: 5000 }], has_more: true, last_id: "gpt-5.5" },
  ],
  [
    "gemini",
    "pageToken",
    {
      models: [
        { name: "models/gemini-4-neon" },
        { name: "models/embedder", supportedGenerationMethods: ["embedContent"] },
      ],
      nextPageToken: "next",
    },
    { models: [{ name: "models/new", inputTokenLimit: 5000 }] },
  ],
])("snaffle models %s follows %s to the last page", async ([provider, cursor, first, second]) => {
  const server = await rawServer([], { routes: { "/v1/models": (query) => (query.has(cursor) ? second : first) } });
  const project = createProject({ git: false });
  const run = await project.snaffle(["models", provider, "--json"], { env: { SNAFFLE_BASE_URL: server.url } });
  expect(JSON.parse(run.stdout)).toMatchObject([
    { provider, window: expect.any(Number), price: { input: expect.any(Number) } },
    { name: `${provider}/new`, window: 5000, price: null },
  ]);
  expect(project.logs()).toEqual([]);
});

test("snaffle models lists each provider that is set up, and names those that fail", async () => {
  const project = createProject({ git: false });
  expect(await project.snaffle(["models"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("snaffle setup"),
  });
  expect(await project.snaffle(["models", "olama"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ollama?"),
  });

  const { url } = await project.serve([], { models: ["claude-sonnet-4-6"] });
  project.put(
    "~/.snaffle/config.toml",
    `providers.anthropic.base_url = "${url}"\nproviders.vllm.base_url = "${await closedUrl()}"`,
  );
  const run = await project.snaffle(["models"]);
  expect(run.stdout).toMatch(/anthropic\/claude-sonnet-4-6 +1M +\$3 +\$15/);
  expect(run.stderr).toContain("Cannot reach vLLM");
  expect((await project.snaffle(["models", "vllm"])).code).toBe(1);
});
