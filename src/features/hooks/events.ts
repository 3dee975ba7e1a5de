// Claude Code's events, at snaffle's moments.
import { isDeepStrictEqual } from "node:util";
import { messageOf, UserError } from "../../base/errors.ts";
import type { Table } from "../../config/layers.ts";
import type { PluginApi, Turn } from "../../plugin/plugin.ts";
import type { Call, ToolResult } from "../../plugin/tool.ts";
import { textOf, textPart, toParts } from "../../protocol/parts.ts";
import { gather, prepareHooks } from "./fire.ts";
import { type HookEvent, usesOf } from "./match.ts";
import type { Answer } from "./run.ts";

/** Ends the id of a call with a hook's arguments, which is not reworded again. */
const REWORDED = "_reworded";

const MOST_BLOCKS = 3;

/** A hook is shown fields that the tool may not take, such as each file of a patch. To hand one back changes nothing. */
function reworded(call: Call, changes: Table): Table {
  const shown = usesOf(call).map(({ input }) => input);
  const isChange = ([key, value]: [string, unknown]) => !shown.some((input) => isDeepStrictEqual(input[key], value));
  return { ...(call.args as Table), ...Object.fromEntries(Object.entries(changes).filter(isChange)) };
}

export function attachHooks(api: PluginApi): void {
  const { session } = api;
  const newInputs = new WeakMap<Call, Table>();
  let turn: Turn | undefined;
  let started = false;
  let blocks = 0;
  const { fire, unawaited, finish } = prepareHooks(api, () => turn);
  const agent = () => ({ agent_id: session.id, agent_type: api.settings.profile });
  const notify = (type: string, message: string) =>
    unawaited(fire("Notification", type, { notification_type: type, title: "snaffle", message }));

  async function fireFor(event: HookEvent, call: Call, fields: Table = {}): Promise<Answer[]> {
    const answers: Answer[] = [];
    for (const use of usesOf(call)) {
      const about = { tool_name: use.names[0], tool_input: use.input, tool_use_id: call.id };
      answers.push(...(await fire(event, use, { ...about, ...fields })));
    }
    return answers;
  }

  function tell(answers: Answer[]): void {
    if (gather(answers, "context")) api.tell(gather(answers, "context"));
  }

  /** What a session starts with outlasts compaction, so it is not said twice. */
  function tellToKeep(answers: Answer[]): void {
    const kept = session.prompt.messages.flatMap((each) =>
      each.role === "user" && each.keep ? textOf(each.parts) : [],
    );
    for (const { context } of answers)
      if (context && !kept.some((text) => text.includes(`\n${context}\n`))) api.tell(context, { keep: true });
  }

  api.on("onInput", async (input) => {
    if (!started) {
      started = true;
      const source = session.prompt.messages.length > 0 ? "resume" : "startup";
      tellToKeep(
        await (session.parent
          ? fire("SubagentStart", api.settings.profile, agent())
          : fire("SessionStart", source, { source })),
      );
    }
    if (input.source !== "user" || session.parent) return;
    const answers = await fire("UserPromptSubmit", undefined, { prompt: input.text });
    if (gather(answers, "block", "halt")) throw new UserError(`Not sent. ${gather(answers, "block", "halt")}`);
    tell(answers);
  });

  let compacted = false;
  session.listen(({ event }) => {
    compacted ||= event?.type === "context.edited" && event.spans.length > 0;
    if (event?.type !== "question.asked") return;
    notify(event.question.kind === "approval" ? "permission_prompt" : "elicitation_dialog", event.question.title);
  });
  api.on("beforeStep", async (current) => {
    turn = current;
    if (!compacted) return;
    compacted = false;
    await fire("PostCompact", "auto", { trigger: "auto" });
    tellToKeep(await fire("SessionStart", "compact", { source: "compact" }));
  });

  api.on("authorize", async (call) => {
    const answers = await fireFor("PreToolUse", call);
    const changes = answers.findLast(({ newInput }) => newInput)?.newInput;
    if (changes && !call.id.endsWith(REWORDED)) newInputs.set(call, reworded(call, changes));
    tell(answers);
    if (gather(answers, "block")) return { decision: "deny", reason: gather(answers, "block") };
    if (gather(answers, "ask")) return { decision: "ask", reason: gather(answers, "ask") };
  });
  api.on("aroundTool", async (call, next, current) => {
    const args = newInputs.get(call);
    // New arguments pass the gate in their own right.
    if (args && !isDeepStrictEqual(args, call.args)) {
      return api.callTool(call.tool.name, args, current, call.id + REWORDED);
    }
    const result = await next().catch((error: unknown): ToolResult => {
      if (current.signal.aborted) throw error;
      return { content: messageOf(error), isError: true };
    });
    const text = textOf(toParts(result.content));
    const response = { success: true, filePath: usesOf(call)[0]!.input.file_path, stdout: text, stderr: "" };
    const answers = await (result.isError
      ? fireFor("PostToolUseFailure", call, { error: text })
      : fireFor("PostToolUse", call, { tool_response: response }));
    const said = gather(answers, "block", "context");
    return said ? { ...result, content: [...toParts(result.content), textPart(said)] } : result;
  });

  api.on("beforeTurnEnd", async (reply, { signal }) => {
    const fields = { stop_hook_active: blocks > 0, last_assistant_message: textOf(reply.parts) };
    const answers = await (session.parent
      ? fire("SubagentStop", api.settings.profile, { ...fields, ...agent() })
      : fire("Stop", undefined, fields));
    const said = gather(answers, "block");
    if (!said || signal.aborted) return;
    if (++blocks > MOST_BLOCKS)
      return {
        outcome: "blocked",
        reason: `A hook sent the agent back ${MOST_BLOCKS} times and still objects. ${said}`,
      };
    api.tell(said);
    return "continue";
  });
  api.on("afterTurn", async ({ report: { outcome, reason } }) => {
    [turn, blocks] = [undefined, 0];
    if (outcome === "error") await fire("StopFailure", "unknown", { error: "unknown", error_details: reason });
    if (api.attended && !session.parent && outcome !== "interrupted")
      notify("idle_prompt", "snaffle is waiting for your input");
  });
  api.on("onClose", async () => {
    if (started && !session.parent) await fire("SessionEnd", "other", { reason: "other" });
    // Hooks in the background get a moment to finish.
    await finish();
  });
}
