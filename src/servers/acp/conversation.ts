// One session, as an editor sees it.
import {
  type AgentContext,
  type ContentBlock,
  methods,
  type PermissionOption,
  type PermissionOptionKind,
  type RequestPermissionRequest,
  type SessionModeState,
  type SessionUpdate,
  type StopReason,
} from "@agentclientprotocol/sdk";
import { UserError } from "../../base/errors.ts";
import type { SessionClient } from "../../client/session.ts";
import type { EventOf, TurnReport } from "../../protocol/events.ts";
import type { SessionStatus, Update } from "../../protocol/methods.ts";
import { type Approval, MODE_MEANINGS, PERMISSION_MODES, SLASH_COMMAND } from "../../protocol/names.ts";
import { callsOf } from "../../protocol/parts.ts";
import { inputOf } from "./prompt.ts";
import { agentWords, contentOf, type Drawing, textContent, translator } from "./updates.ts";

const OPTION_KINDS: Record<Approval, PermissionOptionKind> = {
  allow: "allow_once",
  always_allow: "allow_always",
  deny: "reject_once",
  always_deny: "reject_always",
};
const MODES = [
  { id: "ask", name: "Ask", description: MODE_MEANINGS.ask },
  { id: "manual", name: "Manual", description: MODE_MEANINGS.manual },
  { id: "plan", name: "Plan", description: "Read and plan, and change nothing" },
  { id: "strict", name: "Strict", description: MODE_MEANINGS.strict },
  { id: "yolo", name: "Yolo", description: MODE_MEANINGS.yolo },
];
const modeOf = ({ profile, permission }: SessionStatus) => (profile === "plan" ? "plan" : permission);

export type Conversation = Awaited<ReturnType<typeof converse>>;

/** Tells the editor of the session's past, and from then on of all that happens in it. */
export async function converse(session: SessionClient, editor: AgentContext, drawing: Drawing) {
  const sessionId = session.opened.id;
  const translate = translator(drawing);
  /** The calls without a result. An approval is about the first. */
  const open = new Set<string>();
  let sent: Promise<unknown> = Promise.resolve();
  let live = false;
  let greeted = false;
  /** A cancel can come before the prompt's turn has begun, when there is nothing to interrupt yet. */
  let cancelled = false;

  function tell(update: SessionUpdate): void {
    sent = editor.notify(methods.client.session.update, { sessionId, update }).catch(() => {});
  }

  /** Editors have no way to type an answer, so a question is put as a choice among permissions. */
  async function ask({ id, question }: EventOf<"question.asked">): Promise<void> {
    const { kind, title, reason, view, choices } = question;
    const options: PermissionOption[] = choices.map(({ id: optionId, label, detail }) => ({
      optionId,
      name: detail ? `${label}: ${detail}` : label,
      kind: kind === "approval" ? OPTION_KINDS[optionId as Approval] : "allow_once",
    }));
    const content = [...(reason ? [textContent(reason)] : []), ...(view ? contentOf(view, [], drawing) : [])];
    const toolCall = { toolCallId: (kind === "approval" && open.values().next().value) || id, title, content };
    const request: RequestPermissionRequest = { sessionId, toolCall, options };
    const asked =
      options.length > 0
        ? await editor.request(methods.client.session.requestPermission, request).catch(() => undefined)
        : undefined;
    await session.call("session.answer", {
      questionId: id,
      answer: asked?.outcome.outcome === "selected" ? { choice: asked.outcome.optionId } : {},
    });
  }

  async function tellStatus(): Promise<void> {
    const status = await session.call("session.status", {});
    const cost = status.cost === null ? undefined : { amount: status.cost, currency: "USD" };
    if (modeOf(status) !== modes.currentModeId)
      tell({ sessionUpdate: "current_mode_update", currentModeId: (modes.currentModeId = modeOf(status)) });
    if (status.window) tell({ sessionUpdate: "usage_update", used: status.contextTokens, size: status.window, cost });
  }

  function hear(update: Update): void {
    const { event } = update;
    translate(update, live).forEach(tell);
    if (event?.type === "model.responded" && !event.aside) for (const call of callsOf(event.parts)) open.add(call.id);
    if (event?.type === "tool.finished") open.delete(event.callId);
    if (cancelled && event?.type === "turn.started") session.call("session.interrupt", {}).catch(() => {});
    if (live && event?.type === "question.asked") ask(event).catch(() => {});
    if (live && (event?.type === "model.responded" || event?.type === "session.configured"))
      tellStatus().catch(() => {});
  }

  async function runCommand(name: string, argument: string): Promise<void> {
    for (const view of (await session.call("session.command", { name, argument })).views)
      tell(agentWords(`${drawing.markdown(view)}\n\n`));
  }

  /** Before the first prompt: the trust question, and whatever is amiss. */
  async function greet(): Promise<void> {
    greeted = true;
    if (session.opened.wantsTrust) await runCommand("trust", "");
    for (const warning of (await session.call("session.status", {})).warnings) tell(agentWords(`> ${warning}\n\n`));
  }

  function stopReasonOf({ outcome, reason }: TurnReport): StopReason {
    if (outcome === "error") throw new UserError(reason);
    if (outcome === "interrupted") return "cancelled";
    if (reason) tell(agentWords(`\n\n> ${reason}\n`));
    return outcome === "limit" ? "max_turn_requests" : "end_turn";
  }

  const modes: SessionModeState = { currentModeId: modeOf(session.opened), availableModes: MODES };
  const unwatch = await session.watch(0, hear);
  await sent;
  live = true;

  return {
    modes,
    close: () => session.call("session.close", {}).finally(unwatch),
    async cancel(): Promise<void> {
      cancelled = true;
      await session.call("session.interrupt", {});
    },
    async listCommands(): Promise<void> {
      const commands = await session.call("session.commands", {});
      const availableCommands = commands.map(({ name, description, argument }) => ({
        name,
        description,
        input: argument ? { hint: argument } : undefined,
      }));
      tell({ sessionUpdate: "available_commands_update", availableCommands });
    },
    async setMode(id: string): Promise<void> {
      const permission = PERMISSION_MODES.find((mode) => mode === id);
      if (!permission && id !== "plan") throw new UserError(`There is no mode "${id}".`);
      const leavesPlan = modes.currentModeId === "plan" ? { profile: "build" } : {};
      modes.currentModeId = id;
      await session.call("session.configure", permission ? { permission, ...leavesPlan } : { profile: "plan" });
    },
    async prompt(blocks: ContentBlock[]): Promise<StopReason> {
      cancelled = false;
      if (!greeted) await greet();
      const { text, attachments } = inputOf(blocks);
      const [, name, argument = ""] = SLASH_COMMAND.exec(text) ?? [];
      const command = (await session.call("session.commands", {})).find((each) => each.name === name && !each.message);
      try {
        if (cancelled) return "cancelled";
        if (!command) return stopReasonOf(await session.run(text, attachments));
        await runCommand(command.name, argument);
        return cancelled ? "cancelled" : "end_turn";
      } catch (error) {
        if (cancelled) return "cancelled";
        throw error;
      } finally {
        cancelled = false;
        await sent;
      }
    },
  };
}
