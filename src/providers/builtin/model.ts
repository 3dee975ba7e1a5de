// The built-in model as the engine sees it.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type Model, ModelError, type ModelFacts } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { budgetFor, FREE } from "../facts.ts";
import { gibibytes, sourceOf, weightsOf } from "./choice.ts";
import { BUILT_IN } from "./index.ts";
import { functionsOf, historyOf } from "./prompt.ts";
import { runtimeFor } from "./runtime.ts";
import { IDLE_SECONDS, type Worker, workerFor } from "./worker.ts";

export function openBuiltIn(api: PluginApi, id: string | undefined): Model {
  const source = sourceOf(api, id);
  const name = `${BUILT_IN}/${source.id}`;
  const { model: chosen = "", context_window, providers, local } = api.settings;
  const set = providers[BUILT_IN]?.models?.[id ?? source.id] ?? {};
  const wanted =
    (chosen.split("/")[0] === BUILT_IN ? context_window : undefined) ??
    set.window ??
    (gibibytes() < 7 ? 16_384 : 32_768);
  const limits = (window: number) => ({ window, maxOutput: set.max_output ?? Math.floor(window / 4) });
  const facts: ModelFacts = { ...limits(wanted), vision: false, price: FREE, cacheSeconds: IDLE_SECONDS };
  const status = (text: string) => api.session.push({ type: "status", text });
  let worker: Worker | undefined;

  async function prepare(signal: AbortSignal): Promise<void> {
    const runtime = runtimeFor(api);
    // A model can name its sub-agent's, and must not get a file of its choice fetched, or parsed outside the sandbox.
    if (api.parent && (source.path || !weightsOf(api, source)) && (await api.parent.api.model()).name !== name)
      throw new ModelError("invalid", `A sub-agent cannot use ${name}: only its parent's, or one that is downloaded.`);
    try {
      if (!existsSync(runtime.folder) || !weightsOf(api, source))
        await (await import("./obtain.ts")).obtain({ api, signal, status }, source, runtime);
      const path = weightsOf(api, source)!;
      const load = { path, window: wanted, gpu: local?.gpu !== "off" && ("auto" as const), threads: local?.threads };
      const before = worker;
      worker = workerFor(runtime.folder, load, api.secrets.childEnv());
      if (worker !== before) status(`Loading ${basename(path)}`);
      const { window, error } = await worker.loaded(signal);
      if (!window) throw new ModelError("invalid", `${path} could not be loaded. ${error}`);
      // The weights, or the memory, may allow less than was wanted.
      Object.assign(facts, limits(window));
    } finally {
      status("");
    }
  }

  return {
    name,
    facts,
    prepare,
    async respond(request) {
      const { signal, maxOutput = Infinity, thinking = "minimal" } = request;
      await prepare(signal);
      const cap = Math.min(maxOutput, facts.maxOutput);
      const history = historyOf(request, name);
      const ask = { history, functions: functionsOf(request.tools), cap, thoughtTokens: budgetFor(thinking, cap) };
      const answered = worker!.ask(ask, signal, request.onDelta);
      request.onSent();
      const { reply, overflow, error } = await answered.finally(() => status(""));
      if (reply) return reply;
      if (!overflow) throw new ModelError("invalid", `The built-in model failed. ${error}`);
      const { window } = facts;
      throw new ModelError("overflow", `The prompt has ${overflow} tokens, and the window ${window}.`, { window });
    },
  };
}
