// A server that runs in the sandbox, and is spoken to over its standard streams.
import { PassThrough } from "node:stream";
import type { Services } from "./plugin.ts";
import type { RunRequest } from "./services.ts";

export function startSandboxed(
  { exec, gate }: Services,
  { command, cwd, env }: Pick<RunRequest, "command" | "cwd" | "env">,
) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const killer = new AbortController();
  const running = exec.run({
    command: `exec ${command}`,
    cwd,
    env,
    input: stdin,
    signal: killer.signal,
    onOutput: (chunk) => stdout.write(chunk),
    onErrors: (chunk) => stderr.write(chunk),
    // Nobody would know what a question from the background was about.
    limits: {
      reaches: async (host, port) => (await gate.judge([{ kind: "network", host, port }])).decision === "allow",
    },
  });
  return { stdin, stdout, stderr, running, kill: () => killer.abort() };
}
