// The wizard's second step: what pays for the service.
import type { StoredSecret } from "../../config/secret-store.ts";
import { ask, askText, type Dialog } from "./dialog.ts";
import { keyVariableOf, type Service } from "./services.ts";
import { signIn } from "./browser.ts";
import { SIGN_INS } from "./sign-ins.ts";

/** With neither field, the service goes on with what it has. */
export interface Key {
  /** A new one, to be stored. */
  secret?: StoredSecret;
  /** A variable that is to take the place of the saved key. */
  variable?: string;
}

async function askKey(dialog: Dialog, { name, title, provider, added }: Service): Promise<Key> {
  const page = added ? undefined : provider.about?.keyPage;
  const host = /\/\/(?:[^/]*@)?([^/]*)/.exec(added?.base_url ?? provider.about?.baseUrl ?? "")?.[1] ?? title;
  const typed = await askText(
    dialog,
    {
      title: `Paste your key for ${title}`,
      reason: `${page ? `Keys are at ${page}. ` : ""}It goes only to ${host}, and is stored in ${dialog.api.places.home}.`,
      secret: true,
    },
    (text) => /[^!-~]/.test(text) && "That has a space or an unusual character in it. Paste only the key.",
  );
  // People copy the quotes around a key, or the whole line that sets it.
  const value = typed.replace(/^[A-Z_]+_KEY=/, "").replace(/^(["'])(.+)\1$/, "$2");
  dialog.api.secrets.learn(name, value);
  return { secret: { value } };
}

export async function chooseKey(dialog: Dialog, service: Service): Promise<Key> {
  const { name, title, provider, added } = service;
  const saved = dialog.api.settings.providers[name]?.api_key;
  const variable = added ? undefined : keyVariableOf(dialog.api, provider);
  const browser = SIGN_INS[name];
  const keeps = saved ? "Keep the saved one" : variable ? `Use ${variable}` : "Go on without a new key";
  const choices = [
    ...(added || provider.about?.local || provider.configured?.()
      ? [{ id: "keep", label: added ? "It needs no key" : keeps }]
      : []),
    ...(saved && variable ? [{ id: "variable", label: `Use ${variable}` }] : []),
    ...(browser ? [{ id: "browser", label: browser.label, detail: browser.detail }] : []),
    ...(browser?.only ? [] : [{ id: "paste", label: "Paste a key" }]),
  ];
  const { choice } =
    choices.length === 1 && !browser
      ? { choice: "paste" }
      : await ask(dialog, { title: `Which key for ${title}?`, choices });
  if (choice === "paste") return askKey(dialog, service);
  if (choice === "browser") return { secret: await signIn(dialog, name) };
  return choice === "variable" ? { variable } : {};
}
