// How to start each harness on a task, and what its JSON lines say of steps, tokens and calls.
import { mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { confined, HIDE_CHECKS, put } from "./tasks.mjs";

const PI_APIS = {
  chat: "openai-completions",
  anthropic: "anthropic-messages",
  responses: "openai-responses",
  gemini: "google-generative-ai",
};

const partsOf = (model) => model.split(/\/(.*)/);
export const isBuiltIn = (model) => partsOf(model)[0] === "local";

const step = ({ input, cacheRead, cacheWrite, output }) => ({
  steps: 1,
  input: input + cacheRead + cacheWrite,
  output,
});
const call = (isError) => ({ calls: 1, failedCalls: Number(isError) });

/** Each gets a new home, so nobody's own instructions, skills or servers take part. */
export const HARNESSES = {
  snaffle: {
    start({ root, prompt, env, maxOutput }) {
      const home = join(root, "snaffle");
      const [provider, id] = partsOf(env.SNAFFLE_MODEL).map((part) => JSON.stringify(part));
      const cap = maxOutput ? `[providers.${provider}.models.${id}]\nmax_output = ${maxOutput}\n` : "";
      put(join(home, "config.toml"), HIDE_CHECKS + cap);
      // The built-in model and its runtime are downloaded once, and not for each task.
      if (isBuiltIn(env.SNAFFLE_MODEL)) {
        const local = join(process.env.SNAFFLE_HOME ?? join(homedir(), ".snaffle"), "local");
        mkdirSync(local, { recursive: true, mode: 0o700 });
        symlinkSync(local, join(home, "local"));
      }
      const bin = process.env.SNAFFLE_BIN ?? join(import.meta.dirname, "../bin/snaffle.js");
      return {
        command: [process.execPath, bin, "--output-format", "stream-json", "-p", "--", prompt],
        env: { ...env, SNAFFLE_HOME: home },
      };
    },
    count(event) {
      if (event.type === "model.responded") return { ...step(event.usage), steps: event.aside ? 0 : 1 };
      // A notice that sends the model back ends a step, as a call does.
      if (event.type === "message.added") return { calls: 0 };
      // What snaffle reads for the model by itself is no call of the model's.
      if (event.type === "tool.finished" && !event.callId.startsWith("inner_")) return call(event.isError);
      if (event.type === "model.failed") return { errors: 1 };
    },
  },

  pi: {
    start({ root, prompt, env, pi, maxOutput }) {
      const { SNAFFLE_MODEL: model, SNAFFLE_BASE_URL: url, SNAFFLE_WIRE: wire = "chat" } = env;
      const id = partsOf(model)[1] ?? model;
      const provider = {
        // Anthropic's client adds the /v1 itself.
        baseUrl: wire === "anthropic" ? url?.replace(/\/v1$/, "") : url,
        api: PI_APIS[wire],
        apiKey: env.SNAFFLE_API_KEY ? "$SNAFFLE_API_KEY" : "none",
        models: [{ id, contextWindow: Number(env.SNAFFLE_CONTEXT_WINDOW) || undefined, maxTokens: maxOutput }],
      };
      if (url) put(join(root, ".pi/agent/models.json"), JSON.stringify({ providers: { eval: provider } }));
      return {
        command: confined(root, [pi, "--mode", "json", "--model", url ? `eval/${id}` : model, "-p", prompt], {
          network: true,
        }),
        env: { ...env, PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" },
      };
    },
    count({ type, message, isError }) {
      if (type === "tool_execution_end") return call(isError);
      if (type === "message_end" && message.role === "assistant")
        return message.stopReason === "error" ? { errors: 1 } : step(message.usage);
    },
  },
};
