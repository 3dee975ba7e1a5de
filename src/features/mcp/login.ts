// Signs in to a remote server with OAuth, in the user's browser.
import { randomUUID } from "node:crypto";
import {
  auth,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import { messageOf, UserError } from "../../base/errors.ts";
import { listenForBrowser } from "../../base/loopback.ts";
import { oneLine } from "../../base/text.ts";
import { within } from "../../base/wait.ts";
import { changeSecrets } from "../../config/secret-store.ts";
import { openBrowser } from "../../plugin/browser.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { joinScopes, type Login, loginName, type LoginNeeded, plainFetch, storedLogin } from "./http.ts";
import { resolveLaunch } from "./launch.ts";
import type { Server } from "./server.ts";

const PATIENCE_MS = 10 * 60_000;

/** Gives the user the page's address. It may answer with where their browser ended, if that is on another machine. */
type Show = (page: string, over: AbortSignal) => Promise<string | undefined>;

const queryOf = (address: string) => new URLSearchParams(address.trim().replace(/^[^?]*|#.*/g, ""));

export async function logIn(api: PluginApi, server: Server, show: Show, signal: AbortSignal): Promise<void> {
  const held = server.declared.held();
  if (held) throw new UserError(held);
  const { url, oauth = {}, clientSecret, startMs } = await resolveLaunch(api, server.declared);
  if (!url) throw new UserError(`${server.name} is a local program, which has no sign-in.`);
  await server.check();
  const { challenge = {} } = (server.fault ?? {}) as Partial<LoginNeeded>;
  const scope = joinScopes(oauth.scopes ?? challenge.scope, storedLogin(api, url)?.scope);

  const listener = await listenForBrowser(oauth.callbackPort);
  const over = new AbortController();
  try {
    const redirectUrl = `http://localhost:${listener.port}/callback`;
    const state = randomUUID();
    const isOurs = (address: string) => queryOf(address).get("state") === state;
    const caught = listener.arrival(isOurs);
    let client: OAuthClientInformationMixed | undefined = oauth.clientId
      ? { client_id: oauth.clientId, client_secret: (await clientSecret()) || undefined }
      : undefined;
    let [page, verifier, resource] = ["", "", ""];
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
      redirectToAuthorization: (given) => void (page = given.href),
      tokens: () => undefined,
      async saveTokens({ access_token: value, refresh_token: refreshToken, scope: granted = scope }) {
        const { authorizationServerUrl: issuer, authorizationServerMetadata: metadata } = found!;
        const refresh = { metadata, clientInformation: client!, resource: resource || undefined, refreshToken };
        const login: Login = { value, issuer, scope: granted, refresh };
        await changeSecrets(api.places, (secrets) => secrets.set(loginName(url), login));
      },
    };
    const { resourceMetadataUrl } = challenge;
    const options = { serverUrl: url, scope, resourceMetadataUrl, fetchFn: plainFetch(api, startMs) };
    await auth(provider, options);
    if (!/^https?:/.test(page)) throw new UserError("Its sign-in page is not a web address.");
    openBrowser(api, page);
    const pasted = show(page, over.signal).then(
      (text) => text ?? caught,
      () => caught,
    );
    const ended = await within(PATIENCE_MS, Promise.race([caught, pasted]), signal);
    if (ended === undefined) throw new UserError(signal.aborted ? "It was stopped." : "The browser did not come back.");
    if (!isOurs(ended)) throw new UserError("That is not where this sign-in ended.");
    const { code, error = "no code", iss } = Object.fromEntries(queryOf(ended));
    if (!code) throw new UserError(`It was refused (${error}).`);
    await auth(provider, { ...options, authorizationCode: code, iss });
  } catch (error) {
    throw new UserError(`Signing in to ${server.name} failed: ${oneLine(messageOf(error), 400)}`);
  } finally {
    over.abort();
    listener.close();
  }
  await server.check();
}

export async function logOut(api: PluginApi, { declared }: Server): Promise<void> {
  const { url } = await resolveLaunch(api, declared);
  if (url) await changeSecrets(api.places, (secrets) => secrets.delete(loginName(url)));
}
