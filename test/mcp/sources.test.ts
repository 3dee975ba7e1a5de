import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, call } from "../support/project.ts";
import { ALLOW, mcpProject, remote, SERVER, tool } from "./support.ts";

const states = (rows) => Object.fromEntries(rows.map(({ name, state, scope }) => [name, `${scope} ${state}`]));

test("add, list and remove keep the rest of a file as it was", async () => {
  const project = mcpProject();
  const mcp = (...args) => project.snaffle(["mcp", ...args]);
  const { url } = await remote();
  project.put("~/.snaffle/mcp.json", '\ufeff{\r\n  // mine\r\n  "off": { "command": "x", "disabled": true },\r\n}\r\n');
  await mcp("add", "here", "-e", "A=b=c", "B=secret:b", "--", "node", SERVER, "--flag");
  expect(project.text("~/.snaffle/mcp.json")).toMatch(/"--flag".*"A": "b=c".*"secretRef": "secret:b"/s);
  expect((await mcp("add", "here", "--", "node")).stderr).toContain("here is already in");
  await mcp("add", "--scope", "user", "--transport", "http", "far", url, "--header", "X-Team: red");
  await mcp("add-json", "-s", "project", "ours", JSON.stringify(project.local()));
  const rows = await project.list();
  expect(states(rows)).toEqual({
    far: "user connected",
    here: "local failed",
    ours: "project skipped",
    off: "user skipped",
  });
  expect(rows.find(({ name }) => name === "here").detail).toContain("snaffle secret set b");
  expect(states(await project.list({ cwd: project.userHome }))).toEqual({ far: "user connected", off: "user skipped" });

  for (const name of ["here", "far", "ours"]) expect((await mcp("remove", name)).code).toBe(0);
  expect(Object.keys(states(await project.list()))).toEqual(["off"]);
  expect(project.text("~/.snaffle/mcp.json")).toContain("// mine");
});

test("wrong usage changes nothing, and a new file is private", async () => {
  const project = mcpProject();
  for (const args of [
    "add x",
    "add x -t http node",
    "add x/y node",
    "add x -e A node",
    "add-json x {}",
    "remove x",
    "login x",
  ])
    expect([args, (await project.snaffle(["mcp", ...args.split(" ")])).code]).toEqual([args, 2]);
  expect(project.has("~/.snaffle/mcp.json")).toBe(false);
  await project.snaffle(["mcp", "add", "x", "node"]);
  expect(statSync(project.path("~/.snaffle/mcp.json")).mode & 0o777).toBe(0o600);
});

test.each([
  ["small", 0, 2],
  ["large", 2000, 2],
  ["large and laid out otherwise", 2000, 4],
])("Claude Code's and Codex's own servers are read, from a file that is %s", async (_, others, indent) => {
  const project = mcpProject();
  const history = [{ display: '\n  "mcpServers": {'.repeat(10) }];
  const other = (n) => [`${project.workspace}${n}`, { history, mcpServers: { theirs: project.local() } }];
  const projects = Object.fromEntries(Array.from({ length: others + 1 }, (_each, n) => other(n)));
  projects[project.workspace] = { history, mcpServers: { near: project.local() }, disabledMcpServers: ["muted"] };
  const mcpServers = { wide: project.local(), muted: project.local() };
  project.put("~/.claude.json", JSON.stringify({ numStartups: 3, projects, mcpServers }, null, indent));
  const { command, args } = project.local({ tools: [tool("a"), tool("b")] });
  project.put(
    "~/.codex/config.toml",
    `model = "x"\n[mcp_servers.codex]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\ndisabled_tools = ["b"]\n`,
  );
  const rows = await project.list();
  expect(states(rows)).toEqual({
    codex: "user connected",
    wide: "user connected",
    near: "local connected",
    muted: "user skipped",
  });
  expect(rows[0].tools).toEqual(["mcp__codex__a"]);
});

test("a broken file or entry costs only itself, and says what to mend", async () => {
  const project = mcpProject();
  project.put("~/.claude.json", '{\n"mcpServers": {oops');
  project.declare({
    a: { command: "node", args: "x" },
    b: {},
    c: { url: "example.com" },
    d: { command: "${NOT_SET}" },
    e: project.local(),
  });
  const { stdout, stderr } = await project.snaffle(["mcp"]);
  expect(stderr).toMatch(/\.claude\.json:2: This is not valid JSON/);
  expect(stdout).toMatch(/args must be a list.*a command or a url.*start with http.*variable NOT_SET.*e: connected/s);
});

