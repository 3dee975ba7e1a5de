// The parts of pi-tui that the first frame needs. Its index would bring in all the others.
export { backgroundAnsi, foregroundAnsi, parseColor } from "@earendil-works/pi-tui/dist/colors.js";
export { Editor } from "@earendil-works/pi-tui/dist/components/editor.js";
export { Input } from "@earendil-works/pi-tui/dist/components/input.js";
export { fuzzyFilter } from "@earendil-works/pi-tui/dist/fuzzy.js";
export { decodePrintableKey, isKeyRelease, parseKey } from "@earendil-works/pi-tui/dist/keys.js";
export { parseOscColorResponse } from "@earendil-works/pi-tui/dist/terminal-colors.js";
export { setCapabilities } from "@earendil-works/pi-tui/dist/terminal-image.js";
export { ProcessTerminal } from "@earendil-works/pi-tui/dist/terminal.js";
export { CURSOR_MARKER, FAKE_CURSOR_END, FAKE_CURSOR_START } from "@earendil-works/pi-tui/dist/tui.js";
export { sliceByColumn, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";
