// Sends the user's browser to a sign-in page, and waits on loopback for it to come back.
import { hash, randomBytes } from "node:crypto";
import { UserError } from "../../base/errors.ts";
import { networkOf } from "../../base/http.ts";
import { listenForBrowser } from "../../base/loopback.ts";
import { oneLine } from "../../base/text.ts";
import type { StoredSecret } from "../../config/secret-store.ts";
import { openBrowser } from "../../plugin/browser.ts";
import { askText, type Dialog } from "./dialog.ts";
import { SIGN_INS } from "./sign-ins.ts";

/** The address that the browser was sent back to: caught here, or pasted by a user whose browser is elsewhere. */
async function awaitReturn(dialog: Dialog, caught: Promise<string>, isOurs: (text: string) => boolean): Promise<URL> {
  const withdrawn = new AbortController();
  const pasted = askText(
    { ...dialog, signal: AbortSignal.any([dialog.signal, withdrawn.signal]) },
    {
      title: "Waiting for your browser",
      reason: "If it runs on another machine, it ends on a page that does not load. Paste that page's address here.",
      secret: true,
    },
    (text) => !isOurs(text) && "That is not where this sign-in ended. Paste the whole address, from http on.",
  );
  return new URL(await Promise.race([caught, pasted]).finally(() => withdrawn.abort()));
}

export async function signIn(dialog: Dialog, name: string): Promise<StoredSecret> {
  const { api } = dialog;
  const { places, settings } = api;
  const service = SIGN_INS[name]!;
  // The vendor's token must not go to a gateway, so a provider that has been pointed at one signs in there.
  const gateway = settings.providers[name]?.base_url;
  const verifier = randomBytes(32).toString("base64url");
  const listener = await listenForBrowser();
  try {
    const flow = await service.begin({
      places,
      network: networkOf(api),
      site: gateway ? new URL(gateway).origin : service.site,
      port: listener.port,
      state: randomBytes(16).toString("hex"),
      verifier,
      challenge: hash("sha256", verifier, "base64url"),
    });
    api.note(`Sign in at ${flow.url}`);
    openBrowser(api, flow.url);
    const isOurs = (text: string) => URL.canParse(text) && flow.owns(new URL(text));
    const returned = await awaitReturn(dialog, listener.arrival(isOurs), isOurs);
    const code = returned.searchParams.get("code");
    if (!code)
      throw new UserError(`The sign-in was refused (${oneLine(returned.searchParams.get("error") ?? "no code")}).`);
    const secret = await flow.exchange(code, returned);
    api.secrets.learn(name, secret.value);
    return secret;
  } finally {
    listener.close();
  }
}
