// Numbers for people, without Intl, which is slow to load.

/** 950, 12.3k, 1.2M */
export function formatCount(amount: number): string {
  if (amount < 1000) return String(Math.round(amount));
  return amount < 999_950 ? `${Number((amount / 1000).toFixed(1))}k` : `${Number((amount / 1e6).toFixed(1))}M`;
}

/** 12 bytes, 1.5 KB, 2 MB */
export function formatBytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  return `${Number((size / 1024 ** power).toFixed(1))} ${["bytes", "KB", "MB", "GB"][power]}`;
}

export const formatCost = (dollars: number | null): string =>
  dollars === null ? "unknown" : `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 4 : 2)}`;

export const formatBar = (share: number, width: number): string => "█".repeat(share * width).padEnd(width, "░");

/** The local date, as 2027-01-02. */
export const formatDay = (at: number): string => localIso(at).slice(0, 10);

/** The local date and time, as 2027-01-02 09:30. */
export const formatTime = (at: number): string => localIso(at).slice(0, 16).replace("T", " ");

const localIso = (at: number) => new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString();
