// One model request: made from the log, and logged in its turn.
import { randomId } from "../base/ids.ts";
import { type Model, ModelError, type ModelRequest, type Prompt, type Reply } from "../plugin/model.ts";
import type { Turn } from "../plugin/plugin.ts";
import type { ReplyPart } from "../protocol/content.ts";
import { callsOf, textOf } from "../protocol/parts.ts";
import type { Engine } from "./engine.ts";
import { firstAnswer, runAll } from "./registry.ts";

/** The conversation's next reply. After a failure, hooks decide whether to ask again. */
export async function nextReply(engine: Engine, turn: Turn): Promise<Reply> {
  const { session, registry } = engine;
  const reply = await untilAnswered(engine, turn, async () => {
    const watcher = await firstAnswer(registry.hooks.watchReply, turn);
    const model = watcher ? (await import("./watch.ts")).watched(turn.model, watcher) : turn.model;
    return request(engine, model, session.prompt, {
      signal: turn.signal,
      thinking: engine.thinking(),
      maxOutput: turn.maxOutput,
      onDelta: session.push,
      onSent: () => registry.hooks.duringStep.forEach((hook) => hook(turn)),
    });
  });
  await runAll(registry.hooks.afterReply, reply, turn);
  return reply;
}

async function untilAnswered({ registry }: Engine, turn: Turn, ask: () => Promise<Reply>): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    turn.signal.throwIfAborted();
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof ModelError) || !(await firstAnswer(registry.hooks.onModelError, error, attempt, turn)))
        throw error;
    }
  }
}

interface RequestOptions
  extends Pick<ModelRequest, "signal" | "thinking" | "maxOutput">, Partial<Pick<ModelRequest, "onDelta" | "onSent">> {
  /** The plugin that asks, for a request outside the conversation. */
  aside?: string;
}

export async function request(
  { session }: Engine,
  model: Model,
  prompt: Prompt,
  { aside, ...options }: RequestOptions,
): Promise<Reply> {
  const { system, tools, messages } = prompt;
  const startedAt = Date.now();
  let reply: Reply;
  try {
    reply = await model.respond({
      system,
      tools,
      messages,
      cacheKey: session.id,
      onDelta() {},
      onSent() {},
      ...options,
    });
  } catch (error) {
    if (error instanceof ModelError)
      session.append({ type: "model.failed", model: model.name, fault: error.fault, message: error.message });
    throw error;
  }
  const recover = !aside && tools.length > 0 && mayHoldWrittenCalls(reply);
  const written = recover
    ? (await import("./written/index.ts")).withWrittenCalls(reply.parts, prompt, model.facts)
    : reply.parts;
  const parts = withUniqueCallIds(written, session.context.callIds);
  session.append({
    type: "model.responded",
    model: model.name,
    ...reply,
    parts,
    ms: Math.max(0, Date.now() - startedAt),
    aside,
  });
  return { ...reply, parts };
}

/** A written call ends its reply with a bracket or a fence. Most answers do not, and so load nothing. */
const mayHoldWrittenCalls = ({ stop, parts }: Reply) =>
  stop === "end" && callsOf(parts).length === 0 && /([>}\])]|```)$/.test(textOf(parts).trimEnd().slice(-3));

/** Local servers give calls no id, or the same ids in every reply. */
function withUniqueCallIds(parts: ReplyPart[], earlier: ReadonlySet<string>): ReplyPart[] {
  const taken = new Set<string>();
  return parts.map((part) => {
    if (part.type !== "call") return part;
    const id = part.id && !earlier.has(part.id) && !taken.has(part.id) ? part.id : `call_${randomId()}${randomId()}`;
    taken.add(id);
    return { ...part, id };
  });
}