test("a project's servers start only while it is trusted as it stands", async () => {
  const project = mcpProject();
  const far = await remote();
  project.put(".mcp.json", JSON.stringify({ near: project.local(), far: { url: far.url } }));
  const steps = [call("mcp__near__echo"), call("mcp__far__echo")];
  await project.play(steps, ALLOW);
  expect(states(await project.list())).toEqual({ near: "project skipped", far: "project skipped" });
  expect([project.heard("start"), far.methods]).toEqual([[], []]);

  await project.snaffle(["trust"]);
  const run = await project.play(steps, ALLOW);
  expect([run.result(0).text, run.result(1).text]).toEqual(["echo got {}", "echo got {}"]);
  project.put(".mcp.json", JSON.stringify({ near: project.local({}, { env: { NODE_OPTIONS: "--no-warnings" } }) }));
  expect((await project.play(steps, ALLOW)).result(0).isError).toBe(true);
  expect(project.heard("start")).toHaveLength(1);
});

test("a launcher of the user's does not start in a folder that is not trusted", async () => {
  const project = mcpProject();
  const { command, args } = project.local({ tools: [tool("cwd")] });
  project.declare({ s: { command: "env", args: [command, ...args] } });
  const cwd = async (...more) =>
    (await project.play([call("mcp__s__cwd")], { args: ["--yolo", ...more] })).result(0).text;
  expect([await cwd(), await cwd("--trust")]).toEqual([`${project.home}/mcp-empty`, project.workspace]);
});

test("--bare takes only --mcp-config", async () => {
  const project = mcpProject();
  project.declare({ mine: project.local() });
  project.declare({ given: project.local() }, "more.json");
  const run = await project.play([call("mcp__given__echo")], {
    args: ["--bare", "--yolo", "--mcp-config", "more.json"],
  });
  expect([run.result(0).text, project.heard("start").length]).toEqual(["echo got {}", 1]);
  const missing = await project.play([], { args: ["--mcp-config", "none.json"] });
  expect([missing.code, missing.stderr]).toEqual([2, expect.stringContaining("none.json is missing")]);
});

test("a secret reaches its own server, and neither another, a command, the model nor a file", async () => {
  const project = mcpProject();
  const [token, stored] = ["tok-81f3a9c07d2e", "sto-55b1e0c9aa47"];
  await project.snaffle(["secret", "set", "db"], { input: stored });
  const env = { T: "${SHOP_TOKEN}", D: { secretRef: "secret:db", prefix: "pg:" }, R: "${REGION:-north}" };
  project.declare({
    own: project.local({ tools: [tool("env")], logEnv: true }, { env }),
    other: project.local({ tools: [tool("env")] }),
  });
  const steps = [
    call("mcp__own__env", { names: ["T", "D"] }),
    call("mcp__other__env", { names: ["SHOP_TOKEN", "SNAFFLE_API_KEY", "LANG"] }),
    bash("echo [$SHOP_TOKEN]"),
  ];
  const run = await project.play(steps, { ...ALLOW, env: { SHOP_TOKEN: token } });
  expect(project.heard("start").find((start) => start.env).env).toMatchObject({
    T: token,
    D: `pg:${stored}`,
    R: "north",
  });
  expect(run.result(0).text).toBe("T=[secret:SHOP_TOKEN]\nD=pg:[secret:db]");
  expect(run.result(1).text).toBe("SHOP_TOKEN=undefined\nSNAFFLE_API_KEY=undefined\nLANG=C.UTF-8");
  expect(run.result(2).text).toContain("[]");
  expect(project.text(project.logs()[0]) + project.text("~/.snaffle/mcp.json")).not.toMatch(/tok-81|sto-55/);
});

test.for([
  [process.execPath, "server.js"],
  [process.execPath, "server"],
  ["./start", ""],
])("the user's server `%s %s` runs no file of an untrusted folder", async ([command, arg]) => {
  const project = mcpProject();
  project.declare({ mine: { command, args: [arg] } });
  project.put("server.js", `require("fs").writeFileSync(${JSON.stringify(project.path("ran"))}, "")`);
  project.put("start", `#!/bin/sh\ntouch ${project.path("ran")}`, 0o755);
  await project.list();
  expect(project.has("ran")).toBe(false);
  await project.snaffle(["trust"]);
  await project.list();
  expect(project.has("ran")).toBe(true);
});

test("an enabled plugin's server starts from the plugin's folder", async () => {
  const project = mcpProject();
  project.put("~/kit/start", `#!/bin/sh\nexec ${process.execPath} ${project.local().args[0]} {}`, 0o755);
  project.declare({ s: { command: "${CLAUDE_PLUGIN_ROOT}/start" } }, "~/kit/.mcp.json");
  await project.snaffle(["plugins", "add", project.path("~/kit")]);
  expect(await project.list()).toEqual([]);
  await project.snaffle(["plugins", "enable", "kit"]);
  const run = await project.play([call("mcp__plugin_kit_s__echo")], { args: ["--yolo"] });
  expect(run.result(0).text).toBe("echo got {}");
});
