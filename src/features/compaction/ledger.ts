// Ledgers: what stands in for old steps. One line for each call, and what the model said on the way.
// No tool's output goes into one, because a ledger is sent in the user's role.
import { count, oneLine } from "../../base/text.ts";
import type { CallResult } from "../../plugin/model.ts";
import { textTokens } from "../../plugin/tokens.ts";
import { textOf } from "../../protocol/parts.ts";
import { type Entry, idOfCall, LEDGER_TAG } from "./history.ts";

const COMMAND_CHARS = 60;
const SAID_CHARS = 1200;
const SAID = /^\[#\d+ said\] /;
const CHANGE = /^\[#[\d.]+ (?:edit|write|apply_patch) (.+): (?:ok|\d+ lines)\]$/;
const OLDER = "Older steps are left out.";
const CHANGED = " They changed: ";

/** The tokens that all ledgers together may spend on each kind of line. */
export interface Allowance {
  receipts: number;
  said: number;
}

/** What the model said holds its findings, so it outlasts the receipts. */
export const allowanceFor = (room: number): Allowance => ({
  receipts: Math.min(4000, room / 16),
  said: Math.min(8000, room / 12),
});

export function linesOf({ kind, seq, message, results }: Entry): string[] {
  const text = textOf(message.parts).trim();
  if (kind === "ledger") return text.split("\n").slice(1, -1);
  if (message.role === "user") return [`[#${seq} notice from ${message.source}]`];
  const receipts = results.map((result, index) => receipt(idOfCall(seq, index, results.length), result));
  return text ? [`[#${seq} said] ${oneLine(text, SAID_CHARS)}`, ...receipts] : receipts;
}

function receipt(id: string, { name, target, parts, isError }: CallResult): string {
  const lines = textOf(parts).trimEnd().split("\n").length;
  const size = parts.some(({ type }) => type === "media") ? "media" : lines > 1 && count(lines, "line");
  const outcome = isError ? "failed" : size || "ok";
  // A path cut short would be of no use.
  const about = name === "bash" ? oneLine(target, COMMAND_CHARS) : target;
  return `[${id} ${oneLine(name, 64)}${about && ` ${about}`}: ${outcome}]`;
}

export const ledgerText = (lines: string[], canRecall: boolean): string =>
  [
    `${LEDGER_TAG} Your earlier steps, collapsed.${canRecall ? " recall returns any by its id." : ""}`,
    ...lines,
    "</receipts>",
  ].join("\n");

const kindOfLine = (line: string) => (SAID.test(line) ? "said" : line.startsWith(OLDER) ? undefined : "receipts");

/** Ledgers may grow to half as much again as their allowance, so that thinning them, which voids their cache, is rare. */
export function overgrown(lines: string[], allowance: Allowance): boolean {
  const spent = { receipts: 0, said: 0 };
  for (const line of lines) {
    const kind = kindOfLine(line);
    if (kind) spent[kind] += textTokens(line);
  }
  return spent.receipts > 1.5 * allowance.receipts || spent.said > 1.5 * allowance.said;
}

/** Keeps the newest lines that the allowance pays for. Of the rest, each ledger keeps only which files changed. */
export function thin(ledgers: string[][], allowance: Allowance): string[][] {
  const left = { ...allowance };
  const thinOne = (lines: string[]) => {
    const kept: string[] = [];
    const changed = new Set<string>();
    for (const line of lines.toReversed()) {
      const kind = kindOfLine(line);
      if (kind && (left[kind] -= textTokens(line)) >= 0) kept.push(line);
      else for (const path of changedIn(line)) changed.add(path);
    }
    if (kept.length === lines.length) return lines;
    const paths = oneLine([...changed].join(", "), Math.floor(allowance.receipts));
    return [OLDER + (paths && CHANGED + paths), ...kept.reverse()];
  };
  return ledgers.toReversed().map(thinOne).reverse();
}

function changedIn(line: string): string[] {
  const paths = line.startsWith(OLDER) ? line.slice((OLDER + CHANGED).length) : CHANGE.exec(line)?.[1];
  return paths ? paths.split(", ") : [];
}
