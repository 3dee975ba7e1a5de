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
