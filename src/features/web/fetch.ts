// Follows a URL to its end. Each host on the way needs the same leave as it would from a command.
import { UserError } from "../../base/errors.ts";
import { networkOf, proxyFor } from "../../base/http.ts";
import { oneLine } from "../../base/text.ts";
import { askedAs, bareHost, portOf, routeTo } from "../../exec/network/addresses.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import type { Effect, ToolResult } from "../../plugin/tool.ts";
import { download } from "./download.ts";
import { present } from "./present.ts";

const MOST_REDIRECTS = 10;

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url && /^https?:$/.test(url.protocol) && /^[\w.:-]{1,253}$/.test(bareHost(url))) return url;
  throw new UserError(`${base ? "The redirect to " : ""}"${oneLine(text)}" is not an http:// or https:// URL.`);
}

const reaching = (url: URL, host = askedAs(bareHost(url))): Effect[] => [{ kind: "network", host, port: portOf(url) }];

export const effectsOf = (url: string): Effect[] => reaching(parseUrl(url));

export async function webFetch(
  api: PluginApi,
  { url: given, raw = false }: { url: string; raw?: boolean },
  signal: AbortSignal,
): Promise<ToolResult> {
  async function refusal(target: string, effects: Effect[]): Promise<ToolResult | undefined> {
    const { allowed, reason = "", remedy } = await api.gate.permit({ tool: "web_fetch", target, effects, signal });
    const content = `Refused ${target}: ${reason} Do not look for another way to reach it.`;
    return allowed ? undefined : { content, isError: true, denial: { tool: "web_fetch", target, reason, remedy } };
  }

  const network = networkOf(api);
  const headers = { accept: `${raw ? "" : "text/markdown, "}text/html;q=0.9, */*;q=0.8` };
  let url = parseUrl(given);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const host = bareHost(url);
    const { alsoAsk, options } = await routeTo(host, Boolean(proxyFor(url, network)));
    const inward = alsoAsk && (await refusal(`${alsoAsk} (the address of ${host})`, reaching(url, alsoAsk)));
    if (inward) return inward;

    const answer = await download(url, { headers, signal, ...options }, network);
    if (!answer.location) return present(api, answer, { url, raw, redirected: redirects > 0 });

    // Node reads a header as Latin-1, and servers send UTF-8.
    url = parseUrl(Buffer.from(answer.location, "latin1").toString(), url);
    const onward = await refusal(`${url.href} (a redirect from ${host})`, reaching(url));
    if (onward) return onward;
  }
  throw new UserError(`It redirects more than ${MOST_REDIRECTS} times.`);
}
