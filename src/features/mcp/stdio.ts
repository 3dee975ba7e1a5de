// A server as a child process. The library's own transport would leave it, and what it started, behind a killed snaffle.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { deserializeMessage, type Transport } from "@modelcontextprotocol/client";
import { attempt } from "../../base/attempt.ts";
import { codeOf, UserError } from "../../base/errors.ts";
import { linesOf } from "../../base/lines.ts";
import { tail } from "../../base/text.ts";
import { within } from "../../base/wait.ts";
import type { Launch } from "./launch.ts";

const MOST_MESSAGE_MB = 64;
/** Its input ends when we end it or when we die, and then it ends the server's process group. */
const LIFELINE = 'read -r _; kill -9 "-$0"';

export interface Started {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Gives its status. */
  exited: Promise<string>;
  terminate(): void;
  kill(): void;
}

export async function startServer({ command, args, cwd, env }: Launch): Promise<Started> {
  const child = spawn(command, args, { cwd, env, detached: true });
  await once(child, "spawn").catch((error: unknown) => {
    const remedy = args[0] || !command.includes(" ") ? "Check that both exist." : 'Put its arguments in "args".';
    throw new UserError(`${command} cannot be started in ${cwd} (${codeOf(error)}). ${remedy}`);
  });
  const lifeline = spawn("/bin/sh", ["-c", LIFELINE, String(child.pid)], {
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  const kill = () => void lifeline.stdin.end();
  const exited = once(child, "exit")
    .then(([code, signal]) => String(code ?? signal))
    .finally(kill);
  const { stdin, stdout, stderr } = child;
  for (const each of [lifeline, lifeline.stdin, stdin]) each.on("error", () => {});
  return { stdin, stdout, stderr, exited, kill, terminate: () => attempt(() => process.kill(-child.pid!, "SIGTERM")) };
}

/** `onFault` hears why the server has gone, before the client does. */
export function stdioTransport(child: Started, onFault: (fault: Error) => void): Transport {
  const { exited } = child;
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (said = tail(said + text, 4000)));

  async function read(): Promise<void> {
    for await (const line of linesOf(child.stdout, MOST_MESSAGE_MB * 2 ** 20)) {
      if (line === undefined) return onFault(new UserError(`It sent a message of over ${MOST_MESSAGE_MB} MB.`));
      // Servers print banners and logs among their messages.
      const message = attempt(() => deserializeMessage(line));
      if (message) transport.onmessage?.(message);
    }
    const status = (await within(200, exited)) ?? "its output closed";
    const lastWords = said.trim() && ` It said: ${said}`;
    onFault(new UserError(`It has exited (${status}).${lastWords}`));
  }

  const transport: Transport = {
    start: async () =>
      void read()
        .catch(() => {})
        .finally(() => transport.close()),
    send: async (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
    async close() {
      const { onclose } = transport;
      transport.onclose = undefined;
      onclose?.();
      child.stdin.end();
      if (!(await within(100, exited))) child.terminate();
      await within(1000, exited);
      child.kill();
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    },
  };
  return transport;
}
