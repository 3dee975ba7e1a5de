// The wizard's first step: which service.
import { UserError } from "../../base/errors.ts";
import { didYouMean } from "../../base/nearest.ts";
import { count } from "../../base/text.ts";
import type { Provider } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { ProviderSettings } from "../../plugin/settings.ts";
import type { WireName } from "../../protocol/names.ts";
import { ask, askText, type Dialog } from "./dialog.ts";
import { SIGN_INS } from "./sign-ins.ts";

export interface Service {
  name: string;
  title: string;
  provider: Provider;
  /** The address and wire of an endpoint that the user is adding. */
  added?: ProviderSettings;
}

const PROBE_MS = 1500;
const OTHER = "+";

const serviceOf = (provider: Provider): Service => ({
  name: provider.name,
  title: provider.about?.title ?? provider.name,
  provider,
});

export const keyVariableOf = ({ env }: PluginApi, { about }: Provider): string | undefined =>
  about?.keyVariables?.find((name) => env[name]?.trim());

/** Only servers on this machine are asked anything. */
async function standingOf({ api, signal }: Dialog, provider: Provider): Promise<{ ready: boolean; detail: string }> {
  const { name, about } = provider;
  if (about?.local) {
    const models = await provider.list(AbortSignal.any([signal, AbortSignal.timeout(PROBE_MS)])).catch(() => undefined);
    return {
      ready: models !== undefined,
      detail: models ? `running, with ${count(models.length, "model")}` : "not running",
    };
  }
  if (api.settings.providers[name]?.api_key) return { ready: true, detail: "key saved" };
  const variable = keyVariableOf(api, provider);
  if (variable) return { ready: true, detail: `key found in ${variable}` };
  if (provider.configured?.() ?? true) return { ready: true, detail: "set up" };
  return { ready: false, detail: about?.summary ?? SIGN_INS[name]?.summary ?? "needs an API key" };
}

async function addEndpoint(dialog: Dialog): Promise<Service> {
  const providers = dialog.api.providers();
  const base_url = await askText(
    dialog,
    { title: "Where is the endpoint?", reason: "Its base URL, such as https://gateway.example.com/v1" },
    (text) =>
      !(/^https?:\/\/[^/\s]\S*$/.test(text) && URL.canParse(text)) &&
      "Write a URL that starts with https:// or http://",
  );
  const { choice: wire } = await ask(dialog, {
    title: "Which API does it speak?",
    choices: [
      { id: "chat", label: "OpenAI Chat Completions", detail: "most do" },
      { id: "responses", label: "OpenAI Responses" },
      { id: "anthropic", label: "Anthropic Messages" },
      { id: "gemini", label: "Gemini" },
    ],
  });
  const name = await askText(
    dialog,
    { title: "What shall it be called?", reason: "With the name work, its models are written work/ID" },
    (text) =>
      providers.some((each) => each.name === text)
        ? `There is a provider called ${text} already.`
        : !/^[a-z\d][\w-]{0,31}$/i.test(text) && "Use up to 32 letters, digits and dashes.",
  );
  // It is tried through a preset that brings no key of its own.
  return {
    name,
    title: name,
    provider: serviceCalled(dialog.api, "vllm").provider,
    added: { base_url, wire: wire as WireName },
  };
}

export function serviceCalled(api: PluginApi, name: string): Service {
  const providers = api.providers();
  const found = providers.find((each) => each.name === name.toLowerCase() || each.name === name);
  if (found) return serviceOf(found);
  const names = providers.map((each) => each.name);
  throw new UserError(`There is no provider called ${name}.${didYouMean(name, names) || " /provider lists them."}`);
}

export async function chooseService(dialog: Dialog): Promise<Service> {
  const found = await Promise.all(
    dialog.api
      .providers()
      .map(async (provider) => ({ ...serviceOf(provider), ...(await standingOf(dialog, provider)) })),
  );
  // What is ready comes first, and then what needs no key.
  const rank = ({ ready, provider }: (typeof found)[number]) => (ready ? 0 : provider.about?.summary ? 1 : 2);
  const { choice } = await ask(dialog, {
    title: "Which provider?",
    reason: "A Claude or GitHub Copilot subscription does not work here. Most providers need an API key.",
    choices: [
      ...found
        .toSorted((a, b) => rank(a) - rank(b))
        .map(({ name, title, detail }) => ({ id: name, label: title, detail })),
      { id: OTHER, label: "Another endpoint", detail: "a gateway, or a server of your own" },
    ],
  });
  return choice === OTHER ? addEndpoint(dialog) : serviceCalled(dialog.api, choice!);
}
