// A session's settings: the layers from files, environment and flags, with its own choices among them.
import { type Config, type ConfigSources, loadConfig } from "../config/load.ts";
import type { Settings } from "../plugin/settings.ts";
import type { Choices } from "../protocol/events.ts";
import { derived } from "./workplace.ts";

/** What a resumed session carries on with, unless a flag or the environment says otherwise. A loosened mode is not carried on. */
const REMEMBERED = ["model", "thinking", "profile"] as const;

export interface LiveSettings {
  readonly config: Config;
  readonly current: Settings;
  /** Takes up the choices in a resumed log. */
  remember(logged: Choices): void;
  choose(choices: Choices): void;
  reload(): Promise<void>;
}

export async function liveSettings(sources: ConfigSources): Promise<LiveSettings> {
  let chosen: Choices = {};
  const config = await loadConfig(sources);
  const live = {
    config,
    current: config.settings,
    choose({ title: _title, ...choices }: Choices) {
      Object.assign(chosen, choices);
      live.current = { ...live.config.settings, ...chosen };
    },
    remember(logged: Choices) {
      if (sources.outfit) return;
      const forThisRun = live.config.layers.filter((layer) => layer.forThisRun);
      for (const key of REMEMBERED) {
        if (logged[key] !== undefined && !forThisRun.some(({ values }) => key in values))
          live.choose({ [key]: logged[key] });
      }
    },
    async reload() {
      live.config = await loadConfig(sources);
      // An agent's definition is the truth, so choices made in its session give way to it.
      if (sources.outfit) chosen = {};
      live.choose({});
    },
  };
  return live;
}

/** A sub-agent follows its parent, so a mode that the user tightens holds for the whole tree. */
export function inheritedSettings(parent: LiveSettings, own: Partial<Settings>): LiveSettings {
  const follow = () =>
    derived(
      () => parent.current,
      (settings) => ({ ...settings, ...own }),
    );
  let current = follow();
  function choose({ title: _title, permission: _permission, ...choices }: Choices): void {
    own = { ...own, ...choices };
    current = follow();
  }
  return {
    get config() {
      return parent.config;
    },
    get current() {
      return current();
    },
    choose,
    remember: ({ model }) => void (model && !own.model && choose({ model })),
    reload: parent.reload,
  };
}
