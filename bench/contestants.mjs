// How to start each terminal UI against the scripted model, and how to store a long session for it to resume.
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const KEY = "bench-key-not-real";
const MODEL = "claude-sonnet-4-6";
const peer = (name) => join(process.env.PEERS ?? "", name, "node_modules/.bin", name);
const timestamp = new Date().toISOString();

function put(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}
const putLines = (path, values) => put(path, values.map((value) => `${JSON.stringify(value)}\n`).join(""));

/** Each takes `{ home, workspace, url, messages }`, and gives the command, its environment, and the arguments that resume. */
export const CONTESTANTS = {
  snaffle({ home, workspace, url, messages }) {
    const usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
    const events = messages.map(({ role, text }, index) =>
      role === "user"
        ? { type: "message.added", source: "user", parts: [{ type: "text", text }], inputId: String(index), keep: true }
        : {
            type: "model.responded",
            model: `anthropic/${MODEL}`,
            parts: [{ type: "text", text }],
            stop: "end",
            usage,
            cost: 0,
            ms: 0,
          },
    );
    putLines(
      join(home, ".snaffle/sessions/long.jsonl"),
      [{ type: "session.created", version: 1, id: "long", workspace }, ...events].map((event, index) => ({
        seq: index + 1,
        at: Date.now(),
        ...event,
      })),
    );
    return {
      command: [process.execPath, join(import.meta.dirname, "../bin/snaffle.js")],
      env: { SNAFFLE_BASE_URL: url, SNAFFLE_API_KEY: KEY, SNAFFLE_MODEL: `anthropic/${MODEL}` },
      resume: ["--resume", "long"],
    };
  },

  pi({ home, workspace, url, messages }) {
    put(join(home, ".pi/agent/models.json"), JSON.stringify({ providers: { anthropic: { baseUrl: dirname(url) } } }));
    const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const reply = {
      api: "anthropic-messages",
      provider: "anthropic",
      model: MODEL,
      stopReason: "stop",
      usage: { ...none, totalTokens: 0, cost: { ...none, total: 0 } },
    };
    const path = putLines(join(home, "long.jsonl"), [
      { type: "session", version: 3, id: randomUUID(), timestamp, cwd: workspace },
      ...messages.map(({ role, text }, index) => ({
        type: "message",
        id: `m${index}`,
        parentId: index === 0 ? null : `m${index - 1}`,
        timestamp,
        message: { role, content: [{ type: "text", text }], timestamp: Date.now(), ...(role === "assistant" && reply) },
      })),
    ]);
    return {
      command: [peer("pi"), "--provider", "anthropic", "--model", MODEL],
      env: { ANTHROPIC_API_KEY: KEY, PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" },
      resume: ["--session", path],
    };
  },

  claude({ home, workspace, url, messages }) {
    put(
      join(home, ".claude.json"),
      JSON.stringify({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY] },
        projects: { [workspace]: { hasTrustDialogAccepted: true } },
      }),
    );
    const [sessionId, ids] = [randomUUID(), messages.map(() => randomUUID())];
    const reply = {
      type: "message",
      model: MODEL,
      stop_reason: "end_turn",
      usage: { input_tokens: 0, output_tokens: 0 },
    };
    putLines(
      join(home, ".claude/projects", workspace.replace(/[^a-zA-Z0-9]/g, "-"), `${sessionId}.jsonl`),
      messages.map(({ role, text }, index) => ({
        type: role,
        uuid: ids[index],
        parentUuid: ids[index - 1] ?? null,
        isSidechain: false,
        sessionId,
        cwd: workspace,
        timestamp,
        message: {
          role,
          content: [{ type: "text", text }],
          ...(role === "assistant" && { ...reply, id: `msg_${index}` }),
        },
      })),
    );
    return {
      command: [peer("claude"), "--model", MODEL, "--permission-mode", "default"],
      env: {
        ANTHROPIC_BASE_URL: dirname(url),
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_TMPDIR: home,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_AUTOUPDATER: "1",
      },
      resume: ["--resume", sessionId],
    };
  },

  codex({ home, workspace, url, messages }) {
    const off = [
      "plugins",
      "remote_plugin",
      "apps",
      "daemon_updates",
      "in_app_updates",
      "api_key_model_discovery",
      "model_catalog_lookup",
    ];
    put(
      join(home, ".codex/config.toml"),
      [
        'model = "scripted"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\nanalytics.enabled = false',
        ...off.map((feature) => `features.${feature} = false`),
        `model_providers.scripted = { name = "scripted", base_url = "${url}", env_key = "MODEL_KEY", wire_api = "responses" }`,
        `projects."${workspace}".trust_level = "trusted"`,
      ].join("\n"),
    );
    const id = randomUUID();
    const items = messages.flatMap(({ role, text }) => [
      [
        "response_item",
        { type: "message", role, content: [{ type: role === "user" ? "input_text" : "output_text", text }] },
      ],
      ["event_msg", { type: role === "user" ? "user_message" : "agent_message", message: text }],
    ]);
    const header = {
      id,
      timestamp,
      cwd: workspace,
      originator: "codex_cli_rs",
      cli_version: "0.0.0",
      source: "cli",
      model_provider: "scripted",
    };
    putLines(
      join(
        home,
        ".codex/sessions",
        ...timestamp.slice(0, 10).split("-"),
        `rollout-${timestamp.slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`,
      ),
      [["session_meta", header], ...items].map(([type, payload]) => ({ timestamp, type, payload })),
    );
    return { command: [peer("codex")], env: { MODEL_KEY: KEY }, resume: ["resume", id] };
  },
};
