// A list to choose from, for dialogs and completion.
import { oneLine } from "../../../base/text.ts";
import { clean, clip, hang, pad, widest, wrap } from "../draw/layout.ts";
import { exact } from "../../shared/exact.ts";
import { bold, muted, paint } from "../theme.ts";

export interface Row {
  label: string;
  detail?: string;
}

const STEPS: Record<string, number> = { up: -1, "ctrl+p": -1, down: 1, "ctrl+n": 1 };
const PAGES: Record<string, number> = { pageUp: -10, pageDown: 10 };

/** Where a key moves the selection to, or `undefined` for a key that does not. */
export function moved(selected: number, length: number, key = ""): number | undefined {
  if (Object.hasOwn(STEPS, key)) return (selected + STEPS[key]! + length) % length || 0;
  if (Object.hasOwn(PAGES, key)) return Math.max(0, Math.min(length - 1, selected + PAGES[key]!));
}

const marker = (chosen: boolean) => (chosen ? paint("accent", "❯ ") : "  ");
const styled = (label: string, chosen: boolean) => (chosen ? bold(paint("accent", label)) : label);

/** One line for each row, in a window of at most `height` lines that follows the selection. */
export function drawRows(rows: Row[], selected: number, width: number, height: number): string[] {
  const shown = rows.length > height ? Math.max(1, height - 1) : rows.length;
  const first = Math.max(0, Math.min(selected - (shown >> 1), rows.length - shown));
  const flat = (text = "") => clean(oneLine(text, 2 * width));
  const window = rows
    .slice(first, first + shown)
    .map(({ label, detail }) => ({ label: flat(label), detail: flat(detail) }));
  const detailWidth = Math.min(widest(window.map(({ detail }) => detail)), width >> 1);
  const labelWidth = Math.min(widest(window.map(({ label }) => label)), width - 4 - detailWidth);
  const lines = window.map(({ label, detail }, index) => {
    const chosen = first + index === selected;
    return `${marker(chosen)}${pad(styled(clip(label, labelWidth), chosen), labelWidth)}  ${muted(detail)}`.trimEnd();
  });
  return shown < rows.length ? [...lines, muted(`  ${Math.max(0, selected) + 1} of ${rows.length}`)] : lines;
}

/** Numbered, and with nothing cut short: a detail may be the rule that the choice would save. */
export function drawChoices(rows: Row[], selected: number, width: number): string[] {
  const labels = rows.map(({ label }) => clean(label));
  const labelWidth = widest(labels.filter((_, index) => rows[index]!.detail));
  return rows.flatMap(({ detail }, index) => {
    const start = marker(index === selected) + muted(`${index + 1}. `);
    const label = styled(labels[index]!, index === selected);
    if (!detail) return hang(start, label, width);
    const about = muted(clean(exact(detail)));
    if (labelWidth < width / 2) return hang(`${start}${pad(label, labelWidth)}  `, about, width);
    return [...hang(start, label, width), ...wrap(about, width - 5).map((line) => `     ${line}`)];
  });
}
