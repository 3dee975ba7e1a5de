import { isWithin } from "../base/files.ts";
import type { Exec, Gate, Places, Secrets } from "../plugin/services.ts";
import type { Settings } from "../plugin/settings.ts";

export interface ExecParts {
  places: Places;
  settings(): Settings;
  secrets: Secrets;
  /** Commands may read the session's saved output, although the rest of the home is hidden. */
  blobFolder: string;
  /** Asks the gate, as for a host that a command reaches. */
  permit: Gate["permit"];
  /** Says something to people. */
  warn(text: string): void;
}

export function createExec({ places, secrets }: ExecParts): Exec {
  return {
    boundary: { accessTo: (path) => (isWithin(path, places.workspace) ? "write" : "read") },
    kind: "none",
    sandbox: async () => "none",
    warm() {},
    async run({ command, cwd, signal, onOutput }) {
      const { spawn } = await import("node:child_process");
      const child = spawn("bash", ["-c", `exec 2>&1\n${command}`], {
        cwd,
        signal,
        env: secrets.childEnv(),
        stdio: ["ignore", "pipe", "ignore"],
      });
      child.on("error", () => {}).stdout.on("data", onOutput);
      return new Promise((resolve) => child.on("close", (exitCode) => resolve({ exitCode, notes: [] })));
    },
    close: async () => {},
  };
}
