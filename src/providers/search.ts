// A provider's own web search: the usual request with one tool that the service runs itself.
import type * as Anthropic from "@anthropic-ai/sdk/resources/messages";
import type * as Gemini from "@google/genai";
import type * as OpenAi from "openai/resources/responses/responses";
import { oneLine } from "../base/text.ts";
import type { Model, ModelRequest, Reply } from "../plugin/model.ts";
import type { WireName } from "../protocol/names.ts";
import { textPart } from "../protocol/parts.ts";
import type { Target, Wire } from "./wire.ts";

const MOST_SOURCES = 12;

interface Tally {
  searches: number;
  sources: { title?: string; url?: string }[];
}

const SEARCHES: { [Name in WireName]?: { tool: object; watch(event: never, tally: Tally): void } } = {
  anthropic: {
    tool: { type: "web_search_20250305", name: "web_search", max_uses: 3 } satisfies Anthropic.WebSearchTool20250305,
    watch(event: Anthropic.RawMessageStreamEvent, tally) {
      if (event.type === "message_delta") tally.searches = event.usage?.server_tool_use?.web_search_requests ?? 0;
      if (event.type !== "content_block_start" || event.content_block.type !== "web_search_tool_result") return;
      const { content } = event.content_block;
      if (Array.isArray(content)) tally.sources.push(...content);
    },
  },
  responses: {
    tool: { type: "web_search" } satisfies OpenAi.WebSearchTool,
    watch(event: OpenAi.ResponseStreamEvent, tally) {
      if (event.type !== "response.output_item.done") return;
      const { item } = event;
      if (item.type === "web_search_call" && item.action?.type === "search") tally.searches++;
      if (item.type !== "message") return;
      const notes = item.content.flatMap((part) => (part.type === "output_text" ? (part.annotations ?? []) : []));
      tally.sources.push(...notes.filter((note) => note.type === "url_citation"));
    },
  },
  gemini: {
    tool: { googleSearch: {} } satisfies Gemini.Tool,
    watch({ candidates }: Gemini.GenerateContentResponse, tally) {
      const { webSearchQueries = [], groundingChunks = [] } = candidates?.[0]?.groundingMetadata ?? {};
      tally.searches = Math.max(tally.searches, webSearchQueries.length);
      tally.sources.push(...groundingChunks.map(({ web }) => ({ title: web?.title, url: web?.uri })));
    },
  },
};

export async function search(
  request: ModelRequest,
  wire: Wire,
  { endpoint, preset }: Target,
  open: (wire: Wire) => Promise<Model>,
): Promise<Reply> {
  const { tool, watch } = SEARCHES[endpoint.wire]!;
  const tally: Tally = { searches: 0, sources: [] };
  const model = await open({
    ...wire,
    // Each wire's body has `tools` already, so its list of messages stays last.
    envelope: (...given) => ({ ...wire.envelope(...given), tools: [tool] }),
    reader(onDelta) {
      const reader = wire.reader(onDelta);
      return { ...reader, read: (event) => (watch(event, tally), reader.read(event)) };
    },
  });
  const reply = await model.respond({ ...request, thinking: "low" });
  const titles = new Map(tally.sources.flatMap(({ url, title }) => (url ? [[url, oneLine(title ?? "")]] : [])));
  const sources = [...titles].slice(0, MOST_SOURCES).map(([url, title]) => `${title}\n${url}`);
  const closing = sources.length > 0 ? `Sources:\n${sources.join("\n")}` : "No source was found to back this.";
  return {
    ...reply,
    parts: [...reply.parts, textPart(`\n\n${closing}`)],
    cost: reply.cost === null ? null : reply.cost + tally.searches * preset.searchFee!,
  };
}
