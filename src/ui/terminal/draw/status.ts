// The line that says what the agent is doing, and the one that says how the session stands.
import { formatMs } from "../../../base/duration.ts";
import { formatCost } from "../../../base/format.ts";
import { oneLine } from "../../../base/text.ts";
import { modeOf } from "../../../client/session.ts";
import type { Transcript } from "../../../client/transcript.ts";
import type { SessionStatus, WorkspaceStatus } from "../../../protocol/methods.ts";
import { promptTokens } from "../../../protocol/parts.ts";
import { percent } from "../../shared/shares.ts";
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

/** In a narrow window, what matters least goes first. The mode stays, and so does the lack of a sandbox. */
const DROPPED_IN_TURN = ["help", "sandbox", "cache", "branch", "cost", "model", "context"];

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
  const used = Math.round((100 * contextTokens) / window);
  return paint(used >= 85 ? "error" : used >= 70 ? "warning" : "muted", `context ${used}%`);
}

/** `hint` takes the place of the left side. */
export function drawStatus(
  status: SessionStatus,
  workspace: WorkspaceStatus | undefined,
  width: number,
  hint?: string,
): string {
  const { model, thinking, usage, cost } = status;
  const mode = modeOf(status);
  const prompt = promptTokens(usage);
  const unconfined = workspace?.sandbox === "none";
  const left = hint
    ? { mode: paint("warning", hint) }
    : {
        mode: bold(paint(MODE_COLOURS[mode]!, mode)),
        model: muted(oneLine(clean(model?.replace(/^[^/]*\//, "") ?? "no model")) + (thinking ? ` ${thinking}` : "")),
        branch: muted(oneLine(clean(workspace?.branch ?? ""), 24)),
        ...(unconfined ? { danger: paint("warning", "no sandbox") } : { sandbox: workspace && muted("sandbox") }),
      };
  const right = {
    help: prompt === 0 && muted("? for keys"),
    context: contextUsed(status),
    cache: prompt > 0 && muted(`cache ${percent(usage.cacheRead, prompt)}`),
    cost: cost && muted(formatCost(cost)),
  };
  const dropped = new Set<string>();
  const draw = (side: object) =>
    Object.entries(side)
      .flatMap(([name, text]) => (text && !dropped.has(name) ? text : []))
      .join(muted(" · "));
  for (const name of DROPPED_IN_TURN) if (visibleWidth(`${draw(left)}  ${draw(right)}`) > width) dropped.add(name);
  return pad(draw(left), width - visibleWidth(draw(right))) + draw(right);
}
