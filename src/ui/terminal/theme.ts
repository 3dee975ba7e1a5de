// The theme in use. Drawing code reads it from here.
import { backgroundAnsi, foregroundAnsi, parseColor } from "./pi.ts";
import dark from "./themes/dark.json";
import light from "./themes/light.json";

export type Theme = typeof dark;
export type Colour = keyof Theme["colors"];
export type Background = keyof Theme["backgrounds"];

export const BUILT_IN_THEMES = { dark, light: { ...dark, ...light } };

const { NO_COLOR, COLORTERM = "", TERM = "" } = process.env;
export const colourless = Boolean(NO_COLOR);
const mode =
  /truecolor|24bit/.test(COLORTERM) || /kitty|ghostty|alacritty|direct/.test(TERM) ? "truecolor" : "256color";

export let theme: Theme = dark;
const codes = new Map<string, string>();

export function useTheme(next: Theme): void {
  theme = next;
  codes.clear();
}

function code(key: string, make: () => string): string {
  if (!codes.has(key)) codes.set(key, make());
  return codes.get(key)!;
}

export function paint(colour: Colour, text: string): string {
  if (colourless || !text) return text;
  return `${code(colour, () => foregroundAnsi(parseColor(theme.colors[colour]), mode))}${text}\x1b[39m`;
}

/** The code that starts a background. */
export const behind = (name: Background): string =>
  colourless ? "" : code(`behind ${name}`, () => backgroundAnsi(parseColor(theme.backgrounds[name]), mode));

/** Fills the rest of the row by erasing it, so that a copy of the text has no spaces after it. */
export const band = (name: Background, text: string): string =>
  colourless ? text : `${behind(name)}\x1b[K${text}\x1b[49m`;

const style = (on: number, off: number) => (text: string) => `\x1b[${on}m${text}\x1b[${off}m`;
export const bold = style(1, 22);
export const italic = style(3, 23);
export const underline = style(4, 24);
export const strikethrough = style(9, 29);
export const muted = (text: string): string => paint("muted", text);
