// The thread that runs a script in QuickJS. It sleeps through each call, so calls keep their order.
// The build bundles this file by itself, into worker.generated.json.
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import engine from "@jitl/quickjs-singlefile-cjs-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant } from "quickjs-emscripten-core";
import type { Answer, Report, Start } from "./messages.ts";

const PAGES_IN_MB = 16;
const MOST_MEMORY_MB = 128;
const MOST_STACK_BYTES = 2 ** 19;
const MOST_PRINTED = 1_000_000;

/** Runs inside QuickJS. Only strings cross, and the script can reach neither `call` nor `print` itself. */
const PRELUDE = `(call, print, names) => {
  const show = (value) => typeof value === "object" && !(value instanceof Error)
    ? JSON.stringify(value, (_, each) => each instanceof Map || each instanceof Set ? [...each] : typeof each === "bigint" ? String(each) : each)
    : String(value);
  const log = (...values) => print(values.map(show).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  globalThis.tools = Object.fromEntries(JSON.parse(names).map((name) => [name, async (args = {}) => call(name, JSON.stringify(args))]));
  return async (script) => { const value = await script(); if (value !== undefined) log(value); };
}`;

const { code, tools, answers, bell } = workerData as Start;
const report = (message: Report) => parentPort!.postMessage(message);

function end(error?: string): never {
  report({ type: "end", error });
  return process.exit();
}

function describe(thrown: unknown): string {
  const { name, message, stack = "" } = (thrown ?? {}) as Partial<Error>;
  if (message === "out of memory") return `The script used more than ${MOST_MEMORY_MB} MB of memory.`;
  const line = /script\.js:(\d+)/.exec(String(stack))?.[1];
  const text = name && message ? `${name}: ${message}` : `The script threw ${JSON.stringify(thrown)}.`;
  return `${text.slice(0, 10_000)}${line ? `\n(line ${line})` : ""}`;
}

async function main(): Promise<void> {
  // QuickJS's own limit does not hold in this build.
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_IN_MB, maximum: MOST_MEMORY_MB * PAGES_IN_MB });
  const vm = (await newQuickJSWASMModuleFromVariant(newVariant(engine, { wasmMemory }))).newContext();
  vm.runtime.setMaxStackSize(MOST_STACK_BYTES);
  let printed = 0;

  const call = vm.newFunction("call", (name, args) => {
    report({ type: "call", name: vm.getString(name), args: vm.getString(args) });
    Atomics.wait(bell, 0, 0);
    Atomics.store(bell, 0, 0);
    const { text, isError } = receiveMessageOnPort(answers)!.message as Answer;
    return isError ? { error: vm.newError(text) } : vm.newString(text);
  });
  const print = vm.newFunction("print", (handle) => {
    const text = `${vm.getString(handle)}\n`;
    report({ type: "print", text: text.slice(0, MOST_PRINTED - printed) });
    // An empty line costs a message too.
    if ((printed += Math.max(text.length, 20)) > MOST_PRINTED)
      end("The script printed too much. Print only what you need.");
  });

  const valueOf = (result: ReturnType<typeof vm.evalCode>) =>
    result.error ? end(describe(vm.dump(result.error))) : result.value;
  const prelude = valueOf(vm.evalCode(PRELUDE));
  const start = valueOf(vm.callFunction(prelude, vm.undefined, call, print, vm.newString(JSON.stringify(tools))));
  const script = valueOf(vm.evalCode(`async () => {${code}\n}`, "script.js", { type: "global" }));
  const outcome = valueOf(vm.callFunction(start, vm.undefined, script));
  vm.runtime.executePendingJobs();
  const state = vm.getPromiseState(outcome);
  if (state.type === "pending") end("The script waits for a promise that nothing can settle.");
  end(state.type === "rejected" ? describe(vm.dump(state.error)) : undefined);
}

main().catch((error: unknown) => end(describe(error)));
