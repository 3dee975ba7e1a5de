// A session in the Agent Trajectory Interchange Format, which Harbor and other evaluation tools read.
import { version } from "../../../package.json";
import { parseJson } from "../../base/json.ts";
import type { Event, EventOf } from "../../protocol/events.ts";
import { addCost, addUsage, callsOf, NO_USAGE, promptTokens, textOf, wordsOf } from "../../protocol/parts.ts";

const isObject = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);

function agentStep({ model, parts, usage, cost }: EventOf<"model.responded">, results: Map<string, string>) {
  const calls = callsOf(parts);
  const answered = calls.filter(({ id }) => results.has(id));
  return {
    source: "agent",
    model_name: model,
    message: textOf(parts),
    reasoning_content: parts.flatMap((part) => (part.type === "thinking" ? [part.text] : [])).join("\n") || undefined,
    tool_calls:
      calls[0] &&
      calls.map(({ id, name, args }) => ({
        tool_call_id: id,
        function_name: name,
        arguments: [parseJson(args)].find(isObject) ?? { raw: args },
      })),
    observation: answered[0] && {
      results: answered.map(({ id }) => ({ source_call_id: id, content: results.get(id) })),
    },
    metrics: {
      prompt_tokens: promptTokens(usage),
      completion_tokens: usage.output,
      cached_tokens: usage.cacheRead,
      cost_usd: cost ?? undefined,
    },
  };
}

export function toAtif(id: string, events: Event[]): string {
  const results = new Map(
    events.flatMap((event) => (event.type === "tool.finished" ? [[event.callId, wordsOf(event.parts)] as const] : [])),
  );
  const replies = events.filter((event) => event.type === "model.responded");
  const tools = events.findLast((event) => event.type === "epoch.started")?.tools ?? [];

  function stepOf(event: Event): object | undefined {
    if (event.type === "epoch.started")
      return { source: "system", message: Object.values(event.sections).join("\n\n") };
    if (event.type === "context.edited") return { source: "system", message: event.summary };
    if (event.type === "message.added")
      return { source: event.source === "user" ? "user" : "system", message: wordsOf(event.parts) };
    if (event.type === "model.responded" && !event.aside) return agentStep(event, results);
  }
  const steps = events.flatMap((event) => {
    const step = stepOf(event);
    return step ? { timestamp: new Date(event.at).toISOString(), ...step } : [];
  });
  const usage = replies.map((reply) => reply.usage).reduce(addUsage, NO_USAGE);
  const trajectory = {
    schema_version: "ATIF-v1.6",
    session_id: id,
    agent: {
      name: "snaffle",
      version,
      model_name: replies[0]?.model,
      tool_definitions: tools.map(({ name, description, input }) => ({
        type: "function",
        function: { name, description, parameters: input },
      })),
    },
    steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
    final_metrics: {
      total_prompt_tokens: promptTokens(usage),
      total_completion_tokens: usage.output,
      total_cached_tokens: usage.cacheRead,
      total_cost_usd: replies.map((reply) => reply.cost).reduce(addCost, 0) ?? undefined,
      total_steps: steps.length,
    },
  };
  return JSON.stringify(trajectory, null, 2);
}
