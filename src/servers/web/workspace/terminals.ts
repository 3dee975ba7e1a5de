// The user's shell, one for each workspace. It outlives the page, and ends with the daemon.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createRequire } from "node:module";
import type * as Pty from "@lydell/node-pty";
import { UserError } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { tail } from "../../../base/text.ts";
import type { Onlooker } from "./onlooker.ts";

const KEPT_CHARACTERS = 200_000;
const WAIT_MS = 5000;

interface Size {
  columns: number;
  rows: number;
}
interface Order {
  start?: { cwd: string; env: Record<string, string> };
  size?: Size;
  text?: string;
}

/**
 * The whole of a process that holds one pseudo-terminal. node-pty leaves that open across `exec`. Were it the daemon's,
 * each command that the agent ran would inherit it, and could type into a shell that no sandbox confines.
 */
function hold(pty: typeof Pty): void {
  let shell: Pty.IPty;
  process.on("disconnect", () => process.exit());
  process.on("message", ({ start, size, text }: Order) => {
    if (start) {
      shell = pty.spawn(start.env.SHELL || "/bin/sh", [], {
        ...start,
        name: "xterm-256color",
        cols: size!.columns,
        rows: size!.rows,
      });
      // A flood waits for the daemon to take it.
      shell.onData((output) => (shell.pause(), process.send!(output, () => shell.resume())));
      shell.onExit(() => process.disconnect());
    } else if (size) shell.resize(size.columns, size.rows);
    else shell.write(text!);
  });
}

function startTerminal({ places, secrets }: Onlooker, size: Size) {
  const library = createRequire(import.meta.filename).resolve("@lydell/node-pty");
  const holder = spawn(process.execPath, ["-e", `(${hold})(require(process.argv[1]))`, library], {
    cwd: "/",
    env: {},
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const news = new EventEmitter().setMaxListeners(0);
  let [kept, end] = ["", 0];

  holder.on("message", (output: string) => {
    kept += output;
    end += output.length;
    if (kept.length > 2 * KEPT_CHARACTERS) kept = tail(kept, KEPT_CHARACTERS);
    news.emit("news");
  });
  // An error is a write to a holder that has gone, which readers hear of as its exit.
  holder.on("disconnect", () => news.emit("news")).on("error", () => {});
  const send = (order: Order) => (holder.send(order), null);
  send({ size, start: { cwd: places.workspace, env: { ...secrets.childEnv(), COLORTERM: "truecolor" } } });

  return {
    id: randomId(),
    end: () => end,
    send,
    isLive: () => holder.connected,
    close: () => (holder.connected && holder.disconnect(), null),
    async read(after: number) {
      if (after >= end && holder.connected)
        await once(news, "news", { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
      return { text: after < end ? tail(kept, end - after) : "", end, exited: !holder.connected };
    },
  };
}

export type Terminals = ReturnType<typeof createTerminals>;

export function createTerminals() {
  const byWorkspace = new Map<string, ReturnType<typeof startTerminal>>();
  return {
    open(onlooker: Onlooker, size: Size) {
      const { workspace } = onlooker.places;
      if (byWorkspace.get(workspace)?.isLive()) byWorkspace.get(workspace)!.send({ size });
      else byWorkspace.set(workspace, startTerminal(onlooker, size));
      const { id, end } = byWorkspace.get(workspace)!;
      return { terminal: id, end: end() };
    },
    find(id: string) {
      const terminal = [...byWorkspace.values()].find((each) => each.id === id);
      if (!terminal) throw new UserError("This terminal has ended. Open another.");
      return terminal;
    },
    closeAll: () => byWorkspace.forEach(({ close }) => close()),
  };
}
