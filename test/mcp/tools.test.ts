import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { prefixOf, safeName } from "../../src/features/mcp/catalogue.ts";
import { call, until } from "../support/project.ts";
import { ALLOW, mcpProject, tool } from "./support.ts";

const offered = (request) => request.tools.filter((name) => name.startsWith("mcp"));

test("a first run can call a tool at its first step, and the next run starts nothing until it is needed", async () => {
  const project = mcpProject();
  project.declare({ garden: project.local({ tools: [tool("seed.list")] }) });
  const first = await project.play([call("mcp__garden__seed_list", { bed: "north" })], ALLOW);
  expect(first.result(0).text).toBe('seed.list got {"bed":"north"}');
  expect(first.requests.map(offered)).toEqual([["mcp_search", "mcp_call"], ["mcp__garden__seed_list"]]);

  const second = await project.play(["Nothing to do."]);
  expect(offered(second.requests[0])).toEqual(["mcp__garden__seed_list"]);
  expect(project.heard("start")).toHaveLength(1);
});

test("a server that never answers holds nothing up, and one that cannot start says why", async () => {
  const project = mcpProject();
  const silent = project.local({ silent: true }, { startup_timeout_sec: "600" });
  project.declare({
    silent,
    gone: { command: "no-such-program" },
    good: project.local({}, { tool_timeout_sec: "60" }),
  });
  const run = await project.play([call("mcp__gone__x"), call("mcp__good__echo")], ALLOW);
  expect(run.result(0).text).toMatch(/no-such-program cannot be started.*ENOENT/);
  expect([run.result(1).text, run.code]).toEqual(["echo got {}", 0]);
});

test("a call asks first, however it is made, and a deny rule holds through mcp_call", async () => {
  const project = mcpProject();
  project.declare({ a: project.local() });
  const steps = [call("mcp_call", { name: "mcp__a__echo" }), call("mcp__a__echo")];
  for (const args of [[], ["--yolo", "--disallowedTools", "mcp__a__echo"]]) {
    const run = await project.play(steps, { args: [...args, "--output-format", "json"] });
    expect(run.record().denials.map((denial) => denial.tool)).toEqual(["mcp__a__echo", "mcp__a__echo"]);
  }
  expect(project.heard("tools/call")).toEqual([]);
});

test.each(["anthropic", "gemini"])("odd names and schemas cost only their own tool on %s", async (wire) => {
  const project = mcpProject();
  const long = "very_".repeat(18);
  const withProperties = (properties) => ({ inputSchema: { type: "object", properties } });
  const tools = [
    ...[long, `${long}b`, "a.b", "a_b"].map((name) => tool(name)),
    tool("list", { inputSchema: { type: "array" } }),
    tool("wrong", withProperties({ a: { type: "any" } })),
    tool("odata", withProperties({ $filter: { type: "string" } })),
    tool("python", withProperties({ a: { type: ["string", "null"], pattern: "(?P<x>a)" } })),
  ];
  project.declare({ s: project.local({ tools }) });
  const [{ tools: names, detail }] = await project.list();
  expect(detail).toMatch(/list is left out: its schema is not an object.*wrong is left out/);
  expect(new Set(names).size).toBe(6);

  const run = await project.play([names.map((name) => call(name)), call("mcp__s__python", { a: null })], {
    ...ALLOW,
    wire,
  });
  const called = project.heard("tools/call").map(({ params }) => params.name);
  expect(new Set(called)).toEqual(new Set([long, `${long}b`, "a.b", "a_b", "odata", "python"]));
  expect(called[names.indexOf("mcp__s__a_b")]).toBe("a_b");
  expect(project.heard("tools/call").at(-1).params.arguments).toEqual({ a: null });
  expect(offered(run.requests[0])).not.toContain("mcp__s__odata");

  project.declare({ s: project.local({ tools: tools.toReversed() }) });
  expect((await project.list())[0].tools).toEqual(names);
});

