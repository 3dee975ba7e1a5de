// Local servers: what they say of their model, and noticing when they cut a prompt without saying so.
import { formatCount } from "../base/format.ts";
import type { Prompt } from "../plugin/model.ts";
import { textTokens } from "../plugin/tokens.ts";
import { callsOf, textOf } from "../protocol/parts.ts";
import type { Entry } from "./catalogue/index.ts";
import { type Account, type Endpoint, urlOf } from "./endpoint.ts";
import { askServer, offered } from "./list.ts";

const PROBE_MS = 2000;

type Learnt = Partial<Pick<Entry, "window" | "vision" | "thinking">>;
/** Asks for a path beside `/v1`. A server that lacks it, or is down, has nothing to tell. */
type Ask = <Document>(path: string, body?: object) => Promise<Partial<Document>>;

const PROBES: Record<string, (ask: Ask, id: string) => Promise<Learnt>> = {
  async llamacpp(ask, id) {
    type Props = { default_generation_settings: { n_ctx?: number }; modalities: { vision?: boolean } };
    const props = await ask<Props>(`/props?model=${encodeURIComponent(id)}`);
    return { window: props.default_generation_settings?.n_ctx, vision: props.modalities?.vision };
  },
  async ollama(ask, id) {
    const [running, shown] = await Promise.all([
      ask<{ models: { name?: string; context_length?: number }[] }>("/api/ps"),
      ask<{ parameters: string; capabilities: string[] }>("/api/show", { model: id }),
    ]);
    const loaded = running.models?.find(({ name }) => name === id || name === `${id}:latest`);
    return {
      window: loaded?.context_length ?? Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? "")?.[1]),
      vision: shown.capabilities?.includes("vision"),
      thinking: shown.capabilities && (shown.capabilities.includes("thinking") ? ["off", "low", "medium", "high"] : []),
    };
  },
  async lmstudio(ask, id) {
    const { data } = await ask<{ data: { id: string; type?: string; loaded_context_length?: number }[] }>(
      "/api/v0/models",
    );
    const model = data?.find((each) => each.id === id);
    return { window: model?.loaded_context_length, vision: model && model.type === "vlm" };
  },
};

/** What the server says of a model. Ollama and LM Studio know the window only once they have loaded it. */
export async function probe({ name }: Account, endpoint: Endpoint, id: string): Promise<Learnt> {
  const signal = AbortSignal.timeout(PROBE_MS);
  const base = new URL(endpoint.base.href.replace(/\/v1\/*(\?.*)?$/, ""));
  const ask: Ask = (path, body) => askServer<never>(endpoint, urlOf({ base }, path), signal, body).catch(() => ({}));
  // A server that no preset names is most often llama.cpp, or lists its windows as vLLM does.
  const learnt = await (PROBES[name] ?? PROBES.llamacpp!)(ask, id).catch((): Learnt => ({}));
  const window = learnt.window || (await offered(endpoint, signal).catch(() => undefined))?.get(id);
  return { ...learnt, window: Number.isInteger(window) && window! > 0 ? window : undefined };
}

/** A warning, if the prompt surely holds `needed` tokens, which is too many to have been counted as `counted`. */
export function cutWarning(
  { preset }: Account,
  { system, messages }: Prompt,
  counted: number,
  needed: number,
): string | undefined {
  // A low estimate: templates may drop thinking and tools, and a run of one character takes few tokens.
  const texts = messages.flatMap((message) =>
    message.role === "results"
      ? message.results.map(({ parts }) => textOf(parts))
      : [textOf(message.parts), ...callsOf(message.role === "user" ? [] : message.parts).map(({ args }) => args)],
  );
  const atLeast = [system, ...texts].reduce(
    (sum, text) => sum + textTokens(text.replace(/([\s\-=*#_.])\1+/g, "$1")),
    0,
  );
  if (atLeast < needed) return undefined;
  const remedy = preset.widen ?? "Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)";
  return `${preset.title} cut the prompt: it read ${formatCount(counted)} of about ${formatCount(atLeast)} tokens, so the model has lost the rest. ${remedy}, or set context_window to what it really has.`;
}
