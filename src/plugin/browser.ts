import { spawn } from "node:child_process";
import type { Env, Places, Secrets } from "./services.ts";

interface Opener {
  env: Env;
  places: Places;
  secrets: Pick<Secrets, "childEnv">;
}

export function openBrowser({ env, secrets, places }: Opener, url: string): void {
  const hasDesktop = env.DISPLAY || env.WAYLAND_DISPLAY;
  const program = env.BROWSER || (process.platform === "darwin" ? "open" : hasDesktop && "xdg-open");
  if (!program) return;
  // The address is on the screen too, so a browser that fails to start is no loss.
  spawn(program, [url], { cwd: places.userHome, env: secrets.childEnv(), stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
