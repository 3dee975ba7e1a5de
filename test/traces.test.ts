import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import sharp from "sharp";
import { expect, test } from "vitest";
import { runDaemon } from "./support/daemon.ts";
import { bash, createProject, edit, MODELS, read, until, write } from "./support/project.ts";

const HOSTILE =
  "<script>alert(1)</script> <pre><img src=x onerror=alert(1) [go](javascript:alert(1)) ![x](http://127.0.0.1/x)";

async function worked(options = {}) {
  const project = createProject();
  project.put("a.txt", "one\ntwo\n");
  project.put(
    "dot.png",
    await sharp({ create: { width: 8, height: 8, channels: 3, background: "red" } })
      .png()
      .toBuffer(),
  );
  const steps = [
    { thinking: "Look.", calls: [read("a.txt"), read("dot.png")] },
    edit("a.txt", "two", HOSTILE),
    bash("echo oops; exit 3"),
    write("../outside", "x"),
    `**Done** with "Zürich". ${HOSTILE}`,
  ];
  return { project, run: await project.play(steps, { prompt: `Mend it. ${HOSTILE}`, ...options }) };
}

test("trace gives a line for each step, and filters by layer and direction", async () => {
  const { project } = await worked();
  const trace = async (...args) => (await project.snaffle(["trace", ...args])).stdout.trimEnd().split("\n");

  expect(await trace("--layer", "model", "--direction", "in")).toEqual(
    [1, 2, 3, 4, 5].map((step) =>
      expect.stringMatching(new RegExp(`^\\d\\d:.* model +in +\\S+s  step ${step}, .* in \\(.* out`)),
    ),
  );
  expect((await trace("--layer", "tool")).join("\n")).toMatch(/out +bash echo oops; exit 3\n.* bash failed/);
  expect(await trace("--layer", "gate")).toEqual([expect.stringContaining("refused write")]);
  expect((await trace("--raw", "--layer", "tool", "--direction", "out")).map((line) => JSON.parse(line))).toEqual(
    project.events().filter(({ type }) => type === "tool.started"),
  );
});

test.for(Object.keys(MODELS))("trace --request rebuilds each request exactly on the %s wire", async (wire) => {
  const { project, run } = await worked({ wire, args: ["--thinking", "high"] });
  for (const step of [1, 2, 5]) {
    const { stdout } = await project.snaffle(["trace", "--request", String(step)], {
      env: { SNAFFLE_BASE_URL: run.model.url },
    });
    expect(stdout.trimEnd()).toBe(JSON.stringify(run.requests[step - 1].body));
  }
  expect((await project.snaffle(["trace", "--request", "6"])).stderr).toContain("has 5 steps");
});

test("trace --follow shows a daemon's session as it goes on, with its protocol traffic", async () => {
  const project = createProject();
  const session = await (await runDaemon(project, (await project.serve(["First.", "Second."])).env)).session();
  await session.run("One.");
  const trace = project.start(["trace", "--follow"]);
  await until(() => trace.stdout.includes("First."));
  await session.run("Two.");
  await until(() => trace.stdout.includes("Second."));
  expect(trace.stdout.match(/First\./g)).toHaveLength(1);
  expect(trace.stdout).toMatch(/rpc +in +session\.send/);
});

test("search finds what was said, and not the log's own words", async () => {
  const { project } = await worked();
  const search = async (words) =>
    JSON.parse((await project.snaffle(["sessions", "search", "--json", "--", words])).stdout).map(({ match }) => match);
  expect(await search('with "ZÜRICH"')).toEqual([expect.stringContaining('with "Zürich"')]);
  expect([await search("model.responded"), await search("You are snaffle"), await search("--files")]).toEqual([
    [],
    [],
    [],
  ]);
});

test("a damaged log hides no other from a search", async () => {
  const project = createProject();
  const played = (prompt) => project.play([], { prompt, args: ["--output-format", "json"] });
  await played("Find the needle.");
  appendFileSync((await played("Something else.")).record().session_path, "needle, damaged\n");
  const { stdout } = await project.snaffle(["sessions", "search", "--json", "needle"]);
  expect(JSON.parse(stdout).map(({ match }) => match)).toEqual(["Find the needle."]);
});

