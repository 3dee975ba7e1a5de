// Fitting text to the window. Text from outside passes through `clean` or `exact` before it is styled.
import { count, inert } from "../../../base/text.ts";
import { sliceByColumn, visibleWidth, wrapTextWithAnsi } from "../pi.ts";
import { muted } from "../theme.ts";

const TAB = "    ";

export const clean = (text: string): string => inert(text).replaceAll("\t", TAB);

export const wrap = (text: string, width: number): string[] => wrapTextWithAnsi(text, Math.max(2, width));

export const clip = (text: string, width: number): string =>
  visibleWidth(text) <= width ? text : `${sliceByColumn(text, 0, width - 1, true)}…\x1b[22;39m`;

export const pad = (text: string, width: number): string => text + " ".repeat(Math.max(0, width - visibleWidth(text)));

export const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, visibleWidth(text)), 0);

export const indent = (lines: string[], by = "  "): string[] => lines.map((line) => line && by + line);

/** Wraps text beside a mark, with its later lines under its first. */
export function hang(mark: string, text: string, width: number): string[] {
  const under = " ".repeat(visibleWidth(mark));
  return wrap(text, width - under.length).map((line, index) => (index === 0 ? mark : under) + line);
}

export const more = (hidden: number, what = "more line"): string => muted(`… ${count(hidden, what)} (ctrl+o)`);

/** The first lines, and a last that counts the others. */
export const firstLines = (lines: string[], most: number): string[] =>
  lines.length <= most ? lines : [...lines.slice(0, most - 1), more(lines.length - most + 1)];
