import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { avatarProblem } from "../../src/agents/definition/avatar.ts";
import { editSource, readSource } from "../../src/agents/definition/source.ts";
import { SERVER, tool } from "../mcp/support.ts";
import { call, createProject } from "../support/project.ts";
import { AVATAR, fileOf, folderOf, household, resultsIn, source } from "./support.ts";

const BROKEN = {
  alias: ["collaboration:\n  contacts: [*]", 3, "quotes"],
  cron: ["schedule:\n  - message: Hi\n    cron: 61 * * * *", 4, "not a cron"],
  key: ["name: A\nmodle: a/b", 3, "Did you mean model?"],
  model: ["model: sonnet", 2, "PROVIDER/ID"],
  nowhere: ["title: A\nworkspace: ./missing", 3, "not a folder"],
  plugin: ["plugins:\n  - absent", 3, "plugins add"],
  server: ["mcp:\n  one: {args: []}", 3, "command or a url"],
  tool: ["tools:\n  - ls\n  - fly", 4, "one of read"],
  twice: ["schedule:\n  - {cron: 0 9 * * *, message: A}\n  - {cron: 0 9 * * *, message: B}", 4, "Two schedules"],
  yaml: ["name: A\nname: B", 3, "not valid YAML"],
  zone: ["schedule:\n  - cron: 0 9 * * *\n    message: A\n    timezone: Mars", 5, "time zone"],
};

test("a broken definition is shown with its file and line, and stops no other", async () => {
  const headers = Object.entries(BROKEN).map(([name, [header]]) => [name, header]);
  const { project, call, run, cli } = await household({ ...Object.fromEntries(headers), json: "name: J" });
  project.put(`${folderOf("json")}/mcp.json`, '{\n  "a": {"command": "x"}\n  "b": {}\n}');
  project.put(fileOf("windows"), `\ufeff${source("# Saved by Notepad\nname: Win").replaceAll("\n", "\r\n")}`);
  const agents = new Map((await call("list")).map((each) => [each.id, each]));
  for (const [name, [, line, words]] of Object.entries(BROKEN))
    expect(agents.get(name).faults[0], name).toEqual({
      file: project.path(fileOf(name)),
      line,
      message: expect.stringContaining(words),
    });
  expect(agents.get("json").faults).toMatchObject([{ file: expect.stringMatching(/mcp\.json$/), line: 3 }]);
  expect(await run("win")).toMatchObject({ outcome: "done" });
  expect(await cli("run", "key", "Hi")).toMatchObject({ code: 1, stderr: expect.stringContaining("key/AGENT.md:3: ") });
});

test("the keys shape the session, and an edit on disk holds from the next run", async () => {
  const steps = [call("skill", { name: "sums" }), call("bash", { command: "touch ran" }), call("hello", {}), "One."];
  const { project, model, define, run, daemon } = await household({}, steps);
  project.put("HOUSE.md", "Use cents.");
  project.put(`${folderOf("scribe")}/skills/sums/SKILL.md`, "---\ndescription: Adds up\n---\nCarry the one.");
  project.put("~/.snaffle/plugins/shop/skills/sell/SKILL.md", "---\ndescription: Sells things\n---\nSell.");
  const tool = `{ name: "hello", description: "Hi", input: { type: "object" }, effects: () => [], run: () => "from the extension" }`;
  project.put(`${folderOf("scribe")}/hello.mjs`, `export default { setup: (api) => api.tool(${tool}) };`);
  const rest = "workspace: WORK\ninstructions: [HOUSE.md]\nplugins: [shop]\nextensions: [hello.mjs]";
  define("scribe", `${rest}\ntools: [ls, grep]\ndelegation: false`);
  await run("scribe");
  const first = model.requests.at(-1);
  for (const words of ["Keep the ledger.", "Use cents.", "Sells things"]) expect(first.text).toContain(words);
  expect(resultsIn(first).join()).toMatch(/Carry the one[^]*no tool called "bash"[^]*from the extension/);
  const watched = ["read", "grep", "find", "write", "edit", "bash", "delegate", "web_fetch"];
  expect(first.tools.filter((name) => watched.includes(name))).toEqual(["read", "grep"]);

  define("scribe", `${rest}\nmodel: anthropic/claude-haiku-4-5\npermission: strict`, "Audit the ledger.");
  const { session } = await run("scribe");
  const second = model.requests.at(-1);
  expect([second.body.model, second.tools.includes("bash"), second.tools.includes("delegate")]).toEqual([
    "claude-haiku-4-5",
    true,
    true,
  ]);
  expect(second.text).toMatch(/Audit the ledger[^]*One\./);
  // Whoever opens the session gets the agent's mode.
  await (await daemon().client()).call("session.close", { session });
  expect((await daemon().session({ resume: session, settings: { permission: "yolo" } })).opened.permission).toBe(
    "strict",
  );
});

