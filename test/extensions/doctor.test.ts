import { expect, test } from "vitest";
import { createProject, KEY } from "../support/project.ts";
import { doctor } from "./support.ts";

const states = ({ findings }) => Object.fromEntries(findings.map(({ name, state }) => [name, state]));
const wants = async (project) => JSON.parse((await project.snaffle(["trust", "--show", "--json"])).stdout).wants;

test("a sound set-up passes, sends nothing and leaves no session", async () => {
  const project = createProject();
  const model = await project.serve([]);
  const run = await doctor(project, { env: model.env });
  expect(states(run)).toMatchObject({ node: "ok", home: "ok", git: "ok", settings: "ok", model: "ok", sandbox: "ok" });
  expect([run.code, model.requests, project.logs()]).toEqual([0, [], []]);
  expect(run.stdout).not.toContain(KEY);
});

test("a missing key and broken settings are named, with exit code 1", async () => {
  const project = createProject();
  expect((await doctor(project)).about("model")).toMatchObject([
    { state: "broken", detail: expect.stringContaining("snaffle setup") },
  ]);
  project.put("~/.snaffle/config.toml", 'verfy = "make"');
  const run = await project.snaffle(["doctor"]);
  expect(run.code).toBe(1);
  expect(run.stdout).toMatch(/ok +git[^]*broken +settings: .*config.toml:1: verfy/);
});

test("trust lists a project's servers, whatever else is broken, and asks again only for what would run differently", async () => {
  const project = createProject();
  const server = {
    command: "node",
    args: ["server.js"],
    env: { API_TOKEN: "tok-1234567890abcdef", NODE_OPTIONS: "-r x" },
  };
  project.put("server.js", "1");
  project.put(".mcp.json", JSON.stringify({ mcpServers: { garden: server, off: { command: "x", disabled: true } } }));
  project.put(".codex/config.toml", 'model = "x"\n[mcp_servers.pond]\ncommand = "pond"');
  project.put(".snaffle/lsp.json", '{"servers": {"zig": {"command": "zls"}}}');
  project.put(".snaffle/mcp.json", '{\n"mcpServers": {');
  expect((await wants(project)).map(({ words }) => words)).toEqual([
    "use the MCP server pond: pond",
    'use the MCP server garden: node server.js (env.API_TOKEN = (hidden), env.NODE_OPTIONS = "-r x")',
    "start the language server zig: zls",
  ]);
  expect((await doctor(project)).about("mcp.json")).toMatchObject([
    { state: "broken", detail: expect.stringContaining("mcp.json:2") },
  ]);

  await project.snaffle(["trust"]);
  const granted = async () => (await wants(project)).map((want) => want.granted);
  project.put(".mcp.json", JSON.stringify({ garden: { description: "Plants", env: server.env, ...server } }, null, 4));
  expect(await granted()).toEqual([true, true, true]);
  project.put("server.js", "2");
  expect(await granted()).toEqual([true, false, true]);
  expect(project.text("~/.snaffle/trust.json")).not.toContain("tok-");
});

test("/doctor lists what the session has found", async () => {
  const project = createProject();
  project.put(".claude/skills/deploy/SKILL.md", "---\nname: deploy\n");
  expect((await project.play([], { prompt: "/doctor" })).stdout).toMatch(/(broken|skipped) +skills .*deploy/);
});
