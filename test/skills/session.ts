// A session over `snaffle rpc`, for slash commands and questions.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { BIN, until } from "../support/project.ts";

export async function openSession(project, steps) {
  const model = await project.serve(steps);
  const child = spawn(process.execPath, [BIN, "rpc"], {
    cwd: project.workspace,
    env: { ...project.env, ...model.env },
  });
  onTestFinished(async () => void (child.kill("SIGKILL") && (await once(child, "exit"))));
  const waiting = [];
  createInterface(child.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    waiting[message.id]?.(message);
  });
  const common = {};
  async function call(method, params = {}) {
    const id = waiting.length;
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...common, ...params } })}\n`);
    const { result, error } = await new Promise((resolve) => waiting.push(resolve));
    if (error) throw new Error(error.message);
    return result;
  }
  const opened = await call("session.open", { workspace: project.workspace, attended: true });
  common.session = opened.id;
  const eventsOf = (type) =>
    (project.has(opened.path) ? project.events(opened.path) : []).filter((event) => event.type === type);
  const ended = (turns) => until(() => eventsOf("turn.ended").length >= turns);
  return {
    model,
    call,
    eventsOf,
    ended,
    command: (name, argument = "") => call("session.command", { name, argument }),
    async say(text) {
      const turns = eventsOf("turn.ended").length;
      await call("session.send", { text, inputId: `input-${turns}` });
      await ended(turns + 1);
      return model.requests.at(-1);
    },
  };
}
