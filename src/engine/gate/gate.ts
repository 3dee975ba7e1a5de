// The gate, as it stands before the first request: it checks the rules' syntax, and loads the rest on first use.
import { once } from "../../base/once.ts";
import type { Layer } from "../../config/layers.ts";
import type { Ask, Env, Exec, Gate, Places, Secrets } from "../../plugin/services.ts";
import type { Settings } from "../../plugin/settings.ts";
import { rulesIn } from "./rules/syntax.ts";

export interface GateParts {
  places: Places;
  env: Env;
  /** The PATH of commands, where it is longer than that in `env`, as in a worktree. */
  commandPath?: string;
  settings(): Settings;
  /** Where the settings came from, to name a rule's source. */
  layers(): Layer[];
  exec: Pick<Exec, "boundary" | "sandbox" | "run">;
  /** The session's saved output, which may be read unasked. */
  blobFolder: string;
  secrets: Pick<Secrets, "mask">;
  ask: Ask;
}

/** Throws a UsageError for a malformed rule. */
export function createGate(parts: GateParts): Gate {
  rulesIn(parts.settings(), parts.layers());
  let loaded: Pick<Gate, "mayRead"> | undefined;
  const readable = new Set<string>();
  const keeper = once(async () => {
    const made = (await import("./keeper.ts")).createKeeper(parts, readable);
    return (loaded = made);
  });
  return {
    judge: async (...given) => (await keeper()).judge(...given),
    permit: async (request) => (await keeper()).permit(request),
    isContained: async (effect) => (await keeper()).isContained(effect),
    mayRead: (path) => loaded?.mayRead(path) ?? false,
    offer: (folder) => void readable.add(folder),
    rules: async () => (await keeper()).rules(),
    forget: async (rule) => (await keeper()).forget(rule),
    warm: async () => (await keeper()).warm(),
  };
}
