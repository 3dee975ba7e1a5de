// Twitch's tokens last a few hours, so the bot's account signs in by device code, which gives one that can be renewed.
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../base/errors.ts";
import { fetchVia } from "../../../base/fetch.ts";
import type { Network } from "../../../base/http.ts";
import type { StoredSecret } from "../../../config/secret-store.ts";
import { toStored } from "../../../config/tokens.ts";
import type { GatewaySettings } from "../../../plugin/sections/chat.ts";
import { baseOf } from "../platform.ts";

export const SCOPES = ["chat:read", "chat:edit"];

export const authUrl = (settings: GatewaySettings, path: string): string =>
  `${baseOf(settings, "https://id.twitch.tv")}/oauth2/${path}`;

export async function logIn(
  client_id: string,
  settings: GatewaySettings,
  network: Network,
  say: (text: string) => void,
): Promise<StoredSecret> {
  async function post(path: string, form = {}): Promise<Record<string, string>> {
    const response = await fetchVia(network)(authUrl(settings, path), {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: new URLSearchParams({ client_id, scopes: SCOPES.join(" "), ...form }),
      signal: AbortSignal.timeout(20_000),
    });
    const answer = (await response.json().catch(() => ({}))) as Record<string, string>;
    if (response.ok || answer.message === "authorization_pending") return answer;
    throw new UserError(`Twitch refused the sign-in: ${answer.message ?? response.status}.`);
  }

  const { device_code, user_code, verification_uri, interval } = await post("device");
  say(`As the bot's account, open ${verification_uri} and confirm the code ${user_code}.`);
  for (;;) {
    await sleep(Number(interval ?? 5) * 1000);
    const answer = await post("token", { device_code, grant_type: "urn:ietf:params:oauth:grant-type:device_code" });
    if (answer.access_token) return toStored(answer, { url: authUrl(settings, "token"), form: { client_id } });
  }
}
