// Long work that someone is watching.
import { formatBar, formatBytes } from "../../base/format.ts";
import type { PluginApi } from "../../plugin/plugin.ts";

export interface Job {
  api: PluginApi;
  signal: AbortSignal;
  /** One line that replaces the last. */
  status(text: string): void;
}

const WIDTH = 16;
const REDRAW_MS = 200;
/** A log that shows no live line gets one this often. */
const NOTE_MS = 30_000;

/** Gives a function to call with the bytes done so far. */
export function bar({ api, status }: Job, title: string, total: number): (done: number) => void {
  let drawnAt = 0;
  let notedAt = Date.now();
  return (done) => {
    if (Date.now() - drawnAt < REDRAW_MS) return;
    drawnAt = Date.now();
    const share = Math.min(1, done / total);
    const figures = `${Math.floor(share * 100)}% of ${formatBytes(total)}`;
    status(`${formatBar(share, WIDTH)} ${figures} · ${title}`);
    if (api.attended || drawnAt - notedAt < NOTE_MS) return;
    notedAt = drawnAt;
    api.note(`${title}: ${figures}`);
  };
}
