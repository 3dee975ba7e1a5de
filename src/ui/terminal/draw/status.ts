// The line that says what the agent is doing, and the one that says how the session stands.
import { formatMs } from "../../../base/duration.ts";
import { formatCost } from "../../../base/format.ts";
import { oneLine } from "../../../base/text.ts";
import type { Transcript } from "../../../client/transcript.ts";
import type { SessionStatus, WorkspaceStatus } from "../../../protocol/methods.ts";
import { promptTokens } from "../../../protocol/parts.ts";
import { visibleWidth } from "../pi.ts";
import { bold, type Colour, muted, paint, theme } from "../theme.ts";
import { clean, pad } from "./layout.ts";

export const SPINNER_MS = 100;
const MODE_COLOURS: Record<string, Colour> = {
  manual: "name",
  ask: "success",
  plan: "type",
  strict: "keyword",
  yolo: "error",
};

interface Item {
  side: "left" | "right";
  text: string | false | null | undefined;
}

function phaseOf({ draft, openCalls }: Transcript): string {
  const { thinking, writing, running } = theme.labels;
  const [call] = openCalls.values();
  if (call) return `${running} ${call.call.name}`;
  if (draft.call) return `${writing} a call to ${draft.call}`;
  return draft.text ? writing : thinking;
}

/** `command` is the slash command at work, if no turn is. */
export function drawActivity(transcript: Transcript, since: number, command?: string): string {
  const ms = Math.max(0, Date.now() - since);
  const frames = [...theme.labels.spinner];
  const doing = command ? `${theme.labels.running} /${command}` : phaseOf(transcript);
  const phase = oneLine(clean(transcript.draft.status || doing));
  const time = ms < 1000 ? "" : `${formatMs(ms - (ms % 1000))} · `;
  return `${paint("accent", `${frames[Math.floor(ms / SPINNER_MS) % frames.length]} ${phase}`)}  ${muted(`${time}esc interrupts`)}`;
}

function contextUsed({ contextTokens, window }: SessionStatus): string | undefined {
  if (!window) return undefined;
  const percent = Math.round((100 * contextTokens) / window);
  return paint(percent >= 85 ? "error" : percent >= 70 ? "warning" : "muted", `context ${percent}%`);
}

/** `hint` takes the place of the left side. */
export function drawStatus(
  status: SessionStatus,
  workspace: WorkspaceStatus | undefined,
  width: number,
  hint?: string,
): string {
  const { model, thinking, permission, profile, usage, cost } = status;
  const mode = profile === "plan" ? profile : permission;
  const prompt = promptTokens(usage);
  const left = (text: Item["text"]): Item => ({ side: "left", text });
  const right = (text: Item["text"]): Item => ({ side: "right", text });
  const items = {
    mode: left(hint ? paint("warning", hint) : bold(paint(MODE_COLOURS[mode]!, mode))),
    model: left(
      !hint && muted(oneLine(clean(model?.replace(/^[^/]*\//, "") ?? "no model")) + (thinking ? ` ${thinking}` : "")),
    ),
    branch: left(!hint && workspace?.branch && muted(oneLine(clean(workspace.branch), 24))),
    sandbox: left(
      !hint && workspace && (workspace.sandbox === "none" ? paint("warning", "no sandbox") : muted("sandbox")),
    ),
    help: right(prompt === 0 && muted("? for keys")),
    context: right(contextUsed(status)),
    cache: right(prompt > 0 && muted(`cache ${Math.round((100 * usage.cacheRead) / prompt)}%`)),
    cost: right(cost !== null && cost > 0 && muted(formatCost(cost))),
  };
  const side = (which: Item["side"]) =>
    Object.values(items)
      .flatMap(({ side: on, text }) => (on === which && text ? text : []))
      .join(muted(" · "));
  // In a narrow window, what matters least goes first. The lack of a sandbox matters more than its presence.
  const { help, cache, branch, sandbox, cost: spent, model: named, context } = items;
  const spare =
    workspace?.sandbox === "none"
      ? [help, cache, branch, spent, named, context]
      : [help, sandbox, cache, branch, spent, named, context];
  for (const item of spare) if (visibleWidth(`${side("left")}  ${side("right")}`) > width) item.text = undefined;
  return pad(side("left"), width - visibleWidth(side("right"))) + side("right");
}
