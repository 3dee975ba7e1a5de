import { once } from "node:events";
import { createConnection } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { connect } from "../../src/client/connect.ts";
import { openSession } from "../../src/client/session.ts";
import { until } from "./project.ts";

/** Runs the built daemon in the foreground, on free ports. */
export async function runDaemon(project, env = {}, args = []) {
  const run = project.start(["daemon", "run", "--port", "0", "--json", ...args], { env });
  await until(() => run.stdout.endsWith("}\n") || run.code !== undefined);
  if (run.code !== undefined) throw new Error(run.stderr);
  const status = JSON.parse(run.stdout);

  async function client(options = {}) {
    const connection = await connect({ home: project.home, ...options });
    onTestFinished(() => connection.close());
    return connection;
  }

  /** A session on a connection of its own, with the events that it has heard. */
  async function session(params = {}, options?) {
    const connection = await client(options);
    const opened = await openSession(connection, { workspace: project.workspace, ...params });
    const events = [];
    await opened.watch(0, ({ event }) => event && events.push(event));
    const heard = async (type) => (
      await until(() => events.some((event) => event.type === type)),
      events.findLast((event) => event.type === type)
    );
    return { ...opened, id: opened.opened.id, connection, events, heard };
  }

  /** A bare socket. `next` gives the next message from the daemon. */
  async function raw(where = { path: join(project.home, "daemon.sock") }) {
    const socket = createConnection(where).on("error", () => {});
    onTestFinished(() => void socket.destroy());
    await once(socket, "connect");
    const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
    const next = async () => JSON.parse((await lines.next()).value ?? "null");
    const ask = (text) => (
      socket.write(`${typeof text === "string" ? text : JSON.stringify({ jsonrpc: "2.0", id: 1, ...text })}\n`),
      next()
    );
    return { socket, next, ask };
  }

  async function kill() {
    run.child.kill("SIGKILL");
    await run.ended;
  }

  return { ...status, run, client, session, raw, kill, token: () => project.text("~/.snaffle/token").trim() };
}
