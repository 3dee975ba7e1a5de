// A line of a trace, for the terminal.
import { formatMs } from "../../base/duration.ts";
import type { TraceLine } from "../../client/trace.ts";

export function formatTrace(at: number, { layer, direction, text, ms }: TraceLine): string {
  const time = `${new Date(at).toTimeString().slice(0, 8)}.${String(at % 1000).padStart(3, "0")}`;
  return `${time}  ${layer.padEnd(7)} ${(direction ?? "").padEnd(3)} ${(ms === undefined ? "" : formatMs(ms)).padStart(7)}  ${text}`;
}