test("a save keeps comments, is refused when stale or broken, and can be reverted", async () => {
  const header =
    '# Who\nname: Scribe # for now\nschedule:\n  # Early\n  - cron: "0 9 1 1 *"\n    message: Look. # briefly';
  const { project, call, cli } = await household({ scribe: header });
  const agent = "scribe";
  const { revision, keys, source: before } = await call("get", { agent });
  const schedule = [{ ...keys.schedule[0], message: "Look hard." }];
  await expect(call("save", { agent, revision, keys: { tools: ["fly"] } })).rejects.toThrow(/AGENT.md:\d+: tools/);
  await call("save", { agent, revision, keys: { name: "Clerk", schedule } });
  const saved = before.replace("Scribe", "Clerk").replace("Look.", "Look hard.");
  expect(project.text(fileOf(agent))).toBe(saved);
  await expect(call("save", { agent, revision, role: "Late." })).rejects.toThrow("has changed");

  project.put(fileOf(agent), "");
  expect((await call("get", { agent })).state).toBe("broken");
  project.put(fileOf(agent), saved.replace("Be scribe.", "By hand."));
  expect(await call("history", { agent })).toHaveLength(3);
  expect((await cli("history", agent, "v2")).stdout).toContain("+name: Clerk");
  expect((await cli("revert", agent, "v2")).code).toBe(0);
  expect(project.text(fileOf(agent))).toBe(before.replace("Be scribe.", "By hand."));
});

test("a key that is written out is not shown to clients, and is not saved over", async () => {
  const key = "ghp_7d1c9e2b4a60";
  const header = `mcp:\n  hub:\n    url: https://hub.invalid\n    headers: {Authorization: Bearer ${key}}`;
  const { project, call } = await household({ scribe: header });
  const agent = "scribe";
  const detail = await call("get", { agent });
  expect(JSON.stringify([detail, await call("diff", { agent, change: "v1" })])).not.toContain(key);
  await expect(call("save", { agent, revision: detail.revision, source: detail.source })).rejects.toThrow("hidden");
  await call("save", { agent, revision: detail.revision, keys: { title: "Clerk" } });
  expect(project.text(fileOf(agent))).toContain(key);
});

test("its own server answers a call, and the server's key reaches neither the model nor a client", async () => {
  const [key, newKey] = ["ghp_7d1c9e2b4a60", "ghp_0b3f8a5c6d21"];
  const steps = [call("mcp__own__env", { names: ["HUB_TOKEN", "PLACE"] })];
  const { project, model, run, call: ask } = await household({}, steps);
  const args = [SERVER, JSON.stringify({ tools: [tool("env")] })];
  const declare = (HUB_TOKEN) =>
    project.put(
      ".snaffle/agents/scribe/mcp.json",
      JSON.stringify({ own: { command: process.execPath, args, env: { HUB_TOKEN, PLACE: "here" } } }),
    );
  declare(key);
  project.put(".snaffle/agents/scribe/AGENT.md", source("permission: yolo"));
  await project.snaffle(["trust"]);
  await run("scribe");
  expect(resultsIn(model.requests.at(-1))[0]).toContain("PLACE=here");

  declare(newKey);
  const agent = "scribe";
  expect((await ask("get", { agent })).pending).toMatchObject([{ key: "mcp" }]);
  const diffs = (await ask("history", { agent })).map(({ id }) => ask("diff", { agent, change: id }));
  const shown = await Promise.all([ask("list"), ask("get", { agent }), ...diffs]);
  expect(JSON.stringify([shown, model.requests.at(-1).text])).not.toMatch(new RegExp(`${key}|${newKey}`));
});

