// The terminal's modes and what it reports. However the process ends, the modes are put back.
import { steadyNow } from "../../base/clock.ts";
import { inert, oneLine } from "../../base/text.ts";
import { isKeyRelease, parseOscColorResponse, ProcessTerminal } from "./pi.ts";

// Focus reports and the window's title, which is kept on the terminal's own stack.
const ENTER = "\x1b[?1004h\x1b[22;0t";
const LEAVE = "\x1b[?1004l\x1b[23;0t\x1b[0m\x1b[?25h";
const ASK_BACKGROUND = "\x1b]11;?\x07";

/** How long a terminal may take to answer. */
const ANSWER_MS = 200;

const CYRILLIC = "йцукенгшщзфывапролдячсмить";
const LATIN = "qwertyuiopasdfghjklzxcvbnm";

/** Some terminals report Ctrl with a Cyrillic letter, and not which key that is on a Latin layout. */
function onLatinLayout(data: string): string {
  const [, letter, otherLetter] = /^\x1b\[(?:(\d+);5u|27;5;(\d+)~)$/.exec(data) ?? [];
  const latin = LATIN[CYRILLIC.indexOf(String.fromCharCode(Number(letter ?? otherLetter)))];
  return latin ? `\x1b[${latin.charCodeAt(0)};5u` : data;
}

export interface TtyListener {
  onKey(data: string): void;
  onResize(): void;
  onBackground(light: boolean): void;
  /** The process is about to die. Leave the screen fit for its last words. */
  onDeath(): void;
}

export type Tty = ReturnType<typeof createTty>;

export function createTty({ onKey, onResize, onBackground, onDeath }: TtyListener) {
  const terminal = new ProcessTerminal();
  const write = (output: string) => void process.stdout.write(output);
  let [held, heldAt] = [false, 0];
  let title = "";
  /** Unknown in a terminal that does not say. */
  let focused: boolean | undefined;

  function onInput(data: string): void {
    const colour = data.startsWith("\x1b]") && parseOscColorResponse(data)?.rgb;
    if (colour) onBackground(0.299 * colour.r + 0.587 * colour.g + 0.114 * colour.b > 128);
    else if (data === "\x1b[I" || data === "\x1b[O") focused = data === "\x1b[I";
    // Two quick presses of Escape arrive as one sequence.
    else if (data === "\x1b\x1b") for (const key of data) onKey(key);
    else if (!isKeyRelease(data)) onKey(onLatinLayout(data));
  }

  function hold(): void {
    [held, heldAt] = [true, steadyNow()];
    terminal.start(onInput, onResize);
    write(ENTER);
    if (title) terminal.setTitle(title);
  }

  function letGo(): void {
    if (!held) return;
    held = false;
    write(LEAVE);
    terminal.stop();
  }

  function die(): void {
    if (held) onDeath();
    letGo();
  }

  // A window that has closed fails every call. The hang-up signal then ends the session in good order.
  for (const stream of [process.stdin, process.stdout]) stream.on("error", () => {});
  process.on("uncaughtExceptionMonitor", die).on("exit", die);
  // The answer comes before that to `start`'s own query, in any terminal that gives one.
  process.stdin.setRawMode(true);
  write(ASK_BACKGROUND);
  hold();

  return {
    terminal,
    write,
    hold,
    /** Neither the release of the last key nor a late answer to a query must reach the next program. */
    async letGo(): Promise<void> {
      if (held && (terminal.kittyProtocolActive || steadyNow() - heldAt < ANSWER_MS)) await terminal.drainInput();
      letGo();
      process.stdin.setRawMode(false);
    },
    entitle(text: string): void {
      if (text !== title && held) terminal.setTitle((title = inert(text)));
    },
    /** A bell and a desktop notification. `urgent` sends them even if the user may be looking. */
    notify(text: string, urgent: boolean): void {
      if (focused === false || (urgent && !focused)) write(`\x1b]9;snaffle: ${oneLine(inert(text))}\x07\x07`);
    },
  };
}
