import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { bash } from "../support/project.ts";

/** The gate asks nothing, so what stops a command is the sandbox. */
export const YOLO = ["--yolo"];

/** Plays steps, of which strings are commands. `texts` holds each call's result. */
export async function playCommands(project, steps, options = {}) {
  const script = steps.map((step) => (typeof step === "string" ? bash(step) : step));
  const run = await project.play(script, { args: YOLO, ...options });
  return Object.assign(run, { texts: steps.map((_, index) => run.result(index)?.text) });
}

/** The command lines of the living processes that have the project's home in their environment. */
export function processesOf(project) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const isOurs = readFileSync(`/proc/${pid}/environ`, "utf8").includes(`HOME=${project.userHome}\0`);
      return isOurs ? readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim() : [];
    } catch {
      return [];
    }
  });
}

/** Starts a server for the length of the test, on a socket file or a free port of loopback. Gives the port. */
export async function listen(server, path?) {
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return server.address().port;
}

/** Shell text that waits for a file. */
export const awaitFile = (name) => `until [ -s ${name} ]; do sleep 0.02; done`;
