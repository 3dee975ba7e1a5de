// The process that holds the model, so that a crash or a lack of memory there ends a request and not the session.
import type { Reply } from "../../plugin/model.ts";
import type { ReplyPart } from "../../protocol/content.ts";
import type { Delta } from "../../protocol/events.ts";
import type { Functions, Item, Library } from "./llama.ts";

export interface Load {
  path: string;
  window: number;
  gpu: "auto" | false;
  threads?: number;
}

export interface Ask {
  history: Item[];
  functions?: Functions;
  cap: number;
  thoughtTokens: number;
}

export type Order = { id: number; ask?: Ask };
/** The load is order 0. Anything but a delta ends its order. */
export type Report = { id: number; delta?: Delta; window?: number; reply?: Reply; overflow?: number; error?: string };

/** It is sent as text to run beside the library, so it must use nothing from outside itself. */
export async function serve(library: Library, load: Load): Promise<void> {
  const report = (message: Report) => void process.send!(message);
  // An exit would wait for the threads that are computing.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));

  const llama = await library.getLlama({ gpu: load.gpu, build: "never", skipDownload: true, progressLogs: false });
  // The library would take at least four. They spin as they wait for each other, so one too many is ruinous.
  const cores = process.getBuiltinModule("node:os").availableParallelism();
  llama.maxThreads = load.threads ?? Math.min(llama.cpuMathCores, cores);
  const weights = await llama.loadModel({ modelPath: load.path });
  const max = Math.min(load.window, weights.trainContextSize);
  const context = await weights.createContext({
    contextSize: { min: Math.min(max, 4096), max },
    threads: llama.maxThreads,
  });
  const window = Math.min(max, context.contextSize);
  const sequence = context.getSequence();
  const template = weights.fileInfo.metadata.tokenizer.chat_template ?? "";
  const chatWrapper = library.resolveChatWrapper(weights, {
    // ChatML that says nothing of tools gets Qwen's way of calling them, which such models know best.
    type: template.includes("<|im_start|>") && !template.includes("tool") ? "qwen" : "auto",
    // Dropping old thoughts would void the cache. Results stay text, and do not become JSON strings.
    customWrapperSettings: { qwen: { keepOnlyLastThought: false, _flatFunctionResultString: true } },
  });
  const chat = new library.LlamaChat({ contextSequence: sequence, chatWrapper });

  /** Reads what the cache lacks, in pieces between which it can stop. Gives the number of tokens that it had. */
  async function prefill(tokens: number[], show: (text: string) => void, signal: AbortSignal): Promise<number> {
    await sequence.adaptStateToTokens(tokens.slice(0, -1), false);
    const cached = sequence.nextTokenIndex;
    // The opening of the reply may be worded otherwise once it is history, so the checkpoint comes before it.
    const end = tokens.length - 8;
    for (let at = cached; at < end; at = sequence.nextTokenIndex) {
      signal.throwIfAborted();
      show(`Reading the prompt: ${at} of ${tokens.length} tokens`);
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(at, Math.min(end, at + (llama.gpu ? 512 : 128))));
    }
    if (sequence.needsCheckpoints) await sequence.takeCheckpoint();
    show("");
    return cached;
  }

  async function answer(id: number, { history, functions, cap, thoughtTokens }: Ask, signal: AbortSignal) {
    const say = (delta: Delta) => report({ id, delta });
    const state = { chatHistory: history, availableFunctions: functions, documentFunctionParams: true } as const;
    const tokens = chatWrapper.generateContextState(state).contextText.tokenize(weights.tokenizer);
    // The library would make room by dropping history unseen. That is for compaction to do.
    const room = window - tokens.length - 64;
    if (room < Math.min(cap, window / 32)) return { overflow: tokens.length };
    const cacheRead = await prefill(tokens, (text) => say({ type: "status", text }), signal);

    const before = sequence.tokenMeter.usedOutputTokens;
    const maxTokens = Math.min(cap, room);
    // The library does not count a call's arguments against its limit.
    const full = new AbortController();
    const said = { thinking: "", text: "" };
    let calling: string | undefined;
    const generated = await chat
      .generateResponse(history, {
        functions,
        documentFunctionParams: true,
        maxParallelFunctionCalls: 4,
        maxTokens,
        budgets: { includeCurrentResponse: false, thoughtTokens: Math.min(thoughtTokens, Math.floor(maxTokens / 2)) },
        temperature: 0.6,
        topK: 20,
        topP: 0.95,
        // Code repeats itself, and an edit has to repeat the file.
        repeatPenalty: false,
        signal: AbortSignal.any([signal, full.signal]),
        onResponseChunk({ segmentType, text }: { segmentType?: string; text: string }) {
          const type = segmentType === "thought" ? "thinking" : "text";
          said[type] += text;
          if (text) say({ type, text });
        },
        onFunctionCallParamsChunk({ functionName }: { functionName: string }) {
          if (calling !== functionName) say({ type: "call", name: (calling = functionName) });
          if (sequence.tokenMeter.usedOutputTokens - before >= maxTokens) full.abort();
        },
      })
      .catch((error: unknown) => {
        if (!full.signal.aborted) throw error;
      });
    const parts: ReplyPart[] = [];
    for (const type of ["thinking", "text"] as const) if (said[type].trim()) parts.push({ type, text: said[type] });
    for (const { functionName, params } of generated?.functionCalls ?? [])
      parts.push({ type: "call", id: "", name: functionName, args: JSON.stringify(params ?? {}) });
    const output = sequence.tokenMeter.usedOutputTokens - before;
    const usage = { input: tokens.length - cacheRead, cacheRead, cacheWrite: 0, output };
    const stop = !generated || generated.metadata.stopReason === "maxTokens" ? "length" : "end";
    return { reply: { parts, stop, usage, cost: 0 } satisfies Reply };
  }

  // Orders take turns. One without an `ask` stops the earlier one of that id.
  const running = new Map<number, AbortController>();
  let queue = Promise.resolve();
  process.on("message", ({ id, ask }: Order) => {
    if (!ask) return running.get(id)?.abort();
    const { signal } = running.set(id, new AbortController()).get(id)!;
    queue = queue.then(async () => {
      report({ id, ...(await answer(id, ask, signal).catch((error: unknown) => ({ error: String(error) }))) });
      running.delete(id);
    });
  });
  report({ id: 0, window });
}
