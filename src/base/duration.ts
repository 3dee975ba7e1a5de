const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** A timer set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A duration from the settings, such as "1h30m", in milliseconds. A bare number is seconds. */
export function toMs(duration: string | number): number {
  const pieces = [...String(duration).matchAll(/([\d.]+) ?(ms|s|m|h|d)?/g)];
  const total = pieces.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit ?? "s"]!, 0);
  return Math.min(total, LONGEST_TIMER_MS);
}

export function formatMs(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes}m${seconds % 60 ? `${seconds % 60}s` : ""}`
    : `${Math.floor(minutes / 60)}h${minutes % 60 ? `${minutes % 60}m` : ""}`;
}
