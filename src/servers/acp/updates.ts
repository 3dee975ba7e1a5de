// From a session's events to what an editor is told.
import { resolve } from "node:path";
import type { SessionUpdate, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { parseJson } from "../../base/json.ts";
import {
  BROKE_OFF,
  emptyTranscript,
  type Entry,
  foldTranscript,
  type ToolEntry,
  viewOf,
} from "../../client/transcript.ts";
import type { CallPart } from "../../protocol/content.ts";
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

const CHUNKS = { input: "user_message_chunk", text: "agent_message_chunk", thinking: "agent_thought_chunk" } as const;

export const chunk = (kind: keyof typeof CHUNKS, text: string): SessionUpdate => ({
  sessionUpdate: CHUNKS[kind],
  content: { type: "text", text },
});
/** snaffle's own words, set apart from the model's. */
export const aside = (text: string): SessionUpdate => chunk("text", `\n\n${text.replace(/^/gm, "> ")}\n\n`);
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
      const lines = hunk.split(/(?<=\n)/).filter((line) => line[0] !== "\\");
      const without = (sign: string) => lines.map((line) => (line[0] === sign ? "" : line.slice(1))).join("");
      return {
        type: "diff",
        path: resolve(workspace, path),
        oldText: change === "added" ? null : without("+"),
        newText: without("-"),
      };
    });
}

export const contentOf = (view: View, { workspace, markdown }: Drawing): ToolCallContent[] =>
  view.type === "diff" ? view.files.flatMap((file) => diffsOf(file, workspace)) : [textContent(markdown(view))];

function announce({ id, name, args }: CallPart, { workspace }: Drawing): SessionUpdate {
  const rawInput = parseJson(args) as { file_path?: unknown } | undefined;
  return {
    sessionUpdate: "tool_call",
    toolCallId: id,
    title: name,
    kind: Object.hasOwn(KINDS, name) ? KINDS[name] : "other",
    status: "pending",
    rawInput,
    locations: typeof rawInput?.file_path === "string" ? [{ path: resolve(workspace, rawInput.file_path) }] : undefined,
  };
}

function progress({ call, target, result }: ToolEntry, drawing: Drawing): SessionUpdate[] {
  const update = {
    sessionUpdate: "tool_call_update",
    toolCallId: call.id,
    title: `${call.name} ${target}`.trim(),
  } as const;
  if (!result) return [{ ...update, status: "in_progress" }];
  const view = viewOf(result) ?? { type: "text", text: textOf(result.parts) };
  const finished = {
    ...update,
    status: result.isError ? "failed" : "completed",
    content: contentOf(view, drawing),
  } as const;
  if (result.keep !== "plan" || view.type !== "list") return [finished];
  const entries = view.items.map(({ text, state = "open" }) => ({
    content: text,
    status: PLAN_STATUS[state],
    priority: "medium" as const,
  }));
  return [finished, { sessionUpdate: "plan", entries }];
}

function updatesFor(entry: Entry, drawing: Drawing): SessionUpdate[] {
  switch (entry.kind) {
    case "input":
      return entry.source === "user" ? [chunk("input", textOf(entry.parts))] : [];
    case "text":
    case "thinking":
      return [chunk(entry.kind, entry.text)];
    case "tool":
      return [announce(entry.call, drawing), ...(entry.result ? progress(entry, drawing) : [])];
    case "note":
      return [aside(entry.text), ...(entry.view ? [chunk("text", `${drawing.markdown(entry.view)}\n\n`)] : [])];
    case "end":
      return [];
  }
}

export function createTranslator(drawing: Drawing) {
  const transcript = emptyTranscript();
  return {
    transcript,
    /** The conversation that has been folded so far, less what was taken back. */
    past: (): SessionUpdate[] => transcript.entries.splice(0).flatMap((entry) => updatesFor(entry, drawing)),
    live({ event, delta }: Update): SessionUpdate[] {
      const call = event && "callId" in event && transcript.openCalls.get(event.callId);
      const brokeOff = event?.type === "model.failed" && transcript.draft.text;
      foldTranscript(transcript, { event, delta });
      if (brokeOff) return [aside(BROKE_OFF)];
      if (call) return progress(call, drawing);
      if (delta?.type === "text" || delta?.type === "thinking") return [chunk(delta.type, delta.text)];
      // The editor has the words already: it sent them, or they were streamed.
      const added = transcript.entries.splice(0).filter(({ kind }) => kind === "tool" || kind === "note");
      return added.flatMap((entry) => updatesFor(entry, drawing));
    },
  };
}
