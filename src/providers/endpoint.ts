// Where a provider is, and which key may go there.
import { UsageError } from "../base/errors.ts";
import { type Network, networkOf } from "../base/http.ts";
import type { PluginApi } from "../plugin/plugin.ts";
import type { ProviderSettings, SecretRef } from "../plugin/settings.ts";
import type { WireName } from "../protocol/names.ts";
import type { Preset } from "./presets.ts";

/** A provider as one session sees it. */
export interface Account {
  api: PluginApi;
  name: string;
  preset: Preset;
  ownsTopLevel(): boolean;
  /** Settings that are being tried out. */
  trial?: ProviderSettings;
}

export interface Endpoint {
  wire: WireName;
  base: URL;
  /** It is the preset's own service, and no gateway or local server. */
  vendor: boolean;
  /** What sets the address and the key, for error messages. */
  urlSetting: string;
  keySetting: string;
  network: Network;
  /** Reads the key and the user's own headers now. */
  credentials(): Promise<{ key?: string; headers: Record<string, string> }>;
}

/** A value, and the name of what set it. */
type Sourced<Value> = [value: Value, setting: string];

const firstSet = <Value>(...choices: Sourced<Value | undefined>[]) =>
  choices.find((choice): choice is Sourced<Value> => Boolean(choice[0]));

const topLevel = (account: Account): ProviderSettings => ({
  ...(account.ownsTopLevel() && !account.trial?.base_url ? account.api.settings : {}),
  ...Object.fromEntries(Object.entries(account.trial ?? {}).filter(([, value]) => value)),
});
// The key and the headers of one address are not tried at another.
const ownSettings = ({ api, name, trial }: Account): ProviderSettings =>
  trial?.base_url ? trial : (api.settings.providers[name] ?? {});
const originOf = (url: string | undefined) => (url && URL.canParse(url) ? new URL(url).origin : undefined);

function gatewayUrl({ api, preset }: Account): string | undefined {
  const url = preset.urlVariable && api.env[preset.urlVariable]?.trim();
  // Anthropic's tools leave the version out of their variable.
  return url && preset.wire === "anthropic" ? url.replace(/(\/v1)?\/*$/, "/v1") : url;
}

const chosenUrl = (account: Account) =>
  firstSet(
    [topLevel(account).base_url, account.trial?.base_url ? "the address" : "base_url (SNAFFLE_BASE_URL)"],
    [ownSettings(account).base_url, `providers.${account.name}.base_url`],
    [gatewayUrl(account), account.preset.urlVariable ?? ""],
  );

function chosenKey(account: Account): Sourced<string | SecretRef> | undefined {
  const { api, name, preset } = account;
  const origin = originOf(baseUrlOf(account));
  const gateway = gatewayUrl(account);
  // Keys in the environment belong to the gateway that the environment names, if it names one.
  const variables =
    gateway && originOf(gateway) !== origin
      ? []
      : [
          gateway || origin !== originOf(preset.baseUrl) ? preset.tokenVariable : undefined,
          ...(preset.keyVariables ?? []),
        ];
  const variable = variables.find((each) => each && api.env[each]?.trim());
  return firstSet<string | SecretRef>(
    [topLevel(account).api_key, account.trial?.api_key ? "The key" : "api_key (SNAFFLE_API_KEY)"],
    [ownSettings(account).api_key, `providers.${name}.api_key`],
    [variable && api.env[variable], variable ?? ""],
  );
}

export const baseUrlOf = (account: Account): string | undefined => chosenUrl(account)?.[0] ?? account.preset.baseUrl;

export const hasKey = (account: Account): boolean => chosenKey(account) !== undefined;

export const isConfigured = (account: Account): boolean =>
  hasKey(account) || chosenUrl(account) !== undefined || account.name in account.api.settings.providers;

export function endpointOf(account: Account): Endpoint {
  const { api, name, preset } = account;
  const own = ownSettings(account);
  const [url, urlSetting] = chosenUrl(account) ?? [preset.baseUrl, `providers.${name}.base_url`];
  if (!url) throw new UsageError(`The provider ${name} has no address. Set ${urlSetting}.`);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new UsageError(`${urlSetting} must be a URL such as https://example.com/v1.`);

  const vendor = !preset.local && originOf(url) === originOf(preset.baseUrl);
  const [key, keySetting] = chosenKey(account) ?? [undefined, preset.keyVariables?.[0] ?? `providers.${name}.api_key`];
  if (vendor && !key && !own.headers) throw missingKey(account, keySetting);

  const read = async (value: string | SecretRef, setting: string) => {
    const text = (await api.secrets.resolve(value)).trim();
    if (/[^\t -~]/.test(text))
      throw new UsageError(`${setting} holds a line break or another character that cannot be sent. Set it again.`);
    return text;
  };
  return {
    wire: topLevel(account).wire ?? own.wire ?? preset.wire,
    base: new URL(url),
    vendor,
    urlSetting,
    keySetting,
    network: networkOf(api),
    async credentials() {
      const headers: Record<string, string> = {};
      for (const [header, value] of Object.entries(own.headers ?? {}))
        headers[header.toLowerCase()] = await read(value, `providers.${name}.headers.${header}`);
      return { key: key && (await read(key, keySetting)), headers };
    },
  };
}

function missingKey({ api, preset }: Account, setting: string): UsageError {
  const { title, keyPage, tokenVariable, urlVariable } = preset;
  if (preset.planFor) return new UsageError(`You are not signed in to ${title}. Run \`snaffle setup\`.`);
  const remedy =
    tokenVariable && api.env[tokenVariable]
      ? `${tokenVariable} goes only to a gateway: set ${urlVariable} too, or set ${setting}.`
      : `Set ${setting}, or run \`snaffle setup\`. Keys are at ${keyPage}`;
  return new UsageError(`There is no key for ${title}. ${remedy}`);
}

/** `path` below the base, whose own query, such as Azure's `api-version`, is kept. */
export function urlOf({ base }: Pick<Endpoint, "base">, path: string): URL {
  const url = new URL(`${base.href.replace(/\/*([?#].*)?$/, "")}${path}`);
  for (const [name, value] of base.searchParams) url.searchParams.set(name, value);
  return url;
}
