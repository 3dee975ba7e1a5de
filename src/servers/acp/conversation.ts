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
import { modeOf, type SessionClient } from "../../client/session.ts";
import { foldTranscript } from "../../client/transcript.ts";
import type { EventOf, TurnReport } from "../../protocol/events.ts";
import type { Update } from "../../protocol/methods.ts";
import { type Approval, MODE_MEANINGS, PERMISSION_MODES, SLASH_COMMAND } from "../../protocol/names.ts";
import { inputOf } from "./prompt.ts";
import { aside, chunk, contentOf, createTranslator, type Drawing, textContent } from "./updates.ts";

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

export type Conversation = Awaited<ReturnType<typeof converse>>;

/** Tells the editor of the session's past, and from then on of all that happens in it. */
export async function converse(session: SessionClient, editor: AgentContext, drawing: Drawing) {
  const sessionId = session.opened.id;
  const translator = createTranslator(drawing);
  /** Where the latest prompt is in the log, and how the latest request since has ended. */
  let exchange: { from: number; stop?: string } = { from: 0 };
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
    const content = [...(reason ? [textContent(reason)] : []), ...(view ? contentOf(view, drawing) : [])];
    // An approval is about the first call without a result.
    const [callId] = translator.transcript.openCalls.keys();
    const toolCall = { toolCallId: (kind === "approval" && callId) || id, title, content };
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
    if (!live) return foldTranscript(translator.transcript, update);
    const { event } = update;
    translator.live(update).forEach(tell);
    if (event?.type === "message.added" && event.inputId) exchange = { from: event.seq };
    if (event?.type === "model.responded" && !event.aside) exchange.stop = event.stop;
    if (event?.type === "model.failed") exchange.stop = event.fault;
    if (cancelled && event?.type === "turn.started") session.call("session.interrupt", {}).catch(() => {});
    if (event?.type === "question.asked") ask(event).catch(() => {});
    if (event?.type === "model.responded" || event?.type === "session.configured") tellStatus().catch(() => {});
  }

  async function runCommand(name: string, argument: string): Promise<void> {
    for (const view of (await session.call("session.command", { name, argument })).views)
      tell(chunk("text", `${drawing.markdown(view)}\n\n`));
  }

  /** Before the first prompt: the trust question, and whatever is amiss. */
  async function greet(): Promise<void> {
    greeted = true;
    if (session.opened.wantsTrust) await runCommand("trust", "");
    for (const warning of (await session.call("session.status", {})).warnings) tell(aside(warning));
  }

  async function stopReasonOf({ outcome, reason, steps }: TurnReport): Promise<StopReason> {
    if (outcome === "interrupted") return "cancelled";
    const stop = outcome === "error" ? exchange.stop : undefined;
    // `refusal` says that the prompt and all after it are forgotten. Work that has been done must not be.
    const refused = stop === "refusal" && steps === 1;
    if (outcome === "error" && !refused && stop !== "length") throw new UserError(reason);
    if (refused) await session.call("session.rewind", { to: exchange.from });
    if (reason) tell(aside(reason));
    if (stop) return refused ? "refusal" : "max_tokens";
    return outcome === "limit" ? "max_turn_requests" : "end_turn";
  }

  const modes: SessionModeState = { currentModeId: modeOf(session.opened), availableModes: MODES };
  const unwatch = await session.watch(0, hear);
  translator.past().forEach(tell);
  live = true;
  await sent;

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
        if (!command) return await stopReasonOf(await session.run(text, attachments));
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
