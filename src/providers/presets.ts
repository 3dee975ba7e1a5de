// The providers that need no settings, and how each differs from its wire's usual ways.
import type { ProviderFacts } from "../plugin/model.ts";
import type { WireName } from "../protocol/names.ts";

export interface Preset extends ProviderFacts {
  wire: WireName;
  /** The variable with which the vendor's own tools are pointed at a gateway. */
  urlVariable?: string;
  /** The variable for a gateway's token, which never goes to the vendor. */
  tokenVariable?: string;
  /** The ids that are its own, when no provider is named. */
  ids?: RegExp;
  aliases?: Record<string, string>;
  /** Its models that see pictures also take PDFs. */
  pdf?: boolean;
  /** The usual cap on a reply, where a high one does harm. */
  outputCap?: number;
  maxTools?: number;
  /** It has a web search of its own, at this many US dollars a search. */
  searchFee?: number;
  /** It is a sign-in to this preset's models, paid for by a plan. */
  planFor?: string;
  /** The header by which it sends a session's requests to the server that has their cache. */
  cacheHeader?: string;
  /** How to give a local server a larger window. */
  widen?: string;

  // The rest is for the Chat wire.
  capField?: "max_completion_tokens";
  /** How thinking is asked for, where `reasoning_effort` alone is not the way. */
  thinkingField?: "thinking" | "reasoning" | "thinking_budget_tokens" | "thinking_token_budget";
  /** Every assistant message needs `reasoning_content`, if only an empty one. */
  alwaysReasoning?: boolean;
  /** It refuses a schema that has `type` beside `anyOf`. */
  typeInBranches?: boolean;
  /** Claude is cached through it only at marks. */
  marksClaude?: boolean;
}

/** With no model set, the first of these that has a key is used. */
export const PRESETS: Record<string, Preset> = {
  anthropic: {
    title: "Anthropic",
    wire: "anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    keyVariables: ["ANTHROPIC_API_KEY"],
    keyPage: "https://platform.claude.com/settings/keys",
    urlVariable: "ANTHROPIC_BASE_URL",
    tokenVariable: "ANTHROPIC_AUTH_TOKEN",
    defaultModel: "claude-sonnet-5-6",
    ids: /^claude-/,
    aliases: {
      sonnet: "claude-sonnet-5-6",
      opus: "claude-opus-5-6",
      haiku: "claude-haiku-5-5",
      fable: "claude-fable-5-2",
    },
    searchFee: 0.01,
    pdf: true,
  },
  openai: {
    title: "OpenAI",
    wire: "responses",
    baseUrl: "https://api.openai.com/v1",
    keyVariables: ["OPENAI_API_KEY"],
    keyPage: "https://platform.openai.com/api-keys",
    urlVariable: "OPENAI_BASE_URL",
    defaultModel: "gpt-6.2-sol",
    ids: /^(gpt-(?!oss)|o\d)/,
    aliases: { astra: "gpt-6.3-astra", sol: "gpt-6.2-sol", terra: "gpt-6.1-terra", luna: "gpt-6-luna" },
    searchFee: 0.01,
    pdf: true,
    capField: "max_completion_tokens",
  },
  chatgpt: {
    title: "ChatGPT",
    wire: "responses",
    baseUrl: "https://api.openai.com/v1",
    defaultModel: "gpt-6.2-sol",
    planFor: "openai",
    pdf: true,
  },
  gemini: {
    title: "Google Gemini",
    wire: "gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    keyPage: "https://aistudio.google.com/apikey",
    defaultModel: "gemini-4-hydrogen",
    ids: /^gemini-/,
    aliases: { neon: "gemini-4-neon", hydrogen: "gemini-4-hydrogen" },
    searchFee: 0.014,
    pdf: true,
  },
  deepseek: {
    title: "DeepSeek",
    wire: "chat",
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    keyPage: "https://platform.deepseek.com/api_keys",
    defaultModel: "deepseek-flash",
    ids: /^deepseek-[^:]*$/,
    thinkingField: "thinking",
    alwaysReasoning: true,
  },
  kimi: {
    title: "Kimi",
    wire: "chat",
    baseUrl: "https://api.moonshot.ai/v1",
    keyVariables: ["MOONSHOT_API_KEY"],
    keyPage: "https://platform.moonshot.ai/console/api-keys",
    defaultModel: "kimi-k3.1-pro",
    ids: /^kimi-/,
    alwaysReasoning: true,
    typeInBranches: true,
  },
  grok: {
    title: "xAI Grok",
    wire: "chat",
    baseUrl: "https://api.x.ai/v1",
    keyVariables: ["XAI_API_KEY"],
    keyPage: "https://console.x.ai",
    defaultModel: "grok-4.7",
    ids: /^grok-/,
    cacheHeader: "x-grok-conv-id",
    capField: "max_completion_tokens",
  },
  minimax: {
    title: "MiniMax",
    wire: "anthropic",
    baseUrl: "https://api.minimax.io/anthropic/v1",
    keyVariables: ["MINIMAX_API_KEY"],
    keyPage: "https://platform.minimax.io",
    defaultModel: "MiniMax-M4",
    ids: /^MiniMax-/,
  },
  openrouter: {
    title: "OpenRouter",
    wire: "chat",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    keyPage: "https://openrouter.ai/keys",
    defaultModel: "anthropic/claude-sonnet-5.6",
    pdf: true,
    capField: "max_completion_tokens",
    cacheHeader: "x-session-id",
    thinkingField: "reasoning",
    marksClaude: true,
  },
  groq: {
    title: "Groq",
    wire: "chat",
    baseUrl: "https://api.groq.com/openai/v1",
    keyVariables: ["GROQ_API_KEY"],
    keyPage: "https://console.groq.com/keys",
    defaultModel: "openai/gpt-oss-120b",
    // The cap counts against the tokens allowed in a minute.
    outputCap: 8192,
    maxTools: 128,
    capField: "max_completion_tokens",
  },
  ollama: {
    title: "Ollama",
    wire: "chat",
    baseUrl: "http://localhost:11434/v1",
    local: true,
    widen: "Start Ollama with OLLAMA_CONTEXT_LENGTH=64000 or more",
  },
  llamacpp: {
    title: "llama.cpp",
    wire: "chat",
    baseUrl: "http://localhost:8080/v1",
    local: true,
    widen: "Start llama-server with a larger --ctx-size",
    thinkingField: "thinking_budget_tokens",
  },
  lmstudio: {
    title: "LM Studio",
    wire: "chat",
    baseUrl: "http://localhost:1234/v1",
    local: true,
    widen: "Load the model with a larger Context Length",
  },
  vllm: {
    title: "vLLM",
    wire: "chat",
    baseUrl: "http://localhost:8000/v1",
    local: true,
    widen: "Start vLLM with a larger --max-model-len",
    thinkingField: "thinking_token_budget",
  },
};

export const presetFor = (name: string): Preset =>
  Object.hasOwn(PRESETS, name) ? PRESETS[name]! : { title: name, wire: "chat" };

/** The id that a name without a provider stands for, if it is one of this preset's. */
export function idFor({ aliases = {}, ids }: Preset, name: string): string | undefined {
  if (Object.hasOwn(aliases, name)) return aliases[name];
  return ids?.test(name) && !name.includes("/") ? name : undefined;
}

/** The preset whose own model this is. */
export const makerOf = (id: string): string | undefined =>
  Object.keys(PRESETS).find((name) => idFor(PRESETS[name]!, id));
