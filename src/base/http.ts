// Opens a request through the user's proxy, trusting their certificate authorities. `fetch` is slow to load and has timeouts of its own.
import { readFileSync } from "node:fs";
import type { Agent, ClientRequest, RequestOptions } from "node:http";
import type { SecureContext } from "node:tls";
import { codeOf, messageOf, UsageError } from "./errors.ts";

export interface Network {
  env: Readonly<Record<string, string | undefined>>;
  /** The `proxy` setting. */
  proxy?: string;
  /** The `ca_file` setting, as an absolute path. */
  caFile?: string;
}

/** A session's network, from its plugin interface. */
export const networkOf = (api: { env: Network["env"]; settings: { proxy?: string; ca_file?: string } }): Network => ({
  env: api.env,
  proxy: api.settings.proxy,
  caFile: api.settings.ca_file,
});

const routes = new Map<string, Promise<{ agent: Agent; secureContext?: SecureContext }>>();

/** The options that take a request or a WebSocket to `url`. */
export function routeTo(url: URL, network: Network): Promise<{ agent: Agent; secureContext?: SecureContext }> {
  const secure = url.protocol === "https:";
  const proxy = proxyFor(url, network);
  const key = `${secure} ${proxy} ${network.caFile}`;
  if (!routes.has(key)) routes.set(key, makeRoute(secure, proxy, network));
  return routes.get(key)!.catch((error: unknown) => {
    routes.delete(key);
    throw error;
  });
}

/** A request that the caller writes and ends. It keeps its connection alive, has no timeout and follows no redirect. */
export async function openRequest(url: URL, options: RequestOptions, network: Network): Promise<ClientRequest> {
  return client(url.protocol === "https:").request(url, { ...options, ...(await routeTo(url, network)) });
}

/** An `import` of these would load undici on Node 24. */
const client = (secure: boolean) =>
  secure ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");

async function makeRoute(secure: boolean, proxy: string | undefined, network: Network) {
  const secureContext = secure || proxy?.startsWith("https:") ? trusting(network) : undefined;
  const options = { keepAlive: true, secureContext };
  if (!proxy) return { agent: new (client(secure).Agent)(options) };
  if (!/^https?:/.test(proxy) || !URL.canParse(proxy))
    throw new UsageError("The proxy must be an http:// or https:// URL. Mend HTTPS_PROXY, HTTP_PROXY or ALL_PROXY.");
  const agent: Agent = secure
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options)
    : new (await import("http-proxy-agent")).HttpProxyAgent(proxy, options);
  return { agent, secureContext };
}

function trusting({ caFile, env }: Network): SecureContext | undefined {
  if (!caFile) return undefined;
  const { createSecureContext, rootCertificates } = process.getBuiltinModule("node:tls");
  // A list of authorities replaces Node's own, so those are named again.
  const files = [caFile, env.NODE_EXTRA_CA_CERTS].filter((path): path is string => Boolean(path));
  return createSecureContext({ ca: [...rootCertificates, ...files.map(readCertificates)] });
}

function readCertificates(path: string): string {
  try {
    const pem = readFileSync(path, "utf8");
    if (!pem.includes("-----BEGIN ")) throw new Error("it is not in PEM format");
    return pem;
  } catch (error) {
    throw new UsageError(
      `No certificates can be read from ${path} (${codeOf(error) ?? messageOf(error)}). Mend ca_file.`,
    );
  }
}

export const isLoopback = ({ hostname }: URL): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(hostname);

/** The proxy that a request to `url` goes through. This machine itself is always reached directly. */
export function proxyFor(url: URL, { env, proxy }: Network): string | undefined {
  const variable = (name: string) => env[name] || env[name.toUpperCase()];
  const chosen = proxy ?? (variable(url.protocol === "https:" ? "https_proxy" : "http_proxy") || variable("all_proxy"));
  if (!chosen || isLoopback(url)) return undefined;
  const names = [`.${url.hostname}`, `.${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`];
  const exempt = (variable("no_proxy") ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .some((entry) => entry === "*" || (entry && names.some((name) => name.endsWith(entry.replace(/^\*?\.?/, ".")))));
  if (exempt) return undefined;
  return chosen.includes("://") ? chosen : `http://${chosen}`;
}

/** Whether a request failed because the server's certificate was not accepted. */
export const isCertificateError = (error: unknown): boolean =>
  /CERT|UNABLE_TO_(VERIFY|GET_ISSUER)|INVALID_CA/.test(codeOf(error) ?? "");
