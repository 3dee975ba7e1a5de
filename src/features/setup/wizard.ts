// Service, key, model, a trial, and only then the files: leaving early changes nothing.
import { UserError } from "../../base/errors.ts";
import { ENDPOINT_KEYS, type Entry, entriesOf, providerOf } from "../../config/layers.ts";
import { loadConfig } from "../../config/load.ts";
import { overriddenBy } from "../../config/manage.ts";
import { configFile } from "../../config/places.ts";
import { saveSettings } from "../../config/save.ts";
import { changeSecrets } from "../../config/secret-store.ts";
import { fromToml } from "../../config/sources.ts";
import { ModelError } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { SettingsLayer } from "../../plugin/settings.ts";
import { ask, type Dialog, Dismissed } from "./dialog.ts";
import { chooseKey, type Key } from "./keys.ts";
import { chooseModel, listModels, tryModel } from "./models.ts";
import { chooseService, type Service, serviceCalled } from "./services.ts";

interface Options {
  /** A service that has a key is not asked for another. */
  keepKey: boolean;
  name?: string;
}

interface Choice {
  service: Service;
  key: Key;
  id: string;
}

async function choose(dialog: Dialog, { keepKey, name }: Options): Promise<Choice> {
  const service = name ? serviceCalled(dialog.api, name) : await chooseService(dialog);
  const { provider, added } = service;
  const ready = !added && (provider.about?.local || !provider.with || (keepKey && provider.configured?.()));
  let key: Key | undefined = ready ? {} : undefined;
  for (;;) {
    let id: string | undefined;
    try {
      key ??= await chooseKey(dialog, service);
      const api_key = key.variable ? { secretRef: `env:${key.variable}` } : key.secret?.value;
      const trial = added || api_key ? provider.with!({ ...added, api_key }) : provider;
      id = await chooseModel(dialog, await listModels(dialog, trial), trial.about?.defaultModel);
      await tryModel(dialog, trial, id);
      return { service, key, id };
    } catch (error) {
      if (!(error instanceof UserError) || dialog.signal.aborted) throw error;
      const { choice } = await ask(dialog, {
        title: `${service.title} did not work`,
        reason: error.message,
        selected: error instanceof ModelError && error.fault === "auth" ? "key" : undefined,
        choices: [
          ...(id ? [{ id: "model", label: "Try again, or with another model" }] : []),
          ...(provider.with ? [{ id: "key", label: "Use another key" }] : []),
          { id: "service", label: "Choose another provider" },
          ...(id ? [{ id: "save", label: "Save it all the same" }] : []),
        ],
      });
      if (choice === "save") return { service, key: key!, id: id! };
      if (choice === "service") return choose(dialog, { keepKey });
      if (choice === "key") key = undefined;
    }
  }
}

/** The file's top-level endpoint and key belong to the model that it named. They move under that provider's name. */
const settleTopLevel = (own: SettingsLayer, owner: string): Entry[] =>
  entriesOf(own)
    .filter(({ path }) => ENDPOINT_KEYS.includes(path[0]!))
    .flatMap(({ path, value }) => [
      { path, value: undefined },
      { path: ["providers", owner, ...path], value },
    ]);

async function save(
  api: PluginApi,
  { service: { name, added }, key: { secret, variable }, id }: Choice,
): Promise<string> {
  const { places } = api;
  const own = (await fromToml(configFile(places, "user"))) ?? {};
  const before = providerOf(own.model) ?? providerOf((await api.model(own.model).catch(() => undefined))?.name);
  const secretRef = secret ? `secret:${name}` : variable && `env:${variable}`;
  if (secret) await changeSecrets(places, (secrets) => secrets.set(name, secret));
  const { file } = await saveSettings(places, "user", [
    ...settleTopLevel(own, before ?? "custom"),
    { path: ["model"], value: `${name}/${id}` },
    ...entriesOf({ ...added, api_key: secretRef && { secretRef } }, ["providers", name]),
  ]);
  await api.reloadSettings();
  await api.configure({ model: `${name}/${id}` });
  return file;
}

export async function runWizard(api: PluginApi, signal: AbortSignal, options: Options): Promise<string> {
  if (!api.attended) throw new UserError("Nobody is here to answer. Run `snaffle setup` in a terminal.");
  let choice: Choice;
  try {
    choice = await choose({ api, signal }, options);
  } catch (error) {
    if (error instanceof Dismissed || signal.aborted) return "Nothing was changed. /setup starts again.";
    throw error;
  }
  const file = await save(api, choice);
  const config = await loadConfig({ places: api.places, env: api.env, trust: api.trusted, overrides: {} });
  for (const key of ["model", ...ENDPOINT_KEYS]) {
    const winner = overriddenBy(config, api.places, "user", key);
    if (winner) api.note(`${winner} sets ${key} too, and wins over what was saved.`, { level: "warning" });
  }
  return `Ready: ${choice.service.name}/${choice.id}. Saved in ${file}.`;
}
