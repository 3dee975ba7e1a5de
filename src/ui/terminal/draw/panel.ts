// The rows under the conversation: what is happening, what waits, the editor or a question, and the status.
import { oneLine } from "../../../base/text.ts";
import { textOf } from "../../../protocol/parts.ts";
import { KEYS } from "../commands.ts";
import type { Desk } from "../desk.ts";
import type { Composer } from "../input/composer.ts";
import type { Questions } from "../input/questions.ts";
import { CURSOR_MARKER } from "../pi.ts";
import { muted, theme } from "../theme.ts";
import { clean, clip, indent } from "./layout.ts";
import { drawActivity, drawStatus } from "./status.ts";
import { drawColumns } from "./view.ts";

export interface Panel {
  desk: Desk;
  composer: Composer;
  questions: Questions;
  hint(): string | undefined;
  showsKeys(): boolean;
}

const SHELL_HINT = "runs in your shell, outside the sandbox";
const MOST_QUEUED_SHOWN = 3;
const KEY_COLUMN_WIDTH = 38;
/** A quick command shows no spinner. */
const SPINNER_DELAY_MS = 150;

function drawKeys(width: number): string[] {
  const height = Math.ceil(KEYS.length / Math.max(1, Math.floor(width / KEY_COLUMN_WIDTH)));
  const rows = Array.from({ length: height }, (_, row) =>
    KEYS.filter((__, index) => index % height === row).flatMap(([keys, does]) => [keys, muted(`${does}  `)]),
  );
  return indent(drawColumns(rows, width - 2));
}

function drawQueued({ transcript, running }: Desk, width: number): string[] {
  const queued = [...transcript.queued.values()].filter(({ source }) => source === "user");
  if (queued.length === 0) return [];
  const lines = queued
    .slice(-MOST_QUEUED_SHOWN)
    .map(({ parts }) => clip(`${theme.labels.prompt} ${clean(oneLine(textOf(parts), 400))}`, width));
  return [...lines, muted(`  ${queued.length} queued for the next ${running ? "step" : "turn"} · ↑ takes back`)];
}

function drawWork(desk: Desk): string[] {
  const { transcript, working } = desk;
  const [command] = working;
  if (transcript.runningSince !== undefined) return [drawActivity(transcript, transcript.runningSince)];
  return command && Date.now() - command.since > SPINNER_DELAY_MS
    ? [drawActivity(transcript, command.since, command.name)]
    : [];
}

/** In a window too short for it all, the rows around the cursor stay. */
function fit(lines: string[], rows: number): string[] {
  const cursor = lines.findIndex((line) => line.includes(CURSOR_MARKER));
  const start = Math.max(0, Math.min(lines.length - rows, cursor < 0 ? Infinity : cursor - 1));
  return lines.slice(start, start + rows);
}

export function drawPanel(
  { desk, composer, questions, hint, showsKeys }: Panel,
  width: number,
  rows: number,
): string[] {
  const { box, list } = composer.draw(width, !questions.focused);
  const status = desk.status
    ? `  ${drawStatus(desk.status, desk.workspace, width - 3, hint() ?? (composer.isShell() ? SHELL_HINT : undefined))}`
    : "";
  const under = showsKeys() ? drawKeys(width) : list.length > 0 ? list : [status];
  if (!questions.first) return fit(["", ...drawWork(desk), ...drawQueued(desk, width), ...box, ...under], rows);
  const editor = composer.isEmpty() ? [] : [...box, ...under];
  return fit(["", ...questions.draw(width, rows - editor.length - 1), ...editor], rows);
}
