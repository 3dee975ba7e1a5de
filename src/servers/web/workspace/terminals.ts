// The user's shell, one for each workspace. It outlives the page, and ends with the daemon.
import { EventEmitter, once } from "node:events";
import { UserError } from "../../../base/errors.ts";
import { randomId } from "../../../base/ids.ts";
import { openPty, type Size } from "../../../base/pty.ts";
import { tail } from "../../../base/text.ts";
import type { Onlooker } from "./onlooker.ts";

const KEPT_CHARACTERS = 200_000;
const WAIT_MS = 5000;

function startTerminal({ places, secrets }: Onlooker, size: Size) {
  const news = new EventEmitter().setMaxListeners(0);
  let [kept, end] = ["", 0];
  const env: NodeJS.ProcessEnv = { ...secrets.childEnv(), COLORTERM: "truecolor" };
  const shell = { file: env.SHELL || "/bin/sh", args: [], cwd: places.workspace, env, name: "xterm-256color" };
  const pty = openPty(shell, size, (output) => {
    kept += output;
    end += output.length;
    if (kept.length > 2 * KEPT_CHARACTERS) kept = tail(kept, KEPT_CHARACTERS);
    news.emit("news");
  });
  void pty.ended.then(() => news.emit("news"));

  return {
    ...pty,
    id: randomId(),
    end: () => end,
    async read(after: number) {
      if (after >= end && pty.isLive())
        await once(news, "news", { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
      return { text: after < end ? tail(kept, end - after) : "", end, exited: !pty.isLive() };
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
