import fc from "fast-check";
import { expect, test } from "vitest";
import { bash, call, createProject, MODELS, write } from "../support/project.ts";
import { asksForSummary, converse, edits, emit, filler, reads } from "./support.ts";

const times = (text, words) => text.split(words).length - 1;

test("long work fits an 8K window, even a result or a write that is larger than it", async () => {
  const project = createProject();
  project.put("big.txt", filler("big", 7000));
  const run = await project.play(
    [...reads(project, 20, 900), write("long.txt", filler("long", 9000)), bash("cat big.txt")],
    {
      window: 8192,
      prompt: "Never rename the Heron module.",
    },
  );

  expect(run.code).toBe(0);
  expect(project.events().filter(({ type }) => type === "model.failed")).toEqual([]);
  expect(run.requests.at(-1).text).toContain("Never rename the Heron module.");
  expect(run.result(-1).text).toMatch(/^start of big[^]*\[#\d+ cut here.*recall[^]*end of big/);
});

test("a message larger than the window is cut with a pointer, or without recall fails with a remedy", async () => {
  const project = createProject();
  const options = { window: 8192, prompt: "Find the bug.", input: filler("paste", 20_000) };
  const run = await project.play([call("recall", { query: "middle of paste" })], options);
  expect([run.code, run.stderr]).toEqual([0, expect.stringContaining("Cut 1 message of yours")]);
  expect(run.requests[0].text).toMatch(/Find the bug\.[^]*cut here[^]*end of paste/);
  expect(run.result(0).text).toContain("middle of paste");

  const bare = await project.play([], { ...options, args: ["--bare"] });
  expect([bare.code, bare.requests, bare.stderr]).toEqual([1, [], expect.stringContaining("in a file")]);
  expect((await project.play([], { window: 8192, args: ["--bare", "--continue"] })).code).toBe(0);
});

test("a message that fills most of the window stays whole while the work goes on around it", async () => {
  const project = createProject();
  const input = filler("paste", 68_000);
  const run = await project.play(reads(project, 12, 9000), { window: 100_000, input });
  expect([run.code, run.requests.at(-1).text.includes(input.trim())]).toEqual([0, true]);
});

test("a system prompt that fills the window fails before any request", async () => {
  const args = ["--append-system-prompt", filler("rules", 9000)];
  const run = await createProject().play([], { window: 8192, args });
  expect([run.code, run.requests, run.stderr]).toEqual([1, [], expect.stringContaining("larger window")]);
});

test.for(Object.keys(MODELS))("an overflow on the %s wire teaches the true window", async (wire) => {
  const project = createProject();
  const env = { SNAFFLE_CONTEXT_WINDOW: "200000" };
  const run = await project.play(reads(project, 40, 1000), { wire, env, window: 14_000 });
  expect([run.code, run.model.steps]).toEqual([0, []]);
  expect(project.events().filter(({ fault }) => fault === "overflow")).toHaveLength(1);
});

test("an overflow that nothing cures ends the turn after a few tries", async () => {
  const project = createProject();
  const otherwise = { status: 400, message: "prompt is too long" };
  const run = await project.play(reads(project, 5, 3000), { otherwise });
  expect(run.code).toBe(1);
  expect(run.requests.length).toBeLessThan(14);
});

test.for([
  { status: 413, code: "request_too_large", message: "Request exceeds the maximum size" },
  { status: 400, message: "image dimensions exceed max allowed size for many-image requests: 2000 pixels" },
])("old pictures give way to notes after: $message", async (refusal) => {
  const { say, last, command } = await converse();
  const pictures = () =>
    last()
      .blocks.filter(({ kind }) => kind === "media")
      .map(({ text }) => atob(text));
  const shots = Array.from({ length: 30 }, (_, n) => emit(`shot${n}`, 0, { picture: true }));
  await say("Look.", shots);

  expect((await say("And now?", refusal)).outcome).toBe("done");
  expect(pictures()).toEqual(["shot26", "shot27", "shot28", "shot29"]);
  expect(last().text).toContain("[shot0 was taken out");
  await command("compact");
  expect((await say("Go on.")).outcome).toBe("done");
});

test("/compact reuses the cached prompt, takes a focus, and /context shows the room that it made", async () => {
  const { say, last, command } = await converse({ summary: () => "The parser is at fault." });
  const shares = async () =>
    Object.fromEntries((await command("context")).views[0].parts.map((part) => [part.label, part.amount]));
  await say("Find the bug.", emit("a", 5000), emit("b", 5000), "It is in the parser.");
  expect((await shares())["Results of emit"]).toBeGreaterThan(9500);

  await command("compact", "error messages");
  expect(last().blocks.at(-1).text).toContain("error messages");
  expect(last().usage.cacheRead).toBeGreaterThan(10_000);
  expect(await shares()).not.toHaveProperty("Results of emit");

  await say("Fix it.");
  expect(last().text).toMatch(
    /Find the bug\.[^]*emit a[^]*It is in the parser\.[^]*The parser is at fault\.[^]*Fix it\.$/,
  );
});

test.for([
  ["fails", { status: 400, message: "down" }],
  ["is empty", { text: " " }],
  ["is a call", emit("x", 1)],
])("a summary that %s changes nothing, and says so", async ([, answer]) => {
  const { say, last, command, session } = await converse({ summary: () => answer });
  await say("Find the bug.", emit("a", 5000), "Found.");
  const before = last().text;
  await expect(command("compact")).rejects.toMatchObject({
    code: -32021,
    message: expect.stringContaining("as it was"),
  });
  await say("Go on.");
  expect(edits(session.events)).toEqual([]);
  expect(last().text.startsWith(before)).toBe(true);
});

test("a script can compact, and reaches no command that changes settings", async () => {
  const project = createProject();
  await project.play(reads(project, 2, 3000));
  const args = ["--continue", "--output-format", "json"];
  const compacted = await project.play(["The files are filler."], { prompt: "/compact the files", args });
  expect(compacted.requests.map(asksForSummary)).toEqual([true]);
  expect(compacted.record()).toMatchObject({ outcome: "done", result: expect.stringContaining("The context went") });
  expect(compacted.record().usage.output_tokens).toBeGreaterThan(0);

  const next = await project.play([], { prompt: "/config set permission yolo", args });
  expect(next.requests[0].text).toMatch(/The files are filler\.[^]*\/config set/);
  expect(next.requests[0].text).not.toContain("middle of f0");
  expect(project.has("~/.snaffle/config.toml")).toBe(false);
});

test("a summary is asked for again after a failure that passes, but only twice", async () => {
  const busy = { status: 529, message: "Overloaded", headers: { "retry-after": "0" } };
  const answers = [busy, busy, busy, busy, "The cause is a stale lock."];
  const { say, last, command } = await converse({ summary: () => answers.shift() });
  await say("Find the bug.", emit("a", 5000));
  await expect(command("compact")).rejects.toThrow("Overloaded");
  await command("compact");
  await say("Go on.");
  expect(last().text).toContain("The cause is a stale lock.");
});

test("a refusal that no compaction can mend is given in the provider's words", async () => {
  const run = await createProject().play([{ status: 413, message: "the gateway takes 1 KB" }]);
  expect([run.code, run.stderr]).toEqual([1, expect.stringContaining("the gateway takes 1 KB")]);
});

test("a file whose middle was cut before the model saw it is not replaced", async () => {
  const project = createProject();
  const files = reads(project, 6, 1700);
  const steps = [files, write("f0.txt", "new\n"), files[0], write("f0.txt", "new\n")];
  const run = await project.play(steps, { window: 8192 });
  expect(run.result(0).text).toContain("cut here");
  expect([run.result(6).text, run.result(8).text]).toEqual([expect.stringContaining("only in part"), "Replaced."]);
});

test("an earlier summary is carried forward, and with nothing new none is asked for", async () => {
  const summaries = ["The cause is a stale lock.", "Nothing new."];
  const { say, last, command, requests } = await converse({ summary: () => summaries.shift() });
  await say("Find the bug.", emit("a", 5000));
  await command("compact");
  await command("compact");
  expect(requests.filter(asksForSummary)).toHaveLength(1);
  await say("Thanks.");
  await command("compact");
  await say("Go on.");
  expect(last().text).toContain("The cause is a stale lock.");
});

test.for([
  ["useless", () => "Work was done."],
  ["failed", () => ({ status: 402, message: "down" })],
])(
  "when B arrives in a full window, it is the open task and A stays answered, with a %s summary",
  async ([how, summary]) => {
    const { say, last, requests, session } = await converse({ window: 16_000, summary });
    for (const name of ["A1", "A2", "A3"]) await say(`Do task ${name}.`, filler(`answer to ${name}`, 4200));
    expect((await say("Now do task B, exactly so.")).outcome).toBe("done");

    expect(requests.filter(asksForSummary)).toHaveLength(1);
    expect(session.events.some(({ level }) => level === "warning")).toBe(how === "failed");
    const said = last().blocks.filter(
      ({ role, text }) => role !== "tools" && role !== "system" && !text.startsWith("<notice>"),
    );
    expect(said.map(({ role }) => role[0]).join("")).toBe("uauauau");
    expect(said.at(-1).text).toBe("Now do task B, exactly so.");
    expect(times(last().text, "Do task A1.")).toBe(1);
    expect(last().text).toContain("middle of answer to A3");
  },
);

test("a conversation many times the window keeps its first and latest requests", async () => {
  const { say, last, requests } = await converse({ window: 8192 });
  for (let n = 0; n < 120; n++) {
    const { outcome } = await say(
      `Request ${n}. ${"Please mind this. ".repeat(12)}`,
      emit(`r${n}`, 200),
      filler(`answer ${n}`, 150),
    );
    expect(outcome).toBe("done");
  }
  expect(last().text).toMatch(/Request 0\.[^]*left out here[^]*Request 118\.[^]*Request 119\./);
  expect(requests.filter(asksForSummary).length).toBeLessThan(25);
});

test("any conversation fits any window, in valid requests that hold the latest words", async () => {
  const size = fc.oneof(fc.nat(300), fc.nat(3000), fc.nat(12_000));
  const turn = fc.record({
    asked: size,
    steps: fc.array(fc.array(size, { minLength: 1, maxLength: 4 }), { maxLength: 5 }),
    answer: size,
  });
  const windows = fc.constantFrom(4096, 8192, 32_000);
  const holds = fc.asyncProperty(windows, fc.array(turn, { minLength: 1, maxLength: 8 }), async (window, turns) => {
    const { say, last, session, requests } = await converse({ window });
    for (const [n, { asked, steps, answer }] of turns.entries()) {
      const calls = steps.map((sizes) => ({ thinking: "Hm.", calls: sizes.map((tokens) => emit("x", tokens)) }));
      const report = await say(filler(`request ${n}`, asked), ...calls, filler("answer", answer));
      expect([report.outcome, report.reason]).toEqual(["done", undefined]);
      expect(last().text).toContain(`${asked < window / 4 ? "middle" : "end"} of request ${n}`);
    }
    expect(requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
    expect(session.events.filter(({ type }) => type === "model.failed")).toEqual([]);
    await session.close();
  });
  await fc.assert(holds, { numRuns: 25 });
});
