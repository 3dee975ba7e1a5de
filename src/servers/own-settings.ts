import { networkOf } from "../base/http.ts";
import { loadConfig } from "../config/load.ts";
import { makePrivateFolder, placesFor } from "../config/places.ts";
import { createSecrets } from "../config/secrets.ts";
import type { Env } from "../plugin/services.ts";

/** The user's own settings. No project has a say in who may talk to the bot or send a webhook. */
export async function ownSettings(home: string, env: Env) {
  makePrivateFolder(home);
  const places = placesFor(home, env);
  const config = await loadConfig({ places, env, trust: false, overrides: { bare: true } });
  return {
    places,
    chat: config.settings.chat ?? {},
    webhooks: config.settings.webhooks ?? {},
    network: networkOf({ env, settings: config.settings }),
    secrets: createSecrets({ places, env, config: () => config }),
  };
}
