// The user's shell. The daemon holds it, so a reload comes back to the same one.
import type { Terminal as Screen } from "@xterm/xterm";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import type { Result } from "../../../protocol/methods.ts";
import { call, connections } from "../connection.ts";
import type { PaneProps } from "../conversation/live.ts";
import { Button } from "../kit/controls.tsx";
import { openScreen } from "./xterm.ts";

type Opening = Promise<Result<"terminal.open">>;

/** What a phone's keyboard lacks. */
const KEYS = { Esc: "\x1b", Tab: "\t", "Ctrl-C": "\x03", "↑": "\x1b[A", "↓": "\x1b[B" };

/** Joins the screen to the shell, until that exits. The next output is asked for once the last is drawn. */
async function follow(screen: Screen, opening: Opening, signal: AbortSignal): Promise<void> {
  const size = () => ({ columns: screen.cols, rows: screen.rows });
  const send = (work: (terminal: string) => Promise<null>) =>
    opening.then(({ terminal }) => work(terminal)).catch(() => {});
  // Old output may hold questions to the terminal, and late answers would be taken for typing.
  let replaying = false;
  screen.onData(
    (text) => (replaying && text.startsWith("\x1b")) || send((terminal) => call("terminal.write", { terminal, text })),
  );
  screen.onResize(() => send((terminal) => call("terminal.resize", { terminal, ...size() })));
  const opened = await opening;
  for (let after = 0; ;) {
    const { text, end, exited } = await call("terminal.read", { terminal: opened.terminal, after });
    if (signal.aborted) return;
    replaying = after < opened.end;
    await new Promise<void>((drawn) => screen.write(text, drawn));
    [replaying, after] = [false, end];
    if (exited) return;
  }
}

export default function Terminal({ session }: PaneProps) {
  const box = useRef<HTMLDivElement>(null);
  const held = useRef<{ screen: Screen; opening: Opening }>(null);
  const [starts, setStarts] = useState(0);
  const [ending, setEnding] = useState<string>();

  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const screen = openScreen(box.current!, signal);
    setEnding(undefined);
    const opening = call("terminal.open", { session: session.id, columns: screen.cols, rows: screen.rows });
    held.current = { screen, opening };
    screen.focus();
    void follow(screen, opening, signal)
      .then(() => "The shell has ended.", messageOf)
      .then((why) => signal.aborted || setEnding(why));
    return () => leaving.abort();
  }, [session, starts, connections.value]);

  async function restart(): Promise<void> {
    if (!ending) await call("terminal.close", { terminal: (await held.current!.opening).terminal });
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
