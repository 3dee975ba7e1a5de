// Ctrl+O: the conversation with nothing folded, on the alternate screen. Blocks are drawn only as they are scrolled to.
import { type Block, drawBlock } from "./draw/block.ts";
import { muted, paint } from "./theme.ts";

export type Pager = ReturnType<typeof createPager>;

const CLOSING = new Set(["escape", "q", "ctrl+o", "ctrl+c"]);
/** How many pages and lines each key goes back by. They are those of `less`. */
const MOVES: [keys: string, by: [pages: number, lines?: number]][] = [
  ["up k", [0, 1]],
  ["down j enter", [0, -1]],
  ["ctrl+u", [0.5]],
  ["ctrl+d", [-0.5]],
  ["pageUp b", [1]],
  ["pageDown space", [-1]],
  ["home g", [1e9]],
  ["end G shift+g", [-1e9]],
];

/** With `fromTop`, it opens at the start of the last block, and otherwise at its end. */
export function createPager(blocks: Block[], fromTop: boolean) {
  /** The lines drawn so far, the last first. */
  let reversed: string[] = [];
  let [undrawn, drawnFor, page] = [blocks.length, 0, 1];
  /** How many lines lie below the window. */
  let below: number | undefined = fromTop ? undefined : 0;

  function drawUntil(length: number, width: number): void {
    for (; undrawn > 0 && reversed.length < length; undrawn--)
      for (const line of drawBlock(blocks[undrawn - 1]!, blocks[undrawn - 2], width, true).reverse())
        reversed.push(line);
  }

  return {
    /** Says whether it stays open. */
    onKey(key = ""): boolean {
      const [pages = 0, lines = 0] = MOVES.find(([keys]) => keys.split(" ").includes(key))?.[1] ?? [];
      below = Math.max(0, (below ?? 0) + Math.trunc(pages * page) + lines);
      return !CLOSING.has(key);
    },
    draw(width: number, rows: number, waiting: boolean): string[] {
      if (width !== drawnFor) [reversed, undrawn, drawnFor] = [[], blocks.length, width];
      page = Math.max(1, rows - 1);
      drawUntil(1, width);
      below ??= Math.max(0, reversed.length - page);
      drawUntil(below + page, width);
      below = Math.max(0, Math.min(below, reversed.length - page));
      const lines = reversed.slice(below, below + page).reverse();
      const position = below > 0 ? ` · ${below} below` : "";
      const footer = `${waiting ? paint("warning", "A question waits · ") : ""}${muted(`↑↓ pgup pgdn home end scroll · esc closes${position}`)}`;
      return [...lines, ...Array<string>(page - lines.length).fill(""), footer].slice(-rows);
    },
  };
}
