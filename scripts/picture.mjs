// An emulator's window as a PNG.
import sharp from "sharp";

const [CELL_WIDTH, CELL_HEIGHT, MARGIN] = [9, 19, 12];
const escape = (text) => text.replace(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`);
const hex = (colour) => `#${colour.toString(16).padStart(6, "0")}`;

/** Draws true colours only. */
export function picture({ terminal, light }, rows = terminal.rows) {
  const [ink, paper] = light ? ["#24292f", "#ffffff"] : ["#d8dadf", "#16181d"];
  const buffer = terminal.buffer.active;
  const [backs, glyphs] = [[], []];
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < terminal.cols; column++) {
      const cell = buffer.getLine(buffer.baseY + row).getCell(column);
      const [x, y] = [MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT];
      const colours = [cell.isFgRGB() ? hex(cell.getFgColor()) : ink, cell.isBgRGB() ? hex(cell.getBgColor()) : paper];
      const [front, back] = cell.isInverse() ? colours.reverse() : colours;
      const box = (fill, top, width, height) =>
        `<rect x="${x}" y="${y + top}" width="${width}" height="${height}" fill="${fill}" shape-rendering="crispEdges"/>`;
      if (back !== paper) backs.push(box(back, 0, CELL_WIDTH, CELL_HEIGHT));
      if (row === buffer.cursorY && column === buffer.cursorX && column > 0)
        glyphs.push(box(ink, 1, 2, CELL_HEIGHT - 2));
      const style = `${cell.isBold() ? ' font-weight="bold"' : ""}${cell.isItalic() ? ' font-style="italic"' : ""}`;
      if (cell.getChars() === "─") glyphs.push(box(front, 9, CELL_WIDTH, 1));
      else if (cell.getChars().trim())
        glyphs.push(`<text x="${x}" y="${y + 14}" fill="${front}"${style}>${escape(cell.getChars())}</text>`);
    }
  }
  const size = `width="${terminal.cols * CELL_WIDTH + 2 * MARGIN}" height="${rows * CELL_HEIGHT + 2 * MARGIN}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="DejaVu Sans Mono" font-size="15"><rect ${size} fill="${paper}"/>${backs.join("")}${glyphs.join("")}</svg>`;
  return sharp(Buffer.from(svg)).png({ palette: true });
}
