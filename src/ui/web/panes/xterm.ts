// xterm.js, in the page's colours and within its content security policy.
import { FitAddon } from "@xterm/addon-fit";
import { type ITheme, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { styleNonce } from "../kit/adopt.ts";

const HUES = { red: "error", green: "success", yellow: "warning", blue: "name", magenta: "keyword", cyan: "type" };
const COLOURS = {
  background: "bg",
  foreground: "text",
  cursor: "accent",
  cursorAccent: "bg",
  selectionBackground: "edge",
  ...HUES,
};

/** xterm.js writes `<style>` elements and `style` attributes. The policy takes the first with a nonce, and the second through the CSSOM. */
function createElement(name: string): HTMLElement {
  const element = Document.prototype.createElement.call(document, name);
  if (name === "style") element.nonce = styleNonce();
  if (name === "span")
    element.setAttribute = (key, value) =>
      key === "style" ? (element.style.cssText = value) : Element.prototype.setAttribute.call(element, key, value);
  return element;
}

/** It takes no variables, so each is resolved on an element. */
function themeAt(element: HTMLElement): ITheme {
  const resolve = (token: string) => ((element.style.color = `var(--${token})`), getComputedStyle(element).color);
  return Object.fromEntries(Object.entries(COLOURS).map(([name, token]) => [name, resolve(token)]));
}

/** Fills `box` until `signal` aborts. */
export function openScreen(box: HTMLElement, signal: AbortSignal): Terminal {
  // Its `documentOverride` does not reach all that it makes.
  document.createElement = createElement;
  const screen = new Terminal({
    theme: themeAt(box),
    fontFamily: getComputedStyle(box).getPropertyValue("--mono"),
    fontSize: 13,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
  });
  const fit = new FitAddon();
  screen.loadAddon(fit);
  screen.open(box);
  fit.fit();
  // Tab is the shell's, so the keyboard needs another way out.
  screen.attachCustomKeyEventHandler(({ key, shiftKey }) => !(key === "Tab" && shiftKey));

  const paint = () => (screen.options.theme = themeAt(box));
  const [size, theme] = [new ResizeObserver(() => fit.fit()), new MutationObserver(paint)];
  size.observe(box);
  theme.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint, { signal });
  signal.addEventListener("abort", () => (size.disconnect(), theme.disconnect(), screen.dispose()));
  return screen;
}
