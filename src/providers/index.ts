// Registers a provider for each preset and for each one in the settings.
import type { Provider } from "../plugin/model.ts";
import type { Plugin, PluginApi } from "../plugin/plugin.ts";
import { type Account, hasKey, isConfigured } from "./endpoint.ts";
import { openModel } from "./model.ts";
import { idFor, makerOf, presetFor, PRESETS } from "./presets.ts";

/** The provider of a `base_url` whose model names none. */
const UNNAMED = "custom";

export const providers: Plugin = {
  name: "providers",
  setup(api) {
    const registered = new Set<string>();
    /** The one provider that the top-level `base_url`, `api_key`, `wire` and `context_window` are for. It never changes. */
    let owner: string | undefined;

    function register(name: string): void {
      if (registered.has(name)) return;
      registered.add(name);
      const account: Account = { api, name, preset: presetFor(name), ownsTopLevel: () => owner === name };
      api.provider(createProvider(account, () => void (owner ??= name)));
    }

    function settleOwner(model: string | undefined): void {
      if (owner || !model) return;
      const [first = ""] = model.split("/");
      owner = first !== model || registered.has(first) ? first : (makerOf(model) ?? UNNAMED);
      if (api.settings.base_url) register(owner);
    }

    for (const name of [...Object.keys(PRESETS), ...Object.keys(api.settings.providers)]) register(name);
    if (api.settings.base_url && !api.settings.model) register(UNNAMED);
    settleOwner(api.settings.model);
    // A resumed session may have moved on to another provider since its first.
    api.session.fold(
      () => undefined,
      (_, event) => (event.type === "session.configured" ? settleOwner(event.model) : undefined),
    );
  },
};

function createProvider(account: Account, onOpen: () => void): Provider {
  const { api, name, preset } = account;
  const list: Provider["list"] = async (signal) => (await import("./list.ts")).listModels(account, signal);
  return {
    name,
    about: preset,
    configured: () => isConfigured(account),
    list(signal) {
      if (name === UNNAMED) onOpen();
      return list(signal);
    },
    open(id) {
      onOpen();
      return openModel(account, preset.aliases ? (idFor(preset, id) ?? id) : id);
    },
    async pick(wanted) {
      const named = namedModels(api, name);
      if (wanted === undefined) return hasKey(account) ? (preset.defaultModel ?? named[0]) : undefined;
      if (wanted === name) return preset.defaultModel ?? named[0] ?? (await list())[0]?.id;
      if (named.includes(wanted) || (name === UNNAMED && account.ownsTopLevel() && !wanted.includes("/")))
        return wanted;
      // A model that the user's settings give to another provider is that one's, whoever made it.
      const claimed = Object.keys(api.settings.providers).some((other) => namedModels(api, other).includes(wanted));
      return claimed ? undefined : idFor(preset, wanted);
    },
  };
}

const namedModels = ({ settings }: PluginApi, provider: string) =>
  Object.keys(settings.providers[provider]?.models ?? {});
