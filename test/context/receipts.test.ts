import { expect, test } from "vitest";
import { bash, call, createProject, MODELS, write } from "../support/project.ts";
import { converse, edits, emit, JSON_OUT, reads } from "./support.ts";

const receiptOf = (request, file) => new RegExp(String.raw`\[(#\d+) read ${file}: \d+ lines\]`).exec(request.text);
const ledgers = (request) => request.blocks.filter(({ text }) => text.startsWith("<receipts>")).map(({ text }) => text);
const priced = (price) => `[providers.anthropic.models."claude-sonnet-4-6"]\n${price}\n`;

test.for(Object.keys(MODELS))("old steps become receipts, and recent ones stay whole, on the %s wire", async (wire) => {
  const project = createProject();
  const steps = reads(project, 45, 2500).map((each, n) => ({ thinking: "Hm.", text: `Finding ${n}.`, calls: [each] }));
  const run = await project.play(steps, { wire, bindThinking: true, prompt: "Keep the API stable." });
  const last = run.requests.at(-1);

  expect(run.code).toBe(0);
  expect(receiptOf(last, "f0.txt")).toBeTruthy();
  expect(last.text).not.toContain("middle of f0\n");
  for (const words of ["Keep the API stable.", "Finding 0."]) expect(last.text).toContain(words);
  run.requests.forEach(({ text }, step) => {
    for (let n = Math.max(0, step - 10); n < step; n++) expect(text.includes(`middle of f${n}\n`)).toBe(true);
  });
});

test("receipts halve the cost of a long run, in rare batches that leave earlier ledgers cached", async () => {
  const project = createProject();
  const steps = reads(project, 150, 1200);
  const on = await project.play(steps, { args: JSON_OUT });
  const collapses = on.requests.filter(
    (request, n) => ledgers(request).length > ledgers(on.requests[n - 1] ?? request).length,
  );
  project.put("~/.snaffle/config.toml", "[compaction]\nreceipts = false\n");
  const off = await project.play(steps, { args: JSON_OUT, wire: "anthropic", window: 1_000_000 });

  expect(edits(project.events())).toEqual([]);
  expect(on.record().total_cost_usd).toBeLessThan(off.record().total_cost_usd * 0.55);
  expect(collapses.length).toBeLessThan(12);
  const [before, latest] = collapses.slice(-2);
  expect(ledgers(latest).slice(0, -1)).toEqual(ledgers(before));
  expect(latest.usage.cacheRead).toBeGreaterThan(before.usage.cacheRead);
});

test.for([
  ["a free model", "price = { input = 0, output = 0, cache_read = 0, cache_write = 0 }", 0],
  ["nearly free cache reads", "price = { input = 3, output = 15, cache_read = 0.003, cache_write = 3.75 }", 0],
  ["a cache that is always cold", "cache_seconds = 0", 3],
])("the policy follows the model's facts: %s", async ([, facts, collapses]) => {
  const project = createProject();
  project.put("~/.snaffle/config.toml", priced(facts));
  // Bare, so that the count does not depend on the size of the default tools.
  await project.play(reads(project, 28, 2200), { args: ["--bare"] });
  expect(edits(project.events())).toHaveLength(collapses);
});

test("a resumed session sends the same bytes while the cache is warm, and collapses for free on another model", async () => {
  const project = createProject();
  const first = await project.play(reads(project, 16, 2500));
  const warm = await project.play([], { args: ["--continue"] });
  expect(warm.requests[0].text.startsWith(first.requests.at(-1).text)).toBe(true);
  const cold = await project.play([], { args: ["--continue"], wire: "chat" });
  expect(receiptOf(cold.requests[0], "f0.txt")).toBeTruthy();
});

test("recall gives an original back by its id, in pages, and finds it by its words", async () => {
  const project = createProject();
  const byId = (more) => (request) => call("recall", { id: receiptOf(request, "f1.txt")[1], ...more });
  const run = await project.play([
    ...reads(project, 26, 8000),
    bash("rm f1.txt"),
    byId(),
    byId({ page: 2 }),
    byId({ page: 3 }),
    call("recall", { query: "MIDDLE f17" }),
    call("recall", { query: "lorem", page: 2 }),
    call("recall", { id: "#99999" }),
    call("recall"),
  ]);
  const [one, two, three, found, more, missing, nothing] = [-7, -6, -5, -4, -3, -2, -1].map(run.result);

  const joined = one.text.replace("\n(page 1 of 2)", "") + two.text;
  expect(joined).toContain(run.result(1).text);
  expect(three.text).toContain("ends at page 2");
  expect(found.text).toMatch(/^#\d+ read f17.txt: .*middle of f17[^\n]*$/);
  expect(more.text.match(/f\d+\.txt:/g)).toEqual([5, 4, 3, 2, 1, 0].map((n) => `f${n}.txt:`));
  expect([missing.isError, nothing.isError]).toEqual([true, true]);
});

test("a receipt is never written to a file, though text that looks like one is", async () => {
  const project = createProject();
  const receipt = (request) => receiptOf(request, "f0.txt")[0];
  const run = await project.play([
    ...reads(project, 30, 3000),
    (request) => write("copy.txt", `before\n${receipt(request)}\n`),
    (request) => bash(`echo '${receipt(request)}' > shell.txt`),
    write("notes.md", "See [#4012 fixes this](url).\n"),
  ]);
  expect(["copy.txt", "shell.txt", "notes.md"].map(project.has)).toEqual([false, false, true]);
  expect(run.result(-3).text).toContain("stand-in");
});

test("with --bare there is no recall, and nothing points to it", async () => {
  const project = createProject();
  const last = (await project.play(reads(project, 30, 3000), { args: ["--bare"] })).requests.at(-1);
  expect(receiptOf(last, "f0.txt")).toBeTruthy();
  expect(last.text).not.toContain("recall");
});

test("the conversation, kept results and the latest plan outlive every collapse", async () => {
  const { say, last } = await converse();
  const work = (name) => Array.from({ length: 30 }, (_, n) => emit(`${name}${n}`, 3000));
  const plan = (name) => emit(name, 300, { keep: "plan" });
  await say(
    "List options.",
    emit("skill", 300, { keep: true }),
    plan("old plan"),
    plan("plan"),
    ...work("a"),
    "Option 2 is a queue.",
  );
  await say("Do option 2.", ...work("b"));

  for (const words of ["List options.", "Option 2 is a queue.", "Do option 2.", "middle of skill", "middle of plan"])
    expect(last().text).toContain(words);
  for (const words of ["middle of old plan", "middle of a29"]) expect(last().text).not.toContain(words);
});

test("the ledger stops growing, and still names the files that changed", async () => {
  const project = createProject();
  const chatty = (each, n) => ({ text: `Finding ${n}: ${"so it seems ".repeat(20)}`, calls: [each] });
  const run = await project.play([write("early.txt", "new\n"), ...reads(project, 200, 300).map(chatty)], {
    window: 16_000,
  });
  const sizes = run.requests.map((request) => ledgers(request).join("").length / 4);

  expect(run.code).toBe(0);
  expect(Math.max(...sizes)).toBeLessThan(2700);
  expect(ledgers(run.requests.at(-1))[0]).toContain("They changed: early.txt");
});
