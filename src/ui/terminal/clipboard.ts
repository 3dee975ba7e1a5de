// The system's clipboard, through whichever of its programs is there.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { UserError } from "../../base/errors.ts";

const TIMEOUT_MS = 5000;
const { WAYLAND_DISPLAY, DISPLAY, SSH_TTY } = process.env;

const COPIERS = [
  process.platform === "darwin" && !SSH_TTY && ["pbcopy"],
  WAYLAND_DISPLAY && ["wl-copy"],
  DISPLAY && ["xclip", "-selection", "clipboard"],
];
const PASTERS = [
  process.platform === "darwin" && ["osascript", "-e", "the clipboard as «class PNGf»"],
  WAYLAND_DISPLAY && ["wl-paste", "--type", "image/png"],
  DISPLAY && ["xclip", "-selection", "clipboard", "-target", "image/png", "-out"],
];

/** What the first of these programs to succeed has printed. */
async function firstOf(programs: typeof COPIERS, input?: string): Promise<Buffer | undefined> {
  for (const [program, ...args] of programs.filter((each) => Array.isArray(each))) {
    // A copier stays behind to serve the text, and would hold a pipe open.
    const child = spawn(program!, args, { stdio: ["pipe", input ? "ignore" : "pipe", "ignore"], timeout: TIMEOUT_MS });
    child.stdin!.on("error", () => {}).end(input);
    const printing = child.stdout ? buffer(child.stdout) : Buffer.alloc(0);
    const [[code], printed] = await Promise.all([once(child, "exit"), printing]).catch(() => [[1], undefined] as const);
    if (code === 0) return printed;
  }
}

/** Says whether a program took the text. If none did, the terminal is asked to, which works over SSH but gives no answer. */
export async function copyText(text: string): Promise<boolean> {
  if (await firstOf(COPIERS, text)) return true;
  process.stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  return false;
}

export async function pastedPicture(): Promise<Buffer> {
  const printed = await firstOf(PASTERS);
  if (!printed?.length)
    throw new UserError(
      "No picture could be read from the clipboard. On Linux that needs wl-paste or xclip. /image FILE attaches a file.",
    );
  // AppleScript prints the bytes in hexadecimal.
  return process.platform === "darwin" ? Buffer.from(/PNGf(\w*)/.exec(printed.toString())?.[1] ?? "", "hex") : printed;
}
