import type { Ask, Env, Exec, Gate, Places, Secrets, Verdict } from "../../plugin/services.ts";
import type { Settings } from "../../plugin/settings.ts";
import type { Effect } from "../../plugin/tool.ts";

export interface GateParts {
  places: Places;
  env: Env;
  settings(): Settings;
  exec: Pick<Exec, "boundary" | "sandbox">;
  /** The session's saved output, which may be read unasked. */
  blobFolder: string;
  secrets: Secrets;
  ask: Ask;
}

export function createGate({ exec }: GateParts): Gate {
  async function judge(effects: Effect[]): Promise<Verdict> {
    const outside = effects.some((effect) => "path" in effect && exec.boundary.accessTo(effect.path) !== "write");
    return outside
      ? { decision: "deny", reason: "It acts beyond the workspace." }
      : { decision: "allow", reason: "It stays in the workspace." };
  }
  return {
    judge,
    async permit({ effects, objections = [] }) {
      const { decision, reason } = objections[0] ?? (await judge(effects));
      return { allowed: decision === "allow", unsandboxed: false, reason };
    },
    mayRead: (path) => exec.boundary.accessTo(path) !== "hidden",
    warm: async () => {},
  };
}
