// Registers a provider for each preset and for each one in the settings.
import type { Provider } from "../plugin/model.ts";
import type { Plugin } from "../plugin/plugin.ts";
import type { Settings } from "../plugin/settings.ts";
import { BUILT_IN, builtInProvider } from "./builtin/index.ts";
import { type Account, baseUrlOf, hasKey, isConfigured } from "./endpoint.ts";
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
      // People have long called a server of their own `local`, and theirs stays.
      const { base_url, providers } = api.settings;
      if (name === BUILT_IN && !providers[name]?.base_url && !(base_url && api.settings.model?.startsWith(`${name}/`)))
        return void api.provider(builtInProvider(api));
      const account: Account = { api, name, preset: presetFor(name), ownsTopLevel: () => owner === name };
      api.provider(createProvider(account, () => void (owner ??= name)));
    }

    function settleOwner(model: string | undefined): void {
      if (owner || !model) return;
      const [first = ""] = model.split("/");
      owner = first !== model || registered.has(first) ? first : (providerOf(model, api.settings) ?? UNNAMED);
      if (api.settings.base_url) register(owner);
    }

    function registerAll(): void {
      for (const name of [...Object.keys(PRESETS), ...Object.keys(api.settings.providers), BUILT_IN]) register(name);
      if (api.settings.base_url && !api.settings.model) register(UNNAMED);
      settleOwner(api.settings.model);
    }

    registerAll();
    api.on("onSettings", registerAll);
    // A resumed session may have moved on to another provider since its first.
    api.session.fold(
      () => undefined,
      (_, event) => (event.type === "session.configured" ? settleOwner(event.model) : undefined),
    );
  },
};

/** Whose a name without a provider is. What the user has set up comes before the model's maker, so who pays stays the same. */
function providerOf(shortName: string, { providers }: Settings): string | undefined {
  const maker = makerOf(shortName);
  const names = Object.keys(providers);
  const plan = maker && names.find((name) => presetFor(name).planFor === maker && providers[name]!.api_key);
  return names.find((name) => Object.hasOwn(providers[name]!.models ?? {}, shortName)) ?? plan ?? maker;
}

function createProvider(account: Account, onUse: () => void): Provider {
  const { api, name, preset } = account;
  const usual = () => preset.defaultModel ?? Object.keys(api.settings.providers[name]?.models ?? {})[0];
  const fullId = (id: string) => idFor(presetFor(preset.planFor ?? name), id) ?? id;

  async function list(signal?: AbortSignal) {
    onUse();
    return (await import("./list.ts")).listModels(account, signal);
  }

  async function onlyModel(): Promise<string | undefined> {
    const models = await list();
    return models.length === 1 ? models[0]!.id : undefined;
  }

  function unasked(): string | undefined {
    // A key that the user has saved comes before one that happens to be in the environment.
    const saved = Object.entries(api.settings.providers).filter(
      ([other, { api_key }]) => api_key && presetFor(other).defaultModel,
    );
    return hasKey(account) && (saved.length === 0 || saved.some(([other]) => other === name)) ? usual() : undefined;
  }

  return {
    name,
    get about() {
      return { ...preset, baseUrl: baseUrlOf(account) };
    },
    configured: () => isConfigured(account),
    with: (trial, as = name) =>
      createProvider(
        { api, name: as, preset: presetFor(as), trial, ownsTopLevel: () => as === name && account.ownsTopLevel() },
        () => {},
      ),
    list,
    open(id) {
      onUse();
      return openModel(account, fullId(id));
    },
    pick(wanted) {
      const unnamed = name === UNNAMED && Boolean(api.settings.base_url);
      if (wanted === undefined) return unnamed && !api.settings.model ? onlyModel() : unasked();
      if (wanted === name) return usual() ?? onlyModel();
      const provider = providerOf(wanted, api.settings) ?? (unnamed && !wanted.includes("/") ? name : undefined);
      return provider === name ? fullId(wanted) : undefined;
    },
  };
}
