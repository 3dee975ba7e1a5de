import { formatDay } from "../../../base/format.ts";

/** now, 5m, 3h, 6d, then the date. */
export function ago(at: number): string {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  return minutes < 7 * 24 * 60 ? `${Math.floor(minutes / 24 / 60)}d` : formatDay(at);
}

export const folderName = (path: string): string => path.split("/").findLast(Boolean) ?? path;
