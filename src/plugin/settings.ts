// Every key of config.toml. Only checking a value loads this module; everything else takes its types.
import * as T from "../base/json-schema.ts";
import { Choice, Closed, Dictionary } from "../base/schema.ts";
import { PERMISSION_MODES, THINKING_LEVELS, WIRES } from "../protocol/names.ts";
import { ChatSettings } from "./sections/chat.ts";
import { amount, duration, flag, list, secret, section, text, url, whole } from "./sections/fields.ts";
import { WebhookSettings } from "./sections/webhooks.ts";

export type { SecretRef } from "./sections/fields.ts";

const ModelSettings = Closed({
  window: whole("The context window, in tokens"),
  max_output: whole("The longest reply, in tokens"),
  vision: flag("It can see pictures"),
  thinking: T.Optional(T.Array(Choice(THINKING_LEVELS), { description: "The thinking levels that it accepts" })),
  cache_seconds: whole("How long an unused prompt stays cached", 0),
  price: section({
    input: amount("US dollars for a million tokens"),
    output: amount("US dollars for a million tokens"),
    cache_read: amount("US dollars for a million tokens"),
    cache_write: amount("US dollars for a million tokens"),
  }),
});
export type ModelSettings = T.Static<typeof ModelSettings>;

const ProviderSettings = Closed({
  wire: T.Optional(Choice(WIRES, { description: "The API that it speaks" })),
  base_url: url("Where it is"),
  api_key: T.Optional(secret("Its key")),
  headers: T.Optional(Dictionary(secret("A header to send with each request"))),
  models: T.Optional(Dictionary(ModelSettings)),
});
export type ProviderSettings = T.Static<typeof ProviderSettings>;

export const SettingsSchema = Closed({
  model: text("PROVIDER/ID. Without one, the first provider that has a key picks its default"),
  fallback: list("Models to move on to, in order, after a rate limit or an outage"),
  thinking: T.Optional(Choice(THINKING_LEVELS, { description: "How hard the model thinks" })),
  base_url: url("Replaces the endpoint of the provider in `model`"),
  api_key: T.Optional(secret("Replaces the key of the provider in `model`")),
  wire: T.Optional(Choice(WIRES, { description: "Replaces the wire of the provider in `model`" })),
  context_window: whole("Replaces the window of `model`, in tokens", 1024),
  providers: T.Optional(Dictionary(ProviderSettings)),
  lean: flag("Fewer tools and a plainer prompt. Left out, it is on for windows of up to 32,768 tokens"),
  local: section({
    download: flag("The built-in model may install its runtime and download weights without asking"),
    gpu: T.Optional(Choice(["auto", "cuda", "vulkan", "off"], { description: "What the built-in model runs on" })),
    threads: whole("The processor threads that the built-in model uses"),
  }),
  proxy: url("The proxy for snaffle's own requests, in place of HTTPS_PROXY and HTTP_PROXY"),
  ca_file: text("A PEM file of certificate authorities to trust beside the usual ones"),
  request_timeout: duration("How long a model may stay silent"),
  retries: whole("How often a failed request is tried again", 0),

  permission: T.Optional(Choice(PERMISSION_MODES, { description: "When the gate asks" })),
  permissions: section({
    allow: list("Rules for calls that run unasked"),
    ask: list("Rules for calls that are always asked about"),
    deny: list("Rules for calls that are refused in every mode"),
    add_dirs: list("Folders that count as part of the workspace"),
  }),
  question_timeout: duration("How long a question waits before it counts as refused"),
  sandbox: section({
    enabled: flag("Commands run in the sandbox"),
    writable: list("More paths that commands may write"),
    hidden: list("More paths that commands and file tools cannot see"),
  }),

  profile: text("The profile that a session starts with"),
  bare: flag("Four tools, and nothing is read from the project or the home but settings and rules"),
  append_system_prompt: text("Added to the system prompt"),
  json_schema: text("A file with the JSON Schema that the final answer must fit"),
  verify: text("The command that must pass before a turn counts as done"),
  verify_attempts: whole("How often a failing check goes back to the model", 0),
  verify_timeout: duration("How long the check may take"),
  git_commit: flag("Offers the git_commit tool"),
  max_turns: whole("The most model steps in a run"),
  max_budget_usd: amount("The most that a run may cost"),
  timeout: duration("The longest that a run may take"),

  undo: section({
    enabled: flag("Snapshots are taken"),
    max_store_mb: whole("The size budget of one workspace's snapshots"),
    max_file_mb: whole("Larger files are not kept"),
  }),
  compaction: section({
    receipts: flag("Old steps collapse into receipts when that saves money. Off, they do only when the window is full"),
    keep_steps: whole("The latest steps that stay whole while the window has room"),
  }),
  guards: section({
    repeats: whole(
      "The same call with the same result this often in a row brings a reminder, and later a refusal. 0 turns it off",
      0,
    ),
    reading_nudge: whole("Steps of reading without acting before a nudge. 0 turns it off", 0),
    reading_cap: whole("Steps of reading without acting before reads are refused. 0 turns it off", 0),
  }),

  web_search: section({
    service: T.Optional(
      Choice(["provider", "brave", "tavily", "searxng"], {
        description: "Who answers the web_search tool. Without one, there is no such tool",
      }),
    ),
    base_url: url("Where that service is"),
    api_key: T.Optional(secret("Its key")),
  }),
  delegate: section({
    max_parallel: whole("The sub-agents of one session that run at once"),
    max_depth: whole("How deep sub-agents may nest. 0 turns delegate off", 0),
    max_children: whole("The most sub-agents in the whole tree for one message of yours"),
    max_steps: whole("The most model steps of one sub-agent"),
  }),
  profiles: T.Optional(
    Dictionary(
      Closed({
        description: text("When to delegate to it"),
        prompt: text("Its instructions"),
        model: text("Its model"),
        tools: list("The only tools that it has"),
        read_only: flag("It changes nothing"),
        max_steps: whole("The most model steps in a turn"),
      }),
    ),
  ),
  code_mode: flag("Offers the code tool, which runs the model's JavaScript with the other tools as functions"),
  mcp_config: list("More MCP servers: each item is the JSON text of an .mcp.json. For --mcp-config and for clients"),
  hooks: section({ unsandboxed: list("Commands of hooks that run outside the sandbox, each as its file has it") }),
  plugins: T.Optional(
    Dictionary(
      T.Unsafe<Record<string, unknown>>({ type: "object", title: "a table", description: "A plugin's own settings" }),
    ),
  ),

  chat: ChatSettings,
  webhooks: WebhookSettings,

  theme: text("dark, light, or the name of a file in the home's themes folder"),
  update_notice: flag("On leaving the terminal UI, says when there is a newer snaffle. It looks once a day"),
});

/** One layer of settings. */
export type SettingsLayer = T.Static<typeof SettingsSchema>;

type Filled<Keys extends keyof SettingsLayer> = { [Key in Keys]-?: Required<NonNullable<SettingsLayer[Key]>> };
type Sections = "permissions" | "sandbox" | "undo" | "compaction" | "guards" | "delegate";
type Scalars =
  | "providers"
  | "fallback"
  | "request_timeout"
  | "retries"
  | "permission"
  | "profile"
  | "bare"
  | "verify_attempts"
  | "verify_timeout"
  | "git_commit";

/** All layers merged over the defaults. */
export type Settings = Omit<SettingsLayer, Sections | Scalars> &
  Filled<Sections> &
  Required<Pick<SettingsLayer, Scalars>>;
