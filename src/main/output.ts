import { inert } from "../base/text.ts";
import type { View } from "../protocol/views.ts";
import { viewText } from "../ui/print/view.ts";

export const printLine = (text: string): void => void process.stdout.write(`${text}\n`);

export const printJson = (data: unknown): void => printLine(JSON.stringify(data, null, 2));

/** A line for people, on standard error. */
export const say = (text: string): void => void process.stderr.write(`${inert(text)}\n`);

export const printView = (view: View): void => printLine(viewText(view));

/** Prints a listing for people, or its data for `--json`. */
export function printListing(json: boolean | undefined, data: unknown, view: () => View): void {
  if (json) printJson(data);
  else printView(view());
}

export const printText = (json: boolean | undefined, data: unknown, text: string): void =>
  printListing(json, data, () => ({ type: "text", text }));

/** Prints what came of taking something back, and gives the exit code. */
export function printOutcome({ text, done }: { text: string; done: "wholly" | "partly" | "not" }): number {
  (done === "not" ? say : printLine)(inert(text));
  return done === "wholly" ? 0 : 1;
}

/** A listing with a row for each item. `none` is said in place of an empty table. */
export function printTable<Item>(
  json: boolean | undefined,
  items: Item[],
  columns: string[],
  row: (item: Item) => string[],
  none = "",
): void {
  if (none && items.length === 0 && !json) printLine(none);
  else printListing(json, items, () => ({ type: "table", columns, rows: items.map(row) }));
}
