// Requests to a remote server: through the user's proxy, with its headers and its sign-in.
import { extractWWWAuthenticateParams, type FetchLike, refreshAuthorization } from "@modelcontextprotocol/client";
import { messageOf, UserError } from "../../base/errors.ts";
import { fetchVia } from "../../base/fetch.ts";
import { networkOf } from "../../base/http.ts";
import { digest } from "../../base/ids.ts";
import { oneLine, shellQuote } from "../../base/text.ts";
import { changeSecrets, type StoredSecret, storedSecrets } from "../../config/secret-store.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Launch } from "./launch.ts";

/** Less than other processes wait for the lock on the secrets. */
const RENEWAL_MS = 20_000;

export type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

/** A sign-in, kept with the secrets. Its value is the access token. */
export interface Login extends StoredSecret {
  issuer: string;
  /** What has been granted, and what the server has asked for since. */
  scope?: string;
  refresh: Omit<Parameters<typeof refreshAuthorization>[1], "refreshToken"> & { refreshToken?: string };
}

export class LoginNeeded extends UserError {
  challenge: Challenge = {};
}

/** A sign-in belongs to an address, so a server that only takes another's name gets nothing. */
export const loginName = (url: URL): string =>
  `mcp.${url.hostname.replace(/[^\w.-]/g, "").slice(0, 40)}.${digest(url.href).slice(0, 16)}`;

export const storedLogin = ({ places }: PluginApi, url: URL): Login | undefined =>
  storedSecrets(places).get(loginName(url)) as Login | undefined;

/** `fetch` by way of our own connections. It follows no redirect; the library follows those within an origin. */
export const plainFetch =
  (api: PluginApi, timeoutMs?: number): FetchLike =>
  (address, init) =>
    fetchVia(networkOf(api))(address, timeoutMs ? { ...init, signal: AbortSignal.timeout(timeoutMs) } : init);

/** A refresh token works once. So one process renews under the store's lock, and those that waited find it done. */
function renew(api: PluginApi, url: URL, stale: Login): Promise<void> {
  return changeSecrets(api.places, async (secrets) => {
    const login = secrets.get(loginName(url)) as Login | undefined;
    const refreshToken = login?.refresh.refreshToken;
    if (login?.value !== stale.value || !refreshToken) return;
    const fetchFn = plainFetch(api, RENEWAL_MS);
    const tokens = await refreshAuthorization(login.issuer, { ...login.refresh, refreshToken, fetchFn });
    login.value = tokens.access_token;
    login.refresh.refreshToken = tokens.refresh_token ?? refreshToken;
  });
}

export function serverFetch(api: PluginApi, name: string, launch: Launch, url: URL): FetchLike {
  return async (address, init) => {
    if (new URL(address).origin !== url.origin)
      throw new UserError("It pointed to another host, which was not followed.");
    const own = new Headers(await launch.headers());
    function send(login?: Login): Promise<Response> {
      const headers = new Headers(own);
      for (const token of [login?.value, login?.refresh.refreshToken]) api.secrets.learn(loginName(url), token ?? "");
      if (login) headers.set("authorization", `Bearer ${login.value}`);
      new Headers(init?.headers).forEach((value, key) => headers.set(key, value));
      return plainFetch(api)(address, { ...init, headers });
    }
    if (own.has("authorization")) return send();

    const login = storedLogin(api, url);
    let response = await send(login);
    let cause = "";
    if (response.status === 401 && login) {
      await response.body?.cancel();
      await renew(api, url, login).catch(
        (error: unknown) => (cause = ` Renewing the last failed (${oneLine(messageOf(error))}).`),
      );
      if (!cause) response = await send(storedLogin(api, url));
    }
    const challenge = extractWWWAuthenticateParams(response);
    const wantsMore = response.status === 403 && challenge.error === "insufficient_scope";
    if (response.status !== 401 && !wantsMore) return response;
    await response.body?.cancel();
    if (wantsMore)
      await changeSecrets(api.places, (secrets) => {
        const kept = secrets.get(loginName(url)) as Login | undefined;
        if (kept) kept.scope = joinScopes(kept.scope, challenge.scope);
      });
    const needs = wantsMore ? `a sign-in that allows ${oneLine(challenge.scope ?? "more")}` : "a sign-in";
    throw Object.assign(new LoginNeeded(`It needs ${needs}.${cause} Run: snaffle mcp login ${shellQuote(name)}`), {
      challenge,
    });
  };
}

export const joinScopes = (...scopes: (string | undefined)[]): string | undefined =>
  [...new Set(scopes.join(" ").split(" "))].filter(Boolean).join(" ") || undefined;
