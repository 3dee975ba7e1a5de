// This side of the model's process. Sessions share it, and it ends when it has long been idle.
import { fork } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";
import { writeAtomically } from "../../base/files.ts";
import { shortHash } from "../../base/ids.ts";
import { tail } from "../../base/text.ts";
import type { Env } from "../../plugin/services.ts";
import type { Delta } from "../../protocol/events.ts";
import { type Ask, type Load, type Order, type Report, serve } from "./serve.ts";

export const IDLE_SECONDS = 1800;

export interface Worker {
  loaded(signal: AbortSignal): Promise<Report>;
  ask(ask: Ask, signal: AbortSignal, onDelta: (delta: Delta) => void): Promise<Report>;
  endIfIdle(): void;
}

const workers = new Map<string, Worker>();

export function workerFor(folder: string, load: Load, env: Env): Worker {
  const key = JSON.stringify([folder, load]);
  if (workers.has(key)) return workers.get(key)!;
  // Two models seldom fit in memory together.
  for (const other of workers.values()) other.endIfIdle();
  const worker = start(folder, load, env, () => workers.delete(key));
  workers.set(key, worker);
  return worker;
}

function start(folder: string, load: Load, env: Env, onEnd: () => void): Worker {
  const source = `import * as library from "node-llama-cpp";
(${String(serve)})(library, JSON.parse(process.argv[2])).catch((error) => process.send({ id: 0, error: String(error) }));`;
  const script = join(folder, `serve-${shortHash(source)}.mjs`);
  writeAtomically(script, source);
  // In a group of its own, Ctrl+C stops the request and leaves the cache.
  const child = fork(script, [JSON.stringify(load)], {
    cwd: folder,
    env,
    execArgv: [],
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const listeners = new Set<(report: Report) => void>();
  let standing: Report | undefined;
  let complaints = "";
  let serial = 0;
  let idle: NodeJS.Timeout | undefined;

  /** News of the load, or of the end, concerns every order. */
  function hear(report: Report): void {
    if (report.id === 0) standing = report;
    for (const listener of listeners) listener(report);
  }
  function end(why: string): void {
    if (standing?.error) return;
    onEnd();
    child.kill("SIGKILL");
    hear({ id: 0, error: `${why}\n${complaints}`.trim() });
  }
  child.stderr!.setEncoding("utf8").on("data", (text: string) => (complaints = tail(complaints + text, 600)));
  child.on("message", (report: Report) => (report.id === 0 && report.error ? end(report.error) : hear(report)));
  child.on("error", (error) => end(error.message));
  child.on("close", (code, signal) =>
    end(
      `Its process ended with ${signal ?? `code ${code}`}${signal === "SIGKILL" ? ", as when memory runs out" : ""}.`,
    ),
  );

  /** The process keeps snaffle alive only while someone waits for it. */
  function settle(): void {
    const busy = listeners.size > 0;
    for (const handle of [child, child.channel, child.stderr as Socket]) handle?.[busy ? "ref" : "unref"]();
    clearTimeout(idle);
    if (!busy) idle = setTimeout(end, IDLE_SECONDS * 1000, "It was idle.").unref();
  }
  const send = (order: Order) => child.send(order, () => {});

  function outcome(id: number, signal: AbortSignal, onDelta?: (delta: Delta) => void): Promise<Report> {
    return new Promise((resolve, reject) => {
      const leave = () => (listeners.delete(listen), signal.removeEventListener("abort", abort), settle());
      const abort = () => (send({ id }), leave(), reject(signal.reason));
      function listen(report: Report): void {
        if (report.id !== id && report.id !== 0) return;
        if (report.delta) return onDelta?.(report.delta);
        leave();
        resolve(report);
      }
      listeners.add(listen);
      signal.addEventListener("abort", abort);
      settle();
      if (signal.aborted) abort();
    });
  }

  return {
    endIfIdle: () => void (listeners.size === 0 && end("Another model took its place.")),
    loaded: async (signal) => standing ?? outcome(0, signal),
    async ask(ask, signal, onDelta) {
      if (standing?.error) return standing;
      send({ id: ++serial, ask });
      return outcome(serial, signal, onDelta);
    },
  };
}
