// Signs in to a remote server with OAuth, in the user's browser.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  auth,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import { messageOf, UserError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { within } from "../../base/wait.ts";
import { changeSecrets } from "../../config/secret-store.ts";
import { openBrowser } from "../../plugin/browser.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { joinScopes, type Login, loginName, type LoginNeeded, plainFetch, storedLogin } from "./http.ts";
import { resolveLaunch } from "./launch.ts";
import type { Server } from "./server.ts";

const PATIENCE_MS = 10 * 60_000;

/** `show` gives the user the page's address. It may answer with where their browser ended, if that is on another machine. */
export async function logIn(
  api: PluginApi,
  server: Server,
  show: (page: string, over: AbortSignal) => Promise<string | undefined>,
  signal: AbortSignal,
): Promise<void> {
  const held = server.declared.held();
  if (held) throw new UserError(held);
  const { url, oauth = {}, clientSecret, startMs } = await resolveLaunch(api, server.declared);
  if (!url) throw new UserError(`${server.name} is a local program, which has no sign-in.`);
  await server.check();
  const { challenge = {} } = (server.fault ?? {}) as Partial<LoginNeeded>;
  const scope = joinScopes(oauth.scopes ?? challenge.scope, storedLogin(api, url)?.scope);

  const listener = createServer().listen(oauth.callbackPort ?? 0, "127.0.0.1");
  const over = new AbortController();
  try {
    await once(listener, "listening");
    const redirectUrl = `http://localhost:${(listener.address() as AddressInfo).port}/callback`;
    const state = randomUUID();
    let [resolve, reject] = [(_query: URLSearchParams) => {}, (_error: Error) => {}];
    const returned = new Promise<URLSearchParams>((...settle) => ([resolve, reject] = settle));
    returned.catch(() => {});
    function take(address = ""): boolean {
      const query = new URLSearchParams(address.trim().replace(/^[^?]*|#.*/g, ""));
      if (query.get("state") === state) resolve(query);
      return query.get("state") === state;
    }
    listener.on("request", (request, response) =>
      take(request.url)
        ? response.end("You can close this tab and go back to snaffle.\n")
        : response.writeHead(404).end(),
    );

    let client: OAuthClientInformationMixed | undefined = oauth.clientId
      ? { client_id: oauth.clientId, client_secret: (await clientSecret()) || undefined }
      : undefined;
    let [verifier, resource] = ["", ""];
    let found: OAuthDiscoveryState | undefined;
    const provider: OAuthClientProvider = {
      redirectUrl,
      clientMetadataUrl: oauth.clientMetadataUrl,
      clientMetadata: {
        client_name: "snaffle",
        redirect_uris: [redirectUrl],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
      },
      state: () => state,
      clientInformation: () => client,
      saveClientInformation: (given) => void (client = given),
      codeVerifier: () => verifier,
      saveCodeVerifier: (given) => void (verifier = given),
      discoveryState: () => found,
      saveDiscoveryState: (given) => void (found = given),
      saveResourceUrl: (given) => void (resource = given),
      tokens: () => undefined,
      async saveTokens({ access_token: value, refresh_token: refreshToken, scope: granted = scope }) {
        const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata } = found!;
        const refresh = { metadata, clientInformation: client!, resource: resource || undefined, refreshToken };
        const login: Login = { value, issuer, scope: granted, refresh };
        await changeSecrets(api.places, (secrets) => secrets.set(loginName(url), login));
      },
      redirectToAuthorization(page) {
        if (!/^https?:$/.test(page.protocol)) throw new UserError("Its sign-in page is not a web address.");
        openBrowser(api, page.href);
        void show(page.href, over.signal).then(
          (pasted) => {
            if (pasted !== undefined && !take(pasted)) reject(new UserError("That is not where this sign-in ended."));
          },
          () => {},
        );
      },
    };
    const options = {
      serverUrl: url,
      scope,
      resourceMetadataUrl: challenge.resourceMetadataUrl,
      fetchFn: plainFetch(api, startMs),
    };
    await auth(provider, options);
    const query = await within(PATIENCE_MS, returned, signal);
    if (!query) throw new UserError(signal.aborted ? "It was stopped." : "The browser did not come back.");
    const authorizationCode = query.get("code");
    if (!authorizationCode) throw new UserError(`It was refused (${query.get("error") ?? "no code"}).`);
    await auth(provider, { ...options, authorizationCode, iss: query.get("iss") ?? undefined });
  } catch (error) {
    throw new UserError(`Signing in to ${server.name} failed: ${oneLine(messageOf(error), 400)}`);
  } finally {
    over.abort();
    listener.close().closeAllConnections();
  }
  await server.check();
}

export async function logOut(api: PluginApi, { declared }: Server): Promise<void> {
  const { url } = await resolveLaunch(api, declared);
  if (url) await changeSecrets(api.places, (secrets) => secrets.delete(loginName(url)));
}
