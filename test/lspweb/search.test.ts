import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listening, sse } from "../providers/servers.ts";
import { call, createProject, MODELS } from "../support/project.ts";
import { resultsOf } from "./support.ts";

const QUERY = "c++ & más";
const SOURCE = { title: "Guide", url: "https://site.test/guide" };

async function searchWith(service, answer, status = 200) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({ url: new URL(request.url, "http://host"), headers: request.headers, body: await text(request) });
    response.writeHead(status).end(JSON.stringify(answer));
  });
  const project = createProject({ git: false });
  const base = `http://127.0.0.1:${await listening(server)}/`;
  const key = '{ secretRef = "env:FINDER" }';
  project.put("~/.snaffle/config.toml", `[web_search]\nservice = "${service}"\nbase_url = "${base}"\napi_key = ${key}`);
  const run = await project.play([call("web_search", { query: QUERY })], { env: { FINDER: "key-7d1e0c55a9" } });
  return { ...seen[0], result: resultsOf(run)[0] };
}
const LISTED = "Guide\nhttps://site.test/guide\nHow to.";

test("Brave", async () => {
  const { url, headers, result } = await searchWith("brave", {
    web: { results: [{ ...SOURCE, description: "How to." }] },
  });
  expect([url.pathname, url.searchParams.get("q"), result]).toEqual(["/res/v1/web/search", QUERY, LISTED]);
  expect(headers["x-subscription-token"]).toBe("key-7d1e0c55a9");
  expect((await searchWith("brave", { type: "search" })).result).toBe("Nothing was found.");
});

test("Tavily", async () => {
  const { url, headers, body, result } = await searchWith("tavily", { results: [{ ...SOURCE, content: "How\nto." }] });
  expect([url.pathname, JSON.parse(body).query, result]).toEqual(["/search", QUERY, LISTED]);
  expect(headers.authorization).toBe("Bearer key-7d1e0c55a9");
});

test("SearXNG", async () => {
  const { url, result } = await searchWith("searxng", { results: [{ ...SOURCE, content: "How to." }] });
  expect([Object.fromEntries(url.searchParams), result]).toEqual([{ q: QUERY, format: "json" }, LISTED]);
  expect((await searchWith("searxng", "Forbidden", 403)).result).toMatch(/403.*search\.formats/);
});

const block = (index, content_block) => ({ type: "content_block_start", index, content_block });
const item = (value) => ({ type: "response.output_item.done", item: value });
const said = { type: "output_text", text: "It is 4.", annotations: [{ type: "url_citation", ...SOURCE }] };
const OWN_SEARCHES = {
  anthropic: {
    tool: { type: "web_search_20250305", name: "web_search", max_uses: 3 },
    fee: 0.02,
    events: [
      block(0, { type: "server_tool_use", id: "s", name: "web_search", input: {} }),
      { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: "{}" } },
      block(1, { type: "web_search_tool_result", content: [{ type: "web_search_result", ...SOURCE }] }),
      block(2, { type: "text", text: "It is 4." }),
      {
        type: "message_delta",
        delta: { stop_reason: "end_turn" },
        usage: { input_tokens: 1, server_tool_use: { web_search_requests: 2 } },
      },
      { type: "message_stop" },
    ],
  },
  responses: {
    tool: { type: "web_search" },
    fee: 0.01,
    events: [
      item({ type: "web_search_call", action: { type: "search" } }),
      item({ type: "message", content: [said] }),
      { type: "response.completed", response: { usage: { input_tokens: 1 } } },
    ],
  },
  gemini: {
    tool: { googleSearch: {} },
    fee: 0.028,
    events: [
      {
        candidates: [
          {
            content: { parts: [{ text: "It is 4." }] },
            finishReason: "STOP",
            groundingMetadata: {
              webSearchQueries: ["a", "b"],
              groundingChunks: [{ web: { title: SOURCE.title, uri: SOURCE.url } }],
            },
          },
        ],
        usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1 },
      },
    ],
  },
};

test.for(Object.entries(OWN_SEARCHES))(
  "the search on %s is a request apart, logged and billed",
  async ([wire, own]) => {
    const project = createProject({ git: false });
    const model = await project.serve([call("web_search", { query: QUERY })], { wire });
    const searches = [];
    // Answers the search itself, and passes the conversation on to the scripted model.
    const front = createServer(async (request, response) => {
      const body = await text(request);
      const passed =
        body.includes("web_fetch") && (await fetch(new URL(request.url, model.url), { method: "POST", body }));
      if (!passed) searches.push(JSON.parse(body));
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .end(passed ? await passed.text() : sse(own.events));
    });
    project.put("~/.snaffle/config.toml", '[web_search]\nservice = "provider"');
    const env = { ...model.env, SNAFFLE_BASE_URL: `http://127.0.0.1:${await listening(front)}/v1` };
    const run = await project.snaffle(["-p", "Look it up.", "--output-format", "json"], { env });

    expect(resultsOf(model)).toEqual(["It is 4.\n\nSources:\nGuide\nhttps://site.test/guide"]);
    expect(searches.map(({ tools }) => tools)).toEqual([[own.tool]]);
    expect(JSON.stringify(searches)).toContain(QUERY);
    expect(JSON.stringify(searches)).not.toContain("Look it up.");
    const { cost, model: name } = project.events().find(({ aside }) => aside === "web");
    expect(name).toBe(MODELS[wire]);
    expect(cost).toBeCloseTo(own.fee, 3);
    expect(run.record().total_cost_usd).toBeGreaterThan(cost);
  },
);

test("a provider without a search of its own is offered none", async () => {
  const project = createProject({ git: false });
  project.put("~/.snaffle/config.toml", '[web_search]\nservice = "provider"');
  expect((await project.play([], { wire: "chat" })).requests[0].tools).not.toContain("web_search");
});
