// Runs a script on a thread of its own, and makes the calls that it asks for.
import { on } from "node:events";
import { MessageChannel, Worker } from "node:worker_threads";
import { createCapture } from "../../base/capture.ts";
import { steadyNow } from "../../base/clock.ts";
import { formatMs } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import type { ToolContext, ToolResult } from "../../plugin/tool.ts";
import { textOf, toParts } from "../../protocol/parts.ts";
import type { Answer, Report, Start } from "./messages.ts";
import workerSource from "./worker.generated.json" with { type: "json" };

/** Of the script's own computing. Its calls and their questions do not count. */
const MOST_MS = 30_000;
const MOST_CALLS = 1000;

export async function runCode(
  api: PluginApi,
  code: string,
  turn: Turn,
  { signal, progress }: ToolContext,
): Promise<ToolResult> {
  const tools = api.session.prompt.tools.map(({ name }) => name).filter((name) => name !== "code");
  const { port1: answers, port2 } = new MessageChannel();
  const bell = new Int32Array(new SharedArrayBuffer(4));
  const workerData: Start = { code, tools, answers: port2, bell };
  const worker = new Worker(workerSource, {
    eval: true,
    workerData,
    transferList: [port2],
    env: {},
    execArgv: [],
    stderr: true,
  });
  const capture = createCapture(api.session.blobs.folder);
  const mask = api.secrets.masker();
  const overtime = new AbortController();
  let [calls, failures, deadline] = [0, 0, steadyNow() + MOST_MS];
  const startClock = () => setTimeout(() => overtime.abort(), deadline - steadyNow());
  let clock = startClock();

  /** Gives a reason to end the script, if there is one. */
  async function call(name: string, args: string): Promise<string | undefined> {
    if (calls === MOST_CALLS) return `The script was stopped at the limit of ${MOST_CALLS} calls.`;
    clearTimeout(clock);
    const since = steadyNow();
    progress(`${++calls} ${name}\n`);
    const { content, isError = false, denial } = await api.callTool(name, JSON.parse(args), turn);
    const text = api.secrets.mask(textOf(toParts(content)));
    if (isError) failures++;
    // A script that could catch a refusal could ask a thousand times.
    if (denial) return `The script was stopped at call ${calls}, to ${name}. ${text}`;
    answers.postMessage({ text, isError } satisfies Answer);
    Atomics.store(bell, 0, 1);
    Atomics.notify(bell, 0);
    deadline += steadyNow() - since;
    clock = startClock();
  }

  /** Gives what went wrong, if anything did. */
  async function serve(): Promise<string | undefined> {
    const reports = on(worker, "message", { signal: AbortSignal.any([signal, overtime.signal]) });
    for await (const [report] of reports as AsyncIterable<[Report]>) {
      if (report.type === "end") return report.error;
      if (report.type === "print") capture.add(mask(report.text));
      const reason = report.type === "call" && (await call(report.name, report.args));
      if (reason) return reason;
    }
  }

  const error = await serve().catch((failure: unknown) => {
    if (signal.aborted) return "Interrupted.";
    return overtime.signal.aborted
      ? `The script was stopped after ${formatMs(MOST_MS)} of computing.`
      : messageOf(failure);
  });
  clearTimeout(clock);
  answers.close();
  await worker.terminate();
  capture.add(mask());
  const tally = calls > 0 && `[${count(calls, "call")} made${failures > 0 ? `, ${failures} failed` : ""}]`;
  return {
    content: [capture.finish().trimEnd(), error, tally].filter(Boolean).join("\n"),
    isError: error !== undefined,
  };
}
