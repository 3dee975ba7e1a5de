// Asks the model's provider, or a search service.
import { messageOf, UserError } from "../../base/errors.ts";
import { networkOf } from "../../base/http.ts";
import { parseJson } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { messageFrom, type Model } from "../../plugin/model.ts";
import type { Finding, PluginApi } from "../../plugin/plugin.ts";
import { download } from "./download.ts";

const MOST_RESULTS = 8;
const BRIEF =
  "Search the web for the user's query. Report briefly what the best sources say, keeping names, versions and figures exact.";

interface Service {
  baseUrl?: string;
  keyVariable?: string;
  /** What a 401 or 403 most likely means. */
  refusal?: string;
  request(query: string, key: string): { path: string; headers?: object; body?: object };
}

const SERVICES: Record<"brave" | "tavily" | "searxng", Service> = {
  brave: {
    baseUrl: "https://api.search.brave.com",
    keyVariable: "BRAVE_API_KEY",
    request: (q, key) => ({
      path: `/res/v1/web/search?${new URLSearchParams({ q, count: `${MOST_RESULTS}`, text_decorations: "false" })}`,
      headers: { "x-subscription-token": key },
    }),
  },
  tavily: {
    baseUrl: "https://api.tavily.com",
    keyVariable: "TAVILY_API_KEY",
    request: (query, key) => ({
      path: "/search",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: { query, max_results: MOST_RESULTS },
    }),
  },
  searxng: {
    refusal: "Add json to search.formats in its settings.yml.",
    request: (q) => ({ path: `/search?${new URLSearchParams({ q, format: "json" })}` }),
  },
};

type Hits = { results?: { title?: string; url: string; content?: string; description?: string }[] };
type Search = (query: string, signal: AbortSignal) => Promise<string>;

/** Throws where the settings lack something. */
async function configuredSearch(api: PluginApi): Promise<Search> {
  const { service: name, base_url, api_key } = api.settings.web_search ?? {};
  if (!name) throw new UserError("Set web_search.service.");
  if (name === "provider") {
    const model = await api.model();
    const searching = model.searching?.();
    if (!searching) throw new UserError(`${model.name} has no search of its own. Choose another web_search.service.`);
    return (query, signal) => askProvider(api, searching, query, signal);
  }
  const { baseUrl, keyVariable, request, refusal = "Check web_search.api_key." } = SERVICES[name];
  const base = (base_url ?? baseUrl)?.replace(/\/+$/, "");
  if (!base) throw new UserError(`Set web_search.base_url to where ${name} is.`);
  const reference = api_key ?? (keyVariable && api.env[keyVariable]);
  if (keyVariable && !reference) throw new UserError(`Set web_search.api_key, or ${keyVariable}.`);
  const key = reference ? (await api.secrets.resolve(reference)).trim() : "";

  return async (query, signal) => {
    const { path, headers, body } = request(query, key);
    const options = { method: body ? "POST" : "GET", headers: { accept: "application/json", ...headers }, signal };
    const sending = { ...options, body: body && JSON.stringify(body) };
    const { status, bytes } = await download(new URL(base + path), sending, networkOf(api));
    const answer = parseJson(bytes.toString()) as (Hits & { web?: Hits }) | undefined;
    if (status !== 200 || !answer) {
      const remedy = status === 401 || status === 403 ? ` ${refusal}` : "";
      throw new UserError(`${name} answered ${status}: ${oneLine(bytes.toString(), 300)}${remedy}`);
    }
    const hits = ((answer.web ?? answer).results ?? []).slice(0, MOST_RESULTS);
    return hits
      .map((hit) => `${oneLine(hit.title ?? "")}\n${hit.url}\n${oneLine(hit.content ?? hit.description ?? "", 500)}`)
      .join("\n\n");
  };
}

async function askProvider(api: PluginApi, model: Model, query: string, signal: AbortSignal): Promise<string> {
  const message = messageFrom("web", query);
  const { parts } = await api.askModel({ system: BRIEF, tools: [], messages: [message] }, { model, signal });
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export async function webSearch(api: PluginApi, query: string, signal: AbortSignal): Promise<string> {
  if (!query.trim()) throw new UserError("The query is empty.");
  return (await (await configuredSearch(api))(api.secrets.mask(query), signal)) || "Nothing was found.";
}

export const diagnose = (api: PluginApi): Promise<Finding> =>
  configuredSearch(api).then(
    () => ({ area: "web", name: "web_search", state: "ok", detail: api.settings.web_search?.service }),
    (error: unknown) => ({ area: "web", name: "web_search", state: "broken", detail: messageOf(error) }),
  );
