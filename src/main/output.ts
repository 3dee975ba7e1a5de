import type { View } from "../protocol/views.ts";
import { viewText } from "../ui/print/view.ts";

export const printLine = (text: string): void => void process.stdout.write(`${text}\n`);

export const printView = (view: View): void => printLine(viewText(view));

/** Prints a listing for people, or its data for `--json`. */
export function printListing(json: boolean | undefined, data: unknown, view: () => View): void {
  if (json) printLine(JSON.stringify(data, null, 2));
  else printView(view());
}
