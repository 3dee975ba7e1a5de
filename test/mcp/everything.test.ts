// Against the protocol's reference server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { mcp } from "../../src/features/mcp/index.ts";
import { openInProcess } from "../support/host.ts";
import { call, until } from "../support/project.ts";
import { ALLOW, listen, mcpProject } from "./support.ts";

const EVERYTHING = resolve(
  import.meta.dirname,
  "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js",
);

async function declaration(transport) {
  if (transport === "stdio") return { command: process.execPath, args: [EVERYTHING] };
  const holder = createServer();
  const port = await listen(holder);
  holder.close();
  const child = spawn(process.execPath, [EVERYTHING, transport], {
    env: { PORT: port },
    stdio: ["ignore", "ignore", "pipe"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let said = "";
  child.stderr.on("data", (chunk) => (said += chunk));
  await Promise.race([until(() => said.includes(String(port))), once(child, "exit")]);
  return { url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}` };
}

const use = (name, args?) => call(`mcp__all__${name}`, args);

describe.each(["stdio", "streamableHttp", "sse"])("over %s", (transport) => {
  test("tools, pictures, resources, roots and progress", async () => {
    const project = mcpProject();
    project.declare({ all: await declaration(transport) });
    const run = await project.play(
      [
        use("get-sum", { a: 2, b: 40 }),
        use("get-tiny-image"),
        use("get-structured-content", { location: "Chicago" }),
        use("resources"),
        use("resources", { uri: "demo://resource/dynamic/text/7" }),
        use("get-roots-list"),
        use("trigger-long-running-operation", { duration: 0.2, steps: 2 }),
        use("trigger-elicitation-request"),
      ],
      ALLOW,
    );
    const expected = [
      /42/,
      /Picture 1/,
      /"temperature"/,
      /text\/\{resourceId\}/,
      /Resource 7/,
      project.workspace,
      /completed/,
      /cancel/,
    ];
    for (const [index, pattern] of expected.entries()) expect(run.result(index).text).toMatch(pattern);
    expect(run.requests[2].blocks.some(({ kind }) => kind === "media")).toBe(true);
    expect(run.requests[1].text).toContain("The MCP server all says");
  });

  test("prompts, questions and /mcp", async () => {
    const project = mcpProject();
    project.declare({ all: await declaration(transport) });
    const model = await project.serve([
      use("trigger-elicitation-request"),
      use("trigger-long-running-operation", { duration: 0.2, steps: 2 }),
    ]);
    const session = await openInProcess(project, model, [mcp], { attended: true, settings: { permission: "yolo" } });
    const typed = { String: ["Ada"], "String with email format": ["not one", "ada@example.com"], Integer: ["7"] };
    let output = "";
    await session.watch(0, ({ event, delta }) => {
      if (delta?.type === "output") output += delta.text;
      if (event?.type !== "question.asked") return;
      const text = typed[event.question.title.replace("all: ", "")]?.shift();
      void session.call("session.answer", {
        questionId: event.id,
        answer: text ? { text } : { choice: event.question.choices[0].id },
      });
    });
    const command = (name, argument = "") => session.call("session.command", { name, argument });
    expect((await command("mcp")).views[0].items[0].text).toMatch(/^all: connected\. \d+ tools, 4 prompts/);
    await expect(command("mcp__all__args-prompt")).rejects.toThrow("needs: city state");
    await command("mcp__all__args-prompt", '"San Jose" Lower California');
    await until(() => session.events.some(({ type }) => type === "turn.ended"));
    expect(model.requests[0].text).toContain("weather in San Jose, Lower California");
    for (const part of ['"name": "Ada"', '"email": "ada@example.com"', '"integer": 7', '"number": 3.14'])
      expect(model.result(0).text).toContain(part);
    expect(output).toContain("1 of 2\n");
  });
});
