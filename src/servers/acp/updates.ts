// From a session's events to what an editor is told.
import { resolve } from "node:path";
import type { SessionUpdate, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { parseJson } from "../../base/json.ts";
import type { CallPart, Part } from "../../protocol/content.ts";
import type { EventOf } from "../../protocol/events.ts";
import type { Update } from "../../protocol/methods.ts";
import { textOf } from "../../protocol/parts.ts";
import type { FileDiff, View } from "../../protocol/views.ts";

const KINDS: Record<string, ToolKind> = {
  read: "read",
  write: "edit",
  edit: "edit",
  apply_patch: "edit",
  grep: "search",
  find: "search",
  bash: "execute",
  process: "execute",
  web_fetch: "fetch",
  web_search: "fetch",
  todo: "think",
};
const PLAN_STATUS = { open: "pending", active: "in_progress", done: "completed", failed: "pending" } as const;

const chunk = (
  sessionUpdate: "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk",
  text: string,
): SessionUpdate => ({
  sessionUpdate,
  content: { type: "text", text },
});
export const agentWords = (text: string): SessionUpdate => chunk("agent_message_chunk", text);
export const textContent = (text: string): ToolCallContent => ({ type: "content", content: { type: "text", text } });

export interface Drawing {
  workspace: string;
  /** A view as Markdown. */
  markdown(view: View): string;
}

/** An editor wants the text before and after. Each hunk gives those for its own lines. */
function diffsOf({ path, change, hunks }: FileDiff, workspace: string): ToolCallContent[] {
  return hunks
    .split(/^@@.*\n/m)
    .slice(1)
    .map((hunk) => {
      const without = (sign: string) => hunk.replace(new RegExp(`^[${sign}\\\\].*\n?`, "gm"), "").replace(/^./gm, "");
      return {
        type: "diff",
        path: resolve(workspace, path),
        oldText: change === "added" ? null : without("+"),
        newText: without("-"),
      };
    });
}

export function contentOf(view: View | undefined, parts: Part[], { workspace, markdown }: Drawing): ToolCallContent[] {
  if (view?.type === "diff") return view.files.flatMap((file) => diffsOf(file, workspace));
  if (view?.type === "terminal") return [textContent(markdown({ output: textOf(parts), ...view }))];
  return [textContent(markdown(view ?? { type: "text", text: textOf(parts) }))];
}

/** `live` updates stream as deltas. When a session is loaded, whole messages stand in for those. */
export function translator(drawing: Drawing): (update: Update, live: boolean) => SessionUpdate[] {
  const names = new Map<string, string>();
  /** Whether the editor shows words of a reply that has not come whole. It has no way to take them back. */
  let partial = false;

  function announce({ id, name, args }: CallPart): SessionUpdate {
    names.set(id, name);
    const rawInput = parseJson(args) as { file_path?: unknown } | undefined;
    const locations =
      typeof rawInput?.file_path === "string" ? [{ path: resolve(drawing.workspace, rawInput.file_path) }] : undefined;
    return {
      sessionUpdate: "tool_call",
      toolCallId: id,
      title: name,
      kind: Object.hasOwn(KINDS, name) ? KINDS[name] : "other",
      status: "pending",
      rawInput,
      locations,
    };
  }

  function progress(event: EventOf<"tool.started" | "tool.finished">): SessionUpdate[] {
    const { callId: toolCallId, target } = event;
    if (!names.has(toolCallId)) return [];
    const update = {
      sessionUpdate: "tool_call_update",
      toolCallId,
      title: `${names.get(toolCallId)} ${target}`.trim(),
    } as const;
    if (event.type === "tool.started") return [{ ...update, status: "in_progress" }];
    names.delete(toolCallId);
    const { view, parts, isError, keep } = event;
    const finished: SessionUpdate = {
      ...update,
      status: isError ? "failed" : "completed",
      content: contentOf(view, parts, drawing),
    };
    if (keep !== "plan" || view?.type !== "list") return [finished];
    const entries = view.items.map(({ text, state = "open" }) => ({
      content: text,
      status: PLAN_STATUS[state],
      priority: "medium" as const,
    }));
    return [finished, { sessionUpdate: "plan", entries }];
  }

  return ({ event, delta }, live) => {
    const brokeOff = partial && event?.type === "model.failed";
    if (brokeOff || event?.type === "turn.ended" || (event?.type === "model.responded" && !event.aside))
      partial = false;
    if (brokeOff) return [agentWords("\n\n> That reply broke off, and does not count.\n\n")];
    partial ||= delta?.type === "text";
    if (delta?.type === "text") return [agentWords(delta.text)];
    if (delta?.type === "thinking") return [chunk("agent_thought_chunk", delta.text)];
    switch (event?.type) {
      case "message.added":
        return !live && event.source === "user" && event.inputId
          ? [chunk("user_message_chunk", textOf(event.parts))]
          : [];
      case "model.responded":
        return (event.aside ? [] : event.parts).flatMap((part) => {
          if (part.type === "call") return [announce(part)];
          return live || !part.text
            ? []
            : [chunk(part.type === "text" ? "agent_message_chunk" : "agent_thought_chunk", part.text)];
        });
      case "tool.started":
      case "tool.finished":
        return progress(event);
      case "note.shown":
        return [
          agentWords(
            `\n\n> ${event.text.replaceAll("\n", "\n> ")}\n\n${event.view ? `${drawing.markdown(event.view)}\n\n` : ""}`,
          ),
        ];
      default:
        return [];
    }
  };
}
