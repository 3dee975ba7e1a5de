// Claude Code's events, at snaffle's moments.
import { isDeepStrictEqual } from "node:util";
import { messageOf, UserError } from "../../base/errors.ts";
import { within } from "../../base/wait.ts";
import type { Table } from "../../config/layers.ts";
import type { Declaration, Found } from "../../plugin/found.ts";
import type { Finding, PluginApi, Turn } from "../../plugin/plugin.ts";
import type { Call, ToolResult } from "../../plugin/tool.ts";
import { textOf, textPart, toParts } from "../../protocol/parts.ts";
import { flawOf, type HookEvent, isFor, type ToolUse, usesOf } from "./match.ts";
import { type Answer, leavesSandbox, runHook, titleOf } from "./run.ts";

/** Ends the id of a call with a hook's arguments, which is not reworded again. */
const REWORDED = "_reworded";

const MOST_BLOCKS = 3;
const MODES = { manual: "default", ask: "acceptEdits", yolo: "bypassPermissions", strict: "dontAsk" };

/** The hooks that could run when the settings were read. Sub-agents share it, so they too notice a script that has changed since. */
const fitWhenRead = new WeakMap<Found, Declaration[]>();

const gather = (answers: Answer[], ...keys: Exclude<keyof Answer, "newInput">[]) =>
  answers.flatMap((answer) => keys.flatMap((key) => answer[key] || [])).join("\n");

export function attachHooks(api: PluginApi): void {
  const { session, places } = api;
  const declared = () => api.found.declarations.filter(({ kind }) => kind === "hook");
  function usable(): Declaration[] {
    if (!fitWhenRead.has(api.found))
      fitWhenRead.set(
        api.found,
        declared().filter((hook) => !flawOf(hook) && !hook.held()),
      );
    return fitWhenRead.get(api.found)!;
  }
  usable();
  const warned = new Set<string>();
  const background = new Set<Promise<unknown>>();
  const newInputs = new WeakMap<Call, Table>();
  let turn: Turn | undefined;
  let started = false;
  let blocks = 0;

  function warn(text?: string): void {
    if (text && !warned.has(text) && warned.add(text)) api.note(text, { level: "warning" });
  }

  function unawaited(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work.catch(() => {}).then(() => background.delete(settled));
    background.add(settled);
  }

  async function fire(event: HookEvent, about: string | ToolUse | undefined, fields: Table): Promise<Answer[]> {
    const input = {
      session_id: session.id,
      transcript_path: session.path,
      cwd: places.workspace,
      permission_mode: api.settings.profile === "plan" ? "plan" : MODES[api.settings.permission],
      hook_event_name: event,
      ...fields,
    };
    const matching = usable().filter((hook) => hook.name === event && isFor(hook, about, places.workspace));
    const distinct = new Map(
      matching.map((hook) => [[hook.plugin?.root, hook.value.command, hook.value.args].join(), hook]),
    );
    const answers = await Promise.all(
      [...distinct.values()].map(async (hook): Promise<Answer> => {
        const held = hook.held() && `The ${titleOf(hook)} did not run. ${hook.held()}`;
        // Editing a guard's script must not get the agent past it.
        if (held) return { warning: held, ask: held };
        if (!hook.value.async) return runHook(api, hook, input, turn?.signal);
        unawaited(runHook(api, hook, input).then(({ warning }) => warn(warning)));
        return {};
      }),
    );
    for (const { warning } of answers) warn(warning);
    if (gather(answers, "halt")) turn?.abort({ outcome: "blocked", reason: gather(answers, "halt") });
    return answers;
  }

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

  api.on("onSettings", () => void usable());
  api.on("onInput", async (input) => {
    if (!started) {
      started = true;
      const source = session.prompt.messages.length > 0 ? "resume" : "startup";
      const agent = { agent_id: session.id, agent_type: api.settings.profile };
      tellToKeep(
        await (session.parent
          ? fire("SubagentStart", agent.agent_type, agent)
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
    const type = event.question.kind === "approval" ? "permission_prompt" : "elicitation_dialog";
    unawaited(fire("Notification", type, { notification_type: type, title: "snaffle", message: event.question.title }));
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
    if (changes && !call.id.endsWith(REWORDED)) newInputs.set(call, { ...(call.args as Table), ...changes });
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
      ? fire("SubagentStop", api.settings.profile, {
          ...fields,
          agent_id: session.id,
          agent_type: api.settings.profile,
        })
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
    if (api.attended && !session.parent && outcome !== "interrupted") {
      const message = "snaffle is waiting for your input";
      unawaited(fire("Notification", "idle_prompt", { notification_type: "idle_prompt", title: "snaffle", message }));
    }
  });
  api.on("onClose", async () => {
    if (started && !session.parent) await fire("SessionEnd", "other", { reason: "other" });
    // Hooks in the background get a moment to finish.
    await within(2000, Promise.all(background));
  });

  api.on("diagnose", () =>
    declared().map((hook): Finding => {
      const held = hook.held();
      const { state, detail } = flawOf(hook) ?? {
        state: held ? "skipped" : "ok",
        detail: held ?? (leavesSandbox(api, hook) ? "Runs outside the sandbox." : ""),
      };
      return { area: "hooks", name: titleOf(hook), state, detail: `${detail} In ${hook.source}`.trim() };
    }),
  );
  api.on("duringStep", () => {
    for (const hook of declared())
      if (flawOf(hook)?.state === "broken")
        warn(`The ${titleOf(hook)} in ${hook.source} is skipped. ${flawOf(hook)!.detail}`);
  });
}
