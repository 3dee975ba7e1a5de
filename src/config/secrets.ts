import { UsageError } from "../base/errors.ts";
import type { Env, Places, Secrets } from "../plugin/services.ts";
import type { Config } from "./load.ts";

export interface SecretSources {
  places: Places;
  env: Env;
  config(): Config;
}

export function createSecrets({ env }: SecretSources): Secrets {
  return {
    async resolve(reference) {
      if (typeof reference === "string") return reference;
      throw new UsageError("This build cannot resolve a secretRef.");
    },
    mask: (text) => text,
    masker: () => (piece) => piece ?? "",
    maskIn: () => undefined,
    childEnv: () =>
      Object.fromEntries(Object.entries(env).filter(([name]) => !name.endsWith("_API_KEY"))) as Record<string, string>,
  };
}
