// The models that a service offers.
import type { ListedModel } from "../plugin/model.ts";
import { type Account, type Endpoint, endpointOf, urlOf } from "./endpoint.ts";
import { entryFor, factsOf } from "./facts.ts";
import { explain } from "./faults.ts";
import { Failure, fetchJson } from "./transport.ts";
import { loadWire } from "./wire.ts";

const SILENCE_MS = 20_000;
const MOST_PAGES = 100;

/** The names that services have for the same things. */
interface Listed {
  id?: string;
  slug?: string;
  name?: string;
  visibility?: string;
  supportedGenerationMethods?: string[];
  max_input_tokens?: number;
  inputTokenLimit?: number;
  context_length?: number;
  context_window?: number;
  max_model_len?: number;
}

interface Page {
  data?: Listed[];
  models?: Listed[];
  has_more?: boolean;
  last_id?: string;
  nextPageToken?: string;
}

/** One JSON document from the provider's own server, with its key. */
export async function askServer<Document>(
  endpoint: Endpoint,
  url: URL,
  signal?: AbortSignal,
  body?: object,
): Promise<Document> {
  const [wire, { key, headers }] = await Promise.all([loadWire(endpoint.wire), endpoint.credentials()]);
  return fetchJson({
    url,
    headers: { ...wire.headers(key, endpoint), ...headers },
    body: body && [Buffer.from(JSON.stringify(body))],
    network: endpoint.network,
    silenceMs: SILENCE_MS,
    signal,
  });
}

/** Each id on offer, with its window where the service gives one. */
export async function offered(endpoint: Endpoint, signal?: AbortSignal): Promise<Map<string, number | undefined>> {
  const windows = new Map<string, number | undefined>();
  const cursors = new Set<string>();
  const url = urlOf(endpoint, "/models");
  while (cursors.size < MOST_PAGES) {
    const page = await askServer<Page | Listed[]>(endpoint, url, signal);
    const { data, models, has_more, last_id, nextPageToken } = Array.isArray(page) ? ({ data: page } as Page) : page;
    const listed = data ?? models ?? [];
    for (const model of listed.filter(isUsable)) {
      const id = model.id ?? model.slug ?? model.name?.replace(/^models\//, "");
      const window =
        model.max_input_tokens ??
        model.inputTokenLimit ??
        model.context_length ??
        model.context_window ??
        model.max_model_len;
      if (id) windows.set(id, window || undefined);
    }
    const cursor = nextPageToken || (has_more && (last_id ?? listed.at(-1)?.id));
    if (!cursor || cursors.has(cursor)) break;
    cursors.add(cursor);
    url.searchParams.set(nextPageToken ? "pageToken" : endpoint.wire === "anthropic" ? "after_id" : "after", cursor);
  }
  return windows;
}

const isUsable = ({ visibility, supportedGenerationMethods: methods }: Listed) =>
  (visibility ?? "list") === "list" && (methods?.includes("generateContent") ?? true);

export async function listModels(account: Account, signal?: AbortSignal): Promise<ListedModel[]> {
  const endpoint = endpointOf(account);
  const windows = await offered(endpoint, signal).catch((error: unknown) => {
    throw error instanceof Failure
      ? explain(error, { account, endpoint, url: urlOf(endpoint, "/models"), reached: false })
      : error;
  });
  const set = account.api.settings.providers[account.name]?.models ?? {};
  return Promise.all(
    [...windows].map(async ([id, window]) => {
      const entry = await entryFor(account, endpoint, id);
      return { id, window: set[id]?.window ?? entry.window ?? window, price: factsOf(account, id, entry).price };
    }),
  );
}
