// Paints on the terminal's own screen. Finished lines are written once and scroll away; only the live rows under them are redrawn.
// pi-tui's renderers would keep every line, and clear the scrollback to change one that has left the window.
import { clip, wrap } from "./draw/layout.ts";
import { CURSOR_MARKER, FAKE_CURSOR_END, FAKE_CURSOR_START, visibleWidth } from "./pi.ts";

// A frame appears at once. Wrapping is off within it, so a terminal that measures a character differently cannot shift the rows.
const BEGIN = "\x1b[?2026h\x1b[?25l\x1b[?7l";
const END = "\x1b[?7h\x1b[?2026l";
/** More rows than any window has. */
const REMEMBERED_ROWS = 500;

export type Painter = ReturnType<typeof createPainter>;

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");

export function createPainter(write: (output: string) => void) {
  let live: string[] = [];
  let cursor = { row: 0, column: 0 };
  /** The widths of the last finished lines. */
  let above: number[] = [];
  /** Moves to where the next frame must start afresh. */
  let restart: string | undefined;

  function paint(finished: string[], nextLive: string[], columns: number): void {
    const done = finished.flatMap((line) => (visibleWidth(line) > columns ? wrap(line, columns) : line));
    const cursorRow = nextLive.findIndex((line) => line.includes(CURSOR_MARKER));
    const cursorColumn = visibleWidth(nextLive[cursorRow]?.split(CURSOR_MARKER)[0] ?? "");
    // The terminal's own cursor is used, so that input methods and screen readers can follow it.
    const plain = (line: string) =>
      line.replace(CURSOR_MARKER, "").replace(FAKE_CURSOR_START, "").replace(FAKE_CURSOR_END, "");
    const rows = [...done, ...nextLive.map((line) => clip(plain(line), columns))];

    let output = restart ?? "";
    let at = cursor.row;
    const moveTo = (row: number) => {
      // A new line, unlike a move down, scrolls at the bottom of the window.
      output += `\r${row < at ? up(at - row) : "\n".repeat(row - at)}`;
      at = row;
    };
    for (const [row, line] of rows.entries()) {
      if (line === live[row]) continue;
      moveTo(row);
      output += `\x1b[2K${line}\x1b[0m`;
    }
    if (rows.length < live.length) {
      moveTo(rows.length);
      output += "\x1b[J";
    } else if (restart !== undefined) {
      // Rows of an unknown number may be left below.
      moveTo(rows.length - 1);
      output += `\x1b[J${rows.at(-1)}\x1b[0m`;
    }
    const next = { row: cursorRow < 0 ? nextLive.length - 1 : cursorRow, column: Math.min(cursorColumn, columns - 1) };
    if (!output && done.length === 0 && next.row === cursor.row && next.column === cursor.column) return;
    moveTo(done.length + next.row);
    write(`${BEGIN}${output}\x1b[${next.column + 1}G${cursorRow < 0 ? "" : "\x1b[?25h"}${END}`);

    above = [...above, ...done.slice(-REMEMBERED_ROWS).map(visibleWidth)].slice(-REMEMBERED_ROWS);
    [live, cursor, restart] = [rows.slice(done.length), next, undefined];
  }

  function forget(move: string): void {
    [live, cursor, restart] = [[], { row: 0, column: 0 }, (restart ?? "") + move];
  }

  return {
    /** The live rows must be at least one, and fit the window. */
    paint,
    /** The next frame replaces all that is ours in the window, which the terminal may have wrapped anew to `columns`. */
    takeBackWindow(columns: number): void {
      const widths = [...above, ...live.slice(0, cursor.row).map(visibleWidth)];
      forget(up(widths.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / columns)), 0)));
      above = [];
    },
    /** The next frame draws every live row again. */
    takeBackLive: (): void => forget(up(cursor.row)),
    /** Erases the live rows, and leaves the cursor at their start for another program. */
    release(): void {
      write(`\r${restart ?? up(cursor.row)}\x1b[J\x1b[?25h`);
      restart = undefined;
      forget("");
    },
    /** What has been finished so far is no longer ours to draw again. */
    disown: (): void => void (above = []),
    /** The next frame starts at the top of the window. */
    goHome(): void {
      forget("\x1b[H");
      above = [];
    },
  };
}
