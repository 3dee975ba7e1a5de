import type { Env, Places } from "../plugin/services.ts";
import type { Settings, SettingsLayer } from "../plugin/settings.ts";
import { DEFAULTS } from "./defaults.ts";

export interface ConfigSources {
  places: Places;
  env: Env;
  /** Trusts the workspace for this run. */
  trust: boolean;
  /** From flags or a client. These win. */
  overrides: Record<string, unknown>;
}

export interface Layer {
  /** Where the values came from, for people. */
  source: string;
  values: SettingsLayer;
  /** It came from the environment or from flags, and so beats what a resumed session remembers. */
  forThisRun?: boolean;
}

export interface Config {
  settings: Settings;
  layers: Layer[];
  trusted: boolean;
  /** What was skipped and why, for people. */
  warnings: string[];
}

export async function loadConfig({ env, trust, overrides }: ConfigSources): Promise<Config> {
  const fromEnv = {
    model: env.SNAFFLE_MODEL,
    base_url: env.SNAFFLE_BASE_URL,
    api_key: env.SNAFFLE_API_KEY,
    wire: env.SNAFFLE_WIRE,
    permission: env.SNAFFLE_PERMISSION,
    context_window: Number(env.SNAFFLE_CONTEXT_WINDOW),
  };
  const layers: Layer[] = [
    {
      source: "environment",
      values: Object.fromEntries(Object.entries(fromEnv).filter(([, value]) => value)),
      forThisRun: true,
    },
    { source: "flags", values: overrides, forThisRun: true },
  ];
  const settings: Settings = Object.assign({}, DEFAULTS, ...layers.map(({ values }) => values));
  return {
    settings: { ...settings, permissions: { ...DEFAULTS.permissions, ...settings.permissions } },
    layers,
    trusted: trust,
    warnings: [],
  };
}
