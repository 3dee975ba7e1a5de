// The user's shell. The daemon holds it, so a reload comes back to the same one.
import type { Terminal as Screen } from "@xterm/xterm";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { call, connections } from "../connection.ts";
import type { PaneProps } from "../conversation/live.ts";
import { Button } from "../kit/controls.tsx";
import { openScreen } from "./xterm.ts";

/** What a phone's keyboard lacks. */
const KEYS = { Esc: "\x1b", Tab: "\t", "Ctrl-C": "\x03", "↑": "\x1b[A", "↓": "\x1b[B" };

/** Shows the shell's output until it exits. The next piece is asked for once the last is drawn. */
async function follow(screen: Screen, terminal: string, signal: AbortSignal): Promise<void> {
  const show = (text: string) => new Promise<void>((drawn) => screen.write(text, drawn));
  const resize = () => call("terminal.resize", { terminal, columns: screen.cols, rows: screen.rows }).catch(() => {});
  screen.onResize(resize);
  for (let after = 0; ;) {
    const { text, end, exited } = await call("terminal.read", { terminal, after });
    if (signal.aborted) return;
    await show(text);
    // Old output may hold questions to the terminal, and late answers would be taken for typing.
    if (after === 0 && end > 0)
      screen.onData((keys) => call("terminal.write", { terminal, text: keys }).catch(() => {}));
    if (exited) return;
    after = end;
  }
}

export default function Terminal({ session }: PaneProps) {
  const box = useRef<HTMLDivElement>(null);
  const held = useRef<{ screen: Screen; terminal: string }>(null);
  const [starts, setStarts] = useState(0);
  const [ending, setEnding] = useState<string>();

  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const screen = openScreen(box.current!, signal);
    setEnding(undefined);
    async function run(): Promise<string> {
      const terminal = await call("terminal.open", { session: session.id, columns: screen.cols, rows: screen.rows });
      held.current = { screen, terminal };
      if (!signal.aborted) await follow(screen, terminal, signal);
      return "The shell has ended.";
    }
    screen.focus();
    void run()
      .catch(messageOf)
      .then((why) => signal.aborted || setEnding(why));
    return () => leaving.abort();
  }, [session, starts, connections.value]);

  async function restart(): Promise<void> {
    if (!ending && held.current) await call("terminal.close", { terminal: held.current.terminal });
    setStarts(starts + 1);
  }

  return (
    <>
      <div class="console grow">
        <div ref={box} />
      </div>
      <div class="pane-bar below row">
        <span class={ending ? "grow" : "muted small grow clip roomy"} role="status">
          {ending ?? "Your own shell, outside the sandbox. Shift+Tab leaves it."}
        </span>
        {!ending &&
          Object.entries(KEYS).map(([name, keys]) => (
            <button
              class="key"
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => held.current?.screen.input(keys)}
            >
              {name}
            </button>
          ))}
        <Button kind={ending ? "primary" : "quiet"} onClick={restart}>
          Restart
        </Button>
      </div>
    </>
  );
}