test("any names make a tool's name that every wire takes, and that no other server's rule covers", () => {
  const names = fc.oneof(fc.string({ unit: "binary" }), fc.stringMatching(/^[a_.-]{0,70}$/));
  fc.assert(
    fc.property(names, names, (server, name) => {
      const prefix = prefixOf(server);
      expect(safeName(prefix + name)).toMatch(/^[\w-]{1,64}$/);
      expect(safeName(prefix + name).startsWith(prefix)).toBe(true);
      expect(prefix.indexOf("__", 4)).toBe(prefix.length - 2);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test("text, a picture and different structured content all reach the model", async () => {
  const project = mcpProject();
  const png = await sharp({ create: { width: 3, height: 2, channels: 3, background: "red" } })
    .png()
    .toBuffer();
  const picture = (data) => ({ type: "image", mimeType: "image/png", data });
  const results = {
    chart: {
      content: [{ type: "text", text: "Sales" }, picture(png.toString("base64")), picture("AAAA")],
      structuredContent: { total: 42 },
    },
    same: { content: [{ type: "text", text: '{ "n": 1 }' }], structuredContent: { n: 1 }, isError: true },
  };
  project.declare({ s: project.local({ tools: [tool("chart"), tool("same"), tool("long")], results }) });
  const run = await project.play(
    [call("mcp__s__chart"), call("mcp__s__same"), call("mcp__s__long", { lines: 100_000 })],
    ALLOW,
  );
  expect(run.result(0).text).toMatch(/Sales\n\[Picture 1: 3x2\]\n.*cannot be read as a picture.*\n\{"total":42\}/);
  expect(run.requests[1].blocks.filter(({ kind }) => kind === "media").map(({ text }) => text)).toEqual([
    png.toString("base64"),
  ]);
  expect(run.result(1)).toMatchObject({ text: '{ "n": 1 }', isError: true });
  const [, saved] = /^first\n.*The whole output: (\S+)\].*last$/s.exec(run.result(2).text);
  expect([run.result(2).text.length < 30_000, project.text(saved).length]).toEqual([true, 700_010]);
});

test("a large catalogue is searched and called without changing the list of tools", async () => {
  const project = mcpProject();
  const many = Array.from({ length: 150 }, (_, n) => tool(`thing${n}`, { description: "Gets a thing. ".repeat(20) }));
  const inputSchema = { type: "object", properties: { title: { type: "string" } }, required: ["title"] };
  const tools = [...many, tool("createIssue", { description: "Opens a ticket.", inputSchema })];
  project.declare({ big: project.local({ tools }), small: project.local() });
  await project.list();
  const name = "mcp__big__createIssue";
  const steps = [
    call("mcp_search", { query: "create issues" }),
    call("mcp_call", { name }),
    call("mcp_call", { name, arguments: { title: "x" } }),
  ];
  const run = await project.play(steps, ALLOW);
  expect(run.result(0).text).toBe(`${name}: Opens a ticket.\n${JSON.stringify(inputSchema)}`);
  expect(run.result(1).text).toContain("title is missing");
  expect(run.result(2).text).toBe('createIssue got {"title":"x"}');
  expect(offered(run.requests[0])).toEqual(["mcp__small__echo", "mcp_search", "mcp_call"]);
  expect(project.events().filter(({ type }) => type === "epoch.started")).toHaveLength(1);
});

test("a tool that a call adds is offered at the next step", async () => {
  const project = mcpProject();
  project.declare({ s: project.local({ tools: [tool("grow")] }) });
  const run = await project.play([call("mcp__s__grow")], ALLOW);
  expect(offered(run.requests[1])).toEqual(["mcp__s__grow", "mcp__s__grown"]);
});

test("a call that times out is cancelled, and a server that crashes is started again", async () => {
  const project = mcpProject();
  const tools = ["hang", "crash", "echo"].map((name) => tool(name));
  project.declare({ slow: project.local({ tools }, { tool_timeout_sec: 0.2 }), s: project.local({ tools }) });
  const run = await project.play([call("mcp__slow__hang"), call("mcp__s__crash"), call("mcp__s__echo")], ALLOW);
  expect(run.result(0).text).toMatch(/no answer for 200ms.*tool_timeout_sec/);
  expect(project.heard("notifications/cancelled")).toHaveLength(1);
  expect(run.result(1).text).toMatch(/exited \(3\).*Traceback.*out of compost/);
  expect(run.result(2).text).toBe("echo got {}");
});

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test.each(["SIGINT", "SIGKILL"])("a server that will not go, and its child, end after %s", async (signal) => {
  const project = mcpProject();
  project.declare({ s: project.local({ stubborn: true, tools: [tool("hang")] }) });
  const run = await project.begin([call("mcp__s__hang")], ALLOW);
  await until(() => project.heard("tools/call")[0]);
  const [{ pids }] = project.heard("start");
  expect(pids.map(isRunning)).toEqual([true, true]);
  run.child.kill(signal);
  await run.ended;
  await until(() => !pids.some(isRunning));
  expect(project.heard("notifications/cancelled")).toHaveLength(signal === "SIGINT" ? 1 : 0);
});

test("sub-agents use their parent's servers, and a read-only one may call only tools that read", async () => {
  const project = mcpProject();
  const odd = { inputSchema: { type: "object", properties: { $top: {} } } };
  const tools = [tool("look", { ...odd, annotations: { readOnlyHint: true } }), tool("wipe", odd)];
  project.declare({ s: project.local({ tools }) });
  const steps = [
    call("mcp__s__look"),
    call("delegate", { tasks: [{ agent: "explore", brief: "Look." }] }),
    call("mcp_search", { query: "look wipe" }),
    call("mcp_call", { name: "mcp__s__wipe" }),
    call("mcp_call", { name: "mcp__s__look" }),
    "Seen.",
    call("mcp__s__look"),
  ];
  const run = await project.play(steps, ALLOW);
  expect(run.result(2).text).toContain("mcp__s__look");
  expect(run.result(2).text).not.toContain("mcp__s__wipe");
  expect(project.heard("tools/call").map(({ params }) => params.name)).toEqual(["look", "look", "look"]);
  expect(project.heard("start")).toHaveLength(1);
});