test("an edit gives exactly the keys that were asked for", () => {
  const value = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: "small" },
      fc.string(),
      fc.constantFrom("true", "1", "a\n---\nb", "*"),
      fc.nat(),
      fc.boolean(),
      fc.array(tie("value"), { maxLength: 3 }),
      tie("map"),
    ),
    map: fc.dictionary(fc.constantFrom("a", "b", "c"), tie("value"), { noNullPrototype: true }),
  }));
  fc.assert(
    fc.property(
      value.map,
      value.map,
      fc.constantFrom("", "---\n# Mine\n---\n", "---\r\n---\r\n"),
      (first, second, start) => {
        const edited = editSource(editSource(`${start}Role.`, first), second);
        expect(readSource(edited)).toMatchObject({ role: "Role." });
        expect(readSource(edited).keys).toEqual({ ...first, ...second });
        expect(edited.includes("# Mine")).toBe(start.includes("# Mine"));
      },
    ),
    { seed: 9, numRuns: 100 },
  );
});

test.each([
  ["<circle", "<script>1</script><circle"],
  ["<circle", "<foreignObject/><circle"],
  ["<circle", '<image href="#a"/><circle'],
  ["<circle", '<animate attributeName="r"/><circle'],
  ["<circle", '<circle onload="x"'],
  ['href="#face"', 'href="face.svg"'],
  ["url(#tint)", "url( 'tint.svg')"],
  ["url(#tint)", "u\\72l(tint.svg)"],
  ["svg {", "@im<!-- -->port 'a.css'; svg {"],
  ["svg {", "@font-face {} svg {"],
  ["0 0 100 110", "0 0 10 10"],
  ["#still:target", "#still"],
  ["<circle", `${" ".repeat(66_000)}<circle`],
])("an avatar is refused where %s breaks a rule (%#)", (from, to) => {
  expect(avatarProblem(AVATAR)).toBeUndefined();
  expect(avatarProblem(AVATAR.replace(from, to))).toMatch(/^avatar.svg /);
});

test("a bad avatar or a linked memory is not used, and the agent still runs", async () => {
  const { project, model, call, run } = await household({ scribe: "name: Scribe" });
  const agent = "scribe";
  await call("saveAvatar", { agent, svg: AVATAR });
  expect(await call("avatar", { agent })).toBe(AVATAR);
  project.put(`${folderOf(agent)}/avatar.svg`, AVATAR.replace("<circle", "<script/><circle"));
  project.put("~/diary.md", "Not for agents.");
  symlinkSync(project.path("~/diary.md"), project.path(`${folderOf(agent)}/memory.md`));
  expect(await call("avatar", { agent })).toBeNull();
  expect((await call("get", { agent })).notes.join()).toMatch(/is a link.*<script>/);
  await run(agent);
  expect(model.requests[0].text).not.toContain("Not for agents.");
});

test("import and new work with no daemon, and import says what it left", async () => {
  const project = createProject({ git: false });
  const from = "~/.gumdrops/agents/release";
  const header =
    "# Mine\nmodel: openai-codex/gpt-5.6-luna\nworkspace: ../../../../work\nextensions: [x.ts]\nplugins: [shop, gumdrops]";
  project.put(`${from}/AGENT.md`, source(header));
  project.put(`${from}/memory.md`, "# Memory\n");
  project.put(`${from}/mcp.json`, '{"hub": {"command": "hub", "env": {"T": {"secretRef": "secret:HUB_TOKEN"}}}}');
  project.put("~/.gumdrops/plugins/shop/hooks/hooks.json", "{}");
  project.put("~/.gumdrops/plugins/shop/commands/sell.md", "Sell.");
  const { stdout } = await project.snaffle(["agents", "import"]);
  for (const words of ["x.ts", "HUB_TOKEN", "plugin gumdrops", "hooks.json"]) expect(stdout).toContain(words);
  expect(project.text(fileOf("release"))).toBe(
    source(`# Mine\nmodel: chatgpt/gpt-5.6-luna\nworkspace: ${project.workspace}\nplugins: [shop]`),
  );
  expect(await project.snaffle(["agents", "import"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("exists already"),
  });

  await project.snaffle(["agents", "new", "../Night Watch"]);
  const listed = JSON.parse((await project.snaffle(["agents", "list", "--json"])).stdout);
  expect(listed.map(({ id, state }) => `${id} ${state}`)).toEqual(["builder idle", "night-watch idle", "release idle"]);
  expect(project.has("~/.snaffle/daemon.sock")).toBe(false);
});
