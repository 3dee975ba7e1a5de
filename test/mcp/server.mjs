// An MCP server with the faults of real ones. Run, it speaks on stdio, as the JSON in its first argument says.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const text = (words) => ({ content: [{ type: "text", text: words }] });
export const tool = (name, more) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" }, ...more });

/** Gives a function from a request to its answer. Tools are listed fifty to a page. */
export function answerer({ tools = [tool("echo")], results = {} }, notify = () => {}) {
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: "test", version: "1" },
    }),
    "tools/list": ({ cursor = 0 }) => ({
      tools: tools.slice(Number(cursor), Number(cursor) + 50),
      nextCursor: Number(cursor) + 50 < tools.length ? String(Number(cursor) + 50) : undefined,
    }),
    "tools/call"({ name, arguments: args }) {
      if (name === "hang") return undefined;
      if (name === "crash") {
        console.error(`Traceback:\n${"  in dig()\n".repeat(200)}out of compost`);
        process.exit(3);
      }
      if (name === "env") return text(args.names.map((each) => `${each}=${process.env[each]}`).join("\n"));
      if (name === "cwd") return text(process.cwd());
      if (name === "long") return text(`first\n${"filler\n".repeat(args.lines)}last`);
      if (name === "grow") {
        tools.push(tool("grown"));
        notify("notifications/tools/list_changed");
      }
      return results[name] ?? text(`${name} got ${JSON.stringify(args)}`);
    },
  };
  return ({ id, method, params = {} }) => {
    if (id === undefined) return undefined;
    if (!methods[method]) return { jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } };
    const result = methods[method](params);
    return result && { jsonrpc: "2.0", id, result };
  };
}

if (process.argv[1] === import.meta.filename) {
  const options = JSON.parse(process.argv[2] ?? "{}");
  const log = (entry) => options.log && appendFileSync(options.log, `${JSON.stringify(entry)}\n`);
  const say = (message) => message && console.log(JSON.stringify(message));
  const answer = answerer(options, (method) => say({ jsonrpc: "2.0", method }));
  const pids = [process.pid];
  if (options.stubborn) {
    process.on("SIGTERM", () => {});
    pids.push(spawn("sleep", ["120"], { stdio: "ignore" }).pid);
  }
  log({ method: "start", pids, env: options.logEnv && process.env });
  console.log("listening, in plain words");
  for await (const line of createInterface({ input: process.stdin })) {
    log(JSON.parse(line));
    if (!options.silent) say(answer(JSON.parse(line)));
  }
}
