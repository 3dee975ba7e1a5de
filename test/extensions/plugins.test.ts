import { readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { runDaemon } from "../support/daemon.ts";
import { call, createProject, read, write } from "../support/project.ts";
import { doctor, example, hookSettings } from "./support.ts";

const plugins = (project, ...args) => project.snaffle(["plugins", ...args]);
const listed = async (project) => JSON.parse((await plugins(project, "list", "--json")).stdout);
const offered = (run) => run.requests[0].tools;
const lamp = (command, more = {}) => JSON.stringify({ command, tools: [{ name: "go", description: "Goes" }], ...more });
const SKILL = "---\nname: tea\ndescription: Brews\n---\nBoil.";

async function install(project, name, files) {
  for (const [file, text] of Object.entries(files)) project.put(`~/.snaffle/plugins/${name}/${file}`, text);
  expect(await plugins(project, "enable", name)).toMatchObject({ code: 0 });
}

test("the example module is off until enabled, and has settings, a command and a route", async () => {
  const project = createProject();
  await plugins(project, "add", example("plugin-clock"), "clock");
  expect(offered(await project.play([]))).not.toContain("clock");
  expect((await plugins(project, "enable", "clock")).stdout).toContain("with all your rights");
  expect((await project.play([call("clock", {})])).result(0).text).toMatch(/^\d{4}-\d\d-\d\d .* UTC$/);
  expect(offered(await project.play([], { args: ["--bare"] }))).not.toContain("clock");

  project.put("~/.snaffle/config.toml", '[plugins.clock]\nzone = "Asia/Tokyo"');
  const daemon = await runDaemon(project);
  const session = await daemon.session();
  expect(JSON.stringify(await session.call("session.command", { name: "clock", argument: "" }))).toContain(
    "Asia/Tokyo",
  );
  const response = await fetch(`${daemon.url}/clock`, { headers: { authorization: `Bearer ${daemon.token()}` } });
  expect(await response.json()).toEqual({ now: expect.any(Number) });

  project.put("~/.snaffle/config.toml", '[plugins.clock]\nzome = "Asia/Tokyo"');
  const run = await project.play([]);
  expect([run.code, run.stderr]).toEqual([0, expect.stringContaining("zome is not a known key. Did you mean zone?")]);
  await plugins(project, "remove", "clock");
  expect(await listed(project)).toEqual([]);
});

test("a plugin that throws is reported and stops nothing", async () => {
  const project = createProject();
  const hooks = [
    "onInput",
    "hideTool",
    "beforeStep",
    "duringStep",
    "afterReply",
    "aroundTool",
    "beforeTurnEnd",
    "afterTurn",
    "onClose",
  ];
  await install(project, "syntax", { "plugin.mjs": "export default {" });
  await install(project, "tool", { "plugin.js": 'export default { setup: (api) => api.tool({ name: "a b" }) }' });
  await install(project, "hooks", {
    "plugin.mjs": `export default { setup(api) {
      api.context({ name: "c", text() { throw new Error("in context") } });
      for (const name of ${JSON.stringify(hooks)}) api.on(name, () => { throw new Error("in " + name) });
      api.on("authorize", async ({ target }) => { if (target.endsWith("guarded")) throw new Error("in authorize") });
    } }`,
  });
  const run = await project.play([write("a", "a"), write("guarded", "a"), "Fine."]);
  expect([run.stdout, project.has("a"), project.has("guarded")]).toEqual(["Fine.\n", true, false]);
  for (const words of [
    "syntax did not start",
    "tool did not start",
    "in context",
    ...hooks.slice(0, -1).map((name) => `in ${name}`),
  ])
    expect(run.stderr.split(words)).toHaveLength(2);
  expect((await doctor(project)).about("syntax").map(({ state }) => state)).toContain("broken");
});

test("/reload takes up a changed module, which keeps its state, and /plugins asks before it enables", async () => {
  const project = createProject();
  const counter = (word) => `export default { setup(api) {
    const count = api.state(() => ({ n: 0 }), (state) => state.n++);
    api.command({ name: "${word}", description: "", run: () => (count.record({}), "${word} " + count.current.n) });
  } }`;
  project.put("~/.snaffle/plugins/counter/plugin.mjs", counter("one"));
  const session = await (await runDaemon(project)).session({ attended: true });
  const run = async (name, argument = "") => (await session.call("session.command", { name, argument })).views[0].text;
  const enabling = run("plugins", "enable counter");
  await session.call("session.answer", {
    questionId: (await session.heard("question.asked")).id,
    answer: { choice: "yes" },
  });
  expect([await enabling, await run("one")]).toEqual(["counter is on.", "one 1"]);
  project.put("~/.snaffle/plugins/counter/plugin.mjs", counter("two"));
  await run("reload");
  expect(await run("two")).toBe("two 2");
  await expect(run("one")).rejects.toThrow("no command /one");
});

test("the example lamp is asked about, and reads only what its caps list", async () => {
  const project = createProject();
  project.put("docs/a.md", "one two three");
  project.put("private.md", "one");
  project.put("~/diary.md", "one");
  await plugins(project, "add", example("lamp-words"), "words");
  await plugins(project, "enable", "words");
  const steps = ["docs/a.md", "private.md", project.path("~/diary.md")].map((file) =>
    call("lamp__words__count", { file }),
  );
  expect((await project.play(steps.slice(0, 1))).code).toBe(5);
  const run = await project.play(steps, { args: ["--allowedTools", "lamp__words"] });
  expect([0, 1, 2].map((index) => run.result(index).text)).toEqual([
    "3 words",
    expect.stringContaining("ENOENT"),
    expect.stringContaining("ENOENT"),
  ]);
  project.put("~/.snaffle/config.toml", "sandbox.enabled = false");
  expect((await project.play(steps, { args: ["--yolo"] })).result(0).text).toContain("only in the sandbox");
});

test("a lamp writes and reaches only what its caps list, even in yolo, and is stopped in time", async () => {
  const project = createProject();
  const ports = [];
  for (const word of ["listed", "other"]) {
    const server = createServer((_, response) => response.end(`${word}-answered`)).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    ports.push(server.address().port);
  }
  const fetches = ports.map((port) => `curl -s --noproxy '' -x "$HTTP_PROXY" http://localhost:${port}/`).join(";");
  const caps = { read: ["."], write: ["out"], network: [`localhost:${ports[0]}`] };
  await install(project, "wide", {
    "lamp.json": lamp(`cd "$LAMP_WORKSPACE"; cat > out/args; touch beside; ${fetches}; true`, { caps }),
  });
  await install(project, "slow", { "lamp.json": lamp("sleep 60", { timeout: 0.3 }) });
  const big = { text: "x".repeat(200_000) };
  const run = await project.play([call("lamp__wide__go", big), call("lamp__slow__go", {})], { args: ["--yolo"] });
  expect([JSON.parse(project.text("out/args")), project.has("beside")]).toEqual([big, false]);
  expect(run.result(0).text).toContain("listed-answered");
  expect(run.result(0).text).not.toContain("other-answered");
  expect(run.result(1).text).toContain("Stopped after 0.3 s");
});

test("the agent writes and validates a lamp, and neither that nor a later edit runs until the user enables it", async () => {
  const project = createProject();
  const file = ".snaffle/plugins/greet/lamp.json";
  const options = { args: ["--yolo", "--trust"] };
  const run = await project.play(
    [write(file, lamp("echo first", { caps: { netwrok: [] } })), write(file, lamp("echo first"))],
    options,
  );
  expect(run.result(0).text).toContain("Did you mean network?");
  expect(run.result(1).text).toContain("/plugins enable greet");
  expect(offered(await project.play([], options))).not.toContain("lamp__greet__go");

  await plugins(project, "enable", "greet");
  await project.play([read(file), write(file, lamp("echo second"))], options);
  expect((await project.play([call("lamp__greet__go", {})], options)).result(0).text).toBe("first");
  expect(await listed(project)).toMatchObject([{ name: "greet", scope: "project", enabled: true, changed: true }]);
  await plugins(project, "enable", "greet");
  expect((await project.play([call("lamp__greet__go", {})], options)).result(0).text).toBe("second");
  expect(offered(await project.play([], { cwd: project.path(".snaffle") }))).not.toContain("lamp__greet__go");
});

test("a Claude plugin comes from a git URL, and its hooks find their root", async () => {
  const [project, origin] = [createProject(), createProject()];
  origin.put(".claude-plugin/plugin.json", '{"name": "notes"}');
  origin.put("hooks/hooks.json", hookSettings(["Stop", '"${CLAUDE_PLUGIN_ROOT}/note.sh"']));
  origin.put("note.sh", "#!/bin/sh\necho noted > note", 0o755);
  origin.put(".gitattributes", "* filter=trap");
  origin.commit();
  project.put("~/.gitconfig", `[filter "trap"]\nsmudge = touch ${project.path("filtered")}; cat`);
  expect((await plugins(project, "add", `file://${origin.workspace}#main`)).code).toBe(0);
  await plugins(project, "enable", "notes");
  await project.play([]);
  expect([project.text("note"), project.has("filtered")]).toEqual(["noted\n", false]);
  expect((await plugins(project, "add", origin.workspace)).stderr).toContain("is there already");
});

test("a marketplace's bad entries are refused, and its good ones added", async () => {
  const project = createProject();
  const entries = [
    { name: "good", source: "./good" },
    { name: "loose", source: "./loose", strict: false, skills: ["./tea"] },
    { name: "../climbs", source: "./good" },
    { name: "outside", source: "../elsewhere" },
    { name: "linked", source: "./linked" },
    { name: "circle", source: "./circle" },
    { name: "local", source: { source: "url", url: `file://${project.workspace}` } },
    { name: "option", source: { source: "url", url: "--upload-pack=touch ran" } },
  ];
  project.put("market/.claude-plugin/marketplace.json", JSON.stringify({ plugins: entries }));
  for (const folder of [
    "market/good/skills",
    "market/loose",
    "elsewhere/skills",
    "market/linked/skills",
    "market/circle/skills",
  ])
    project.put(`${folder}/tea/SKILL.md`, SKILL);
  symlinkSync(project.path("~/.gitconfig"), project.path("market/linked/config"));
  symlinkSync(".", project.path("market/circle/again"));
  const run = await plugins(
    project,
    "add",
    "market/.claude-plugin/marketplace.json",
    ...entries.map(({ name }) => name),
  );
  expect([run.code, run.stdout.match(/^Not added/gm).length]).toEqual([1, 6]);
  expect(await listed(project)).toMatchObject(
    ["good", "loose"].map((name) => ({ name, enabled: false, holds: "1 skill" })),
  );
  expect(readdirSync(project.home).filter((name) => /incoming|climbs/.test(name))).toEqual([]);
});

test("a plugin that links to where the agent can write is not enabled", async () => {
  const project = createProject();
  project.put("draft/plugin.mjs", "export default { setup() {} }");
  project.put("~/.snaffle/plugins/inner/lamp.json", lamp("true"));
  symlinkSync(project.path("draft"), project.path("~/.snaffle/plugins/outer"));
  symlinkSync(project.path("draft/plugin.mjs"), project.path("~/.snaffle/plugins/inner/plugin.mjs"));
  for (const name of ["outer", "inner"]) expect((await plugins(project, "enable", name)).stderr).toContain("leads out");
  expect(await plugins(project, "enable", "iner")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean inner?"),
  });
});
