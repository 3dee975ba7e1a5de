// An agent inside another program: a host of its own, with one session.
import { EventEmitter, on } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { createQueue } from "../../base/queue.ts";
import { openSession, type SessionClient } from "../../client/session.ts";
import { createHost } from "../../host/host.ts";
import type { Plugin } from "../../plugin/plugin.ts";
import type { Env } from "../../plugin/services.ts";
import type { SettingsLayer } from "../../plugin/settings.ts";
import type { Tool } from "../../plugin/tool.ts";
import type { EventOf, TurnReport } from "../../protocol/events.ts";
import type { Update } from "../../protocol/methods.ts";
import type { Answer, Question } from "../../protocol/questions.ts";
import { BUILT_IN_PLUGINS } from "../plugins.ts";

export interface AgentOptions {
  /** `provider/id`, or a model from `snaffle/testing`. Left out, a key in the environment picks one. */
  model?: string | { settings: SettingsLayer };
  /** The default is the current folder. */
  workspace?: string;
  /** Replaces snaffle's own account of who the agent is. */
  systemPrompt?: string;
  tools?: Tool[];
  plugins?: Plugin[];
  /** Which of the built-in tools the model is offered: a list of names, or a test. The default is all. */
  builtInTools?: string[] | ((name: string) => boolean);
  /** Any key of config.toml. */
  settings?: SettingsLayer;
  /** Answers approvals and the model's questions. `true` allows once. Without it, what would be asked is refused. */
  approve?(question: Question): boolean | Answer | Promise<boolean | Answer>;
  /**
   * Where sessions are kept. `true` is the user's own snaffle home, with their settings, instructions and skills.
   * The default is a temporary folder that `close` removes.
   */
  home?: string | true;
  /** The id of a session in `home` to go on with. */
  resume?: string;
  /** Lets the workspace's own settings run things and loosen rules. */
  trust?: boolean;
  /** The default is `process.env`. */
  env?: Env;
}

export interface RunOptions {
  /** Ends the run with the outcome `interrupted`. */
  signal?: AbortSignal;
  /** If it throws, the run is interrupted and rejects with that error. */
  onUpdate?(update: Update): void;
}

export type RunResult = TurnReport & { sessionId: string };

export interface Agent {
  sessionId: string;
  /** One turn of the conversation. Runs wait for each other. It rejects only where no turn could start. */
  run(prompt: string, options?: RunOptions): Promise<RunResult>;
  /** The same, as events and deltas. The last event is `turn.ended`. Leaving the loop interrupts the run. */
  stream(prompt: string, options?: Pick<RunOptions, "signal">): AsyncIterable<Update>;
  close(): Promise<void>;
}

function optionsAsPlugin({
  tools = [],
  systemPrompt,
  builtInTools = () => true,
  plugins = [],
}: AgentOptions): Plugin[] {
  const offers = Array.isArray(builtInTools) ? (name: string) => builtInTools.includes(name) : builtInTools;
  const own: Plugin = {
    name: "library",
    setup(api) {
      const builtIn = new Set(api.tools());
      api.on("hideTool", (tool) => builtIn.has(tool) && !offers(tool.name));
      for (const tool of tools) api.tool(tool);
      if (systemPrompt !== undefined) api.context({ name: "role", text: () => systemPrompt });
    },
  };
  return [own, ...plugins];
}

/** A callback that fails has not approved. */
async function answerWith(
  approve: NonNullable<AgentOptions["approve"]>,
  session: SessionClient,
  { id, question }: EventOf<"question.asked">,
) {
  const given = await (async () => approve(question))().catch((error: unknown) => ({
    choice: "deny",
    text: messageOf(error),
  }));
  const answer =
    typeof given === "object"
      ? given
      : question.kind === "approval"
        ? { choice: given === true ? "allow" : "deny" }
        : {};
  await session.call("session.answer", { questionId: id, answer });
}

export async function createAgent(options: AgentOptions = {}): Promise<Agent> {
  const { model, workspace = ".", home, resume, trust, approve, env = process.env } = options;
  const scratch = home === undefined ? mkdtempSync(join(tmpdir(), "snaffle-")) : undefined;
  const host = createHost({
    env: home === true ? { ...env } : { ...env, SNAFFLE_HOME: home ?? scratch },
    skipsUserFiles: home !== true,
    plugins: [...BUILT_IN_PLUGINS, ...optionsAsPlugin(options)],
  });
  const close = once(() => host.close().finally(() => scratch && rmSync(scratch, { recursive: true, force: true })));
  const settings = { ...(typeof model === "string" ? { model } : model?.settings), ...options.settings };
  const params = { workspace, resume, trust, settings, attended: approve !== undefined, exclusive: true };
  const session = await openSession(host.connect(), params).catch((error: unknown) =>
    close().then(() => Promise.reject(error)),
  );

  const sessionId = session.opened.id;
  let listener: RunOptions["onUpdate"];
  const inLine = createQueue();
  await session.watch(session.opened.seq, (update) => {
    if (approve && update.event?.type === "question.asked") answerWith(approve, session, update.event).catch(() => {});
    listener?.(update);
  });

  async function runNow(prompt: string, { signal, onUpdate }: RunOptions): Promise<RunResult> {
    const interrupt = () => void session.call("session.interrupt", {}).catch(() => {});
    const thrown: unknown[] = [];
    listener = (update) => {
      // A signal that fired before the turn began had nothing to stop.
      if (signal?.aborted && update.event?.type === "turn.started") interrupt();
      // This runs inside the engine, which must not be left halfway through an event.
      try {
        if (thrown.length === 0) onUpdate?.(update);
      } catch (error) {
        thrown.push(error);
      }
      if (thrown.length > 0 && update.event?.type !== "turn.ended") interrupt();
    };
    signal?.addEventListener("abort", interrupt);
    try {
      const { type: _type, seq: _seq, at: _at, ...report } = (await session.run(prompt)) as EventOf<"turn.ended">;
      if (thrown.length > 0) throw thrown[0];
      return { ...report, sessionId };
    } finally {
      listener = undefined;
      signal?.removeEventListener("abort", interrupt);
    }
  }

  const run = (prompt: string, runOptions: RunOptions = {}) => inLine(() => runNow(prompt, runOptions));

  async function* stream(prompt: string, { signal }: RunOptions = {}): AsyncGenerator<Update> {
    const left = new AbortController();
    const emitter = new EventEmitter();
    const updates = on(emitter, "update", { close: ["end"] });
    const result = run(prompt, {
      signal: AbortSignal.any([left.signal, ...(signal ? [signal] : [])]),
      onUpdate: (update) => emitter.emit("update", update),
    });
    result.finally(() => emitter.emit("end")).catch(() => {});
    try {
      for await (const [update] of updates) yield update;
    } finally {
      left.abort();
      await result;
    }
  }

  return { sessionId, run, stream, close };
}

/** One run, in an agent of its own. */
export async function runAgent({
  prompt,
  signal,
  onUpdate,
  ...options
}: AgentOptions & RunOptions & { prompt: string }): Promise<RunResult> {
  const agent = await createAgent(options);
  return agent.run(prompt, { signal, onUpdate }).finally(agent.close);
}
