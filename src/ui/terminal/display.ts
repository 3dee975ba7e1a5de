// When to draw a frame, and on which screen. Nothing here runs, and no timer is set, while nothing changes.
import { steadyNow } from "../../base/clock.ts";
import type { Feed } from "./feed.ts";
import type { Pager } from "./pager.ts";
import { createPainter, type Painter } from "./painter.ts";
import type { Tty } from "./tty.ts";

export interface Scene {
  feed(): Feed;
  panel(width: number, rows: number): string[];
  /** In how many milliseconds the panel will look different by itself, if it will. */
  changesIn(): number | undefined;
  questionWaits(): boolean;
}

/** Streamed text is gathered for this long. A key is echoed at once. */
const FRAME_MS = 25;
/** A window is dragged through many sizes. */
const RESIZE_MS = 40;
/** Narrower windows are laid out as this, and the screen wraps or clips what overhangs. */
const NARROWEST = 12;
// With the second mode, the mouse wheel sends arrow keys.
const [ENTER_PAGER, LEAVE_PAGER] = ["\x1b[?1049h\x1b[?1007h\x1b[H", "\x1b[?1007l\x1b[?1049l"];

export function createDisplay({ terminal, write }: Tty, scene: Scene) {
  const screen = createPainter(write);
  let paging: { pager: Pager; screen: Painter } | undefined;
  let timer: NodeJS.Timeout | undefined;
  let due = Infinity;
  let [paused, resizing, stale] = [false, false, false];
  let columns = terminal.columns;

  function paintMain(width: number, rows: number): void {
    const feed = scene.feed();
    const panel = scene.panel(width, rows);
    const live = [...feed.live(width), ...panel].slice(-rows);
    const finished = [...(stale ? feed.again(rows - live.length, width) : []), ...feed.fresh(width)];
    if (stale) screen.takeBackWindow(terminal.columns);
    screen.paint(finished, live, terminal.columns);
    feed.markPainted();
    stale = false;
  }

  function frame(): void {
    clearTimeout(timer);
    [due, resizing] = [Infinity, false];
    if (paused) return;
    const width = Math.max(NARROWEST, terminal.columns);
    try {
      if (paging)
        return paging.screen.paint(
          [],
          paging.pager.draw(width, terminal.rows, scene.questionWaits()),
          terminal.columns,
        );
      paintMain(width, terminal.rows);
    } catch (thrown) {
      if (!(thrown instanceof Promise)) throw thrown;
      return void thrown.then(frame);
    }
    const next = scene.changesIn();
    if (next !== undefined) request(next);
  }

  /** Draws a frame within `ms`. With 0, that is as soon as the keys that came together have been read. */
  function request(ms = FRAME_MS): void {
    const at = steadyNow() + ms;
    if (at >= due || resizing) return;
    clearTimeout(timer);
    due = at;
    if (ms === 0) setImmediate(frame);
    else timer = setTimeout(frame, ms);
  }

  function closePager(): void {
    if (paging) write(`${LEAVE_PAGER}\x1b[?25h`);
    paging = undefined;
  }

  function pause(): void {
    closePager();
    screen.release();
    paused = true;
  }

  return {
    screen,
    frame,
    request,
    pause,
    closePager,
    pager: (): Pager | undefined => paging?.pager,
    openPager(pager: Pager): void {
      write(ENTER_PAGER);
      paging = { pager, screen: createPainter(write) };
    },
    resume(): void {
      [paused, columns] = [false, terminal.columns];
      request(0);
    },
    /** Draws the whole window again, as after a change of theme. The scrollback is never touched. */
    redraw(): void {
      stale = true;
      request(0);
    },
    onResize(): void {
      paging?.screen.goHome();
      if (terminal.columns === columns && !stale) screen.takeBackLive();
      else stale = true;
      clearTimeout(timer);
      [columns, resizing, timer] = [terminal.columns, true, setTimeout(frame, RESIZE_MS)];
    },
  };
}
