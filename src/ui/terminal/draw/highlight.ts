// Colours for code.
import { type Highlighter, loaderFor, LONGEST_CODE } from "../../shared/syntax.ts";
import { colourless, paint } from "../theme.ts";
import { lazy } from "./lazy.ts";

const highlighters = new Map<unknown, () => Highlighter>();

/** `language` is a fence's word or a file's name. No colour runs on from one line to the next. */
export function highlight(code: string, language = ""): string {
  const load = loaderFor(language);
  if (!load || colourless || code.length > LONGEST_CODE) return code;
  if (!highlighters.has(load)) highlighters.set(load, lazy(load));
  const pieces = highlighters.get(load)!()(code);
  return pieces.map(({ text, colour }) => (colour ? paint(colour, text) : text)).join("");
}