test("the page marks each changed line, also one that looks like a file's heading", async () => {
  const project = createProject();
  project.put("q.sql", "-- old\nselect 1;\n");
  await project.play([read("q.sql"), edit("q.sql", "-- old", "++ new")]);
  const { stdout } = await project.snaffle(["sessions", "export", "--format", "html"]);
  expect(stdout).toContain("<del>--- old</del><ins>+++ new</ins> select 1;");
});

test("exports hold the conversation, and the page keeps text as text", async () => {
  const { project, run } = await worked();
  const exported = async (format) => (await project.snaffle(["sessions", "export", "--format", format])).stdout;
  await project.snaffle(["sessions", "export", "-o", "../page.html"]);
  const page = project.text("../page.html");

  expect(page).toMatch(/<strong>Done<\/strong>/);
  expect(page.match(/<(script|img|a)\b[^>]{0,40}/g)).toEqual([expect.stringMatching(/^<img alt="[^"]*dot\.png/)]);
  expect((await project.snaffle(["sessions", "export", "-o", "../page.html"])).stderr).toContain("exists already");
  expect(await exported("markdown")).toMatch(/## User\n\nMend it[^]*```diff[^]*\$ echo oops/);

  const { steps, final_metrics } = JSON.parse(await exported("atif"));
  expect(steps.map(({ step_id, source }) => `${step_id} ${source}`).slice(0, 3)).toEqual([
    "1 system",
    "2 user",
    "3 agent",
  ]);
  expect(steps[2].observation.results[0]).toEqual({
    source_call_id: steps[2].tool_calls[0].tool_call_id,
    content: run.result(0).text,
  });
  expect(final_metrics.total_completion_tokens).toBe(run.requests.reduce((sum, { usage }) => sum + usage.output, 0));
});

test("a portable file resumes on another machine, and a spoiled one is refused", async () => {
  const { project: here } = await worked();
  await here.snaffle(["sessions", "export", "-o", "../work.snaffle"]);
  const there = createProject();
  const packed = JSON.parse(here.text("../work.snaffle"));
  for (const spoiled of [
    "hello",
    { ...packed, version: 9 },
    { ...packed, events: packed.events.toSpliced(2, 1) },
    { ...packed, blobs: { "../../config.toml": "" } },
  ]) {
    there.put("bad.snaffle", JSON.stringify(spoiled));
    expect((await there.snaffle(["sessions", "import", "bad.snaffle"])).code).toBe(2);
  }
  expect(there.logs()).toEqual([]);

  await there.snaffle(["sessions", "import", here.path("../work.snaffle")]);
  const run = await there.play([bash("pwd")], { args: ["--continue"] });
  expect(run.requests[0].text).toContain("Zürich");
  expect(run.requests[0].blocks.filter(({ kind }) => kind === "media")).toHaveLength(1);
  expect(run.result(0).text.trim()).toBe(there.workspace);
});

test("the documented jq recipes give the right answers", async () => {
  const { project } = await worked();
  const recipes = [...readFileSync("docs/sessions.md", "utf8").matchAll(/```sh\n(# [^]*?)```/g)];
  const [tools, errors, vetoes, pacing, spend] = recipes.map(([, recipe]) =>
    execFileSync("sh", ["-c", recipe], { env: { ...project.env, LOG: project.logs()[0] }, encoding: "utf8" }),
  );
  const ended = project.events().at(-1);

  expect(tools).toMatch(/^ *2 read\n( *1 \w+\n){3}$/);
  expect(errors).toMatch(/^echo oops; exit 3: oops/);
  expect(vetoes).toMatch(/^write .*outside: .*\n$/);
  expect(JSON.parse(pacing).model + JSON.parse(pacing).tools).toBeGreaterThan(0);
  expect(JSON.parse(spend)).toEqual({ [MODELS.anthropic]: expect.closeTo(ended.cost, 8) });
});

test("a page is still made when a picture's file is gone", async () => {
  const { project } = await worked();
  rmSync(project.logs()[0].replace(/\.jsonl$/, ""), { recursive: true });
  const { code, stdout } = await project.snaffle(["sessions", "export", "--format", "html"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("dot.png: its file is gone]")]);
});
