// Keeps the context cheap and inside the window. docs/context.md states the policy.
import * as T from "../../base/json-schema.ts";
import type { Model, ModelError } from "../../plugin/model.ts";
import type { Plugin, PluginApi, Turn } from "../../plugin/plugin.ts";
import type { Call } from "../../plugin/tool.ts";
import type { Event } from "../../protocol/events.ts";
import { textOf } from "../../protocol/parts.ts";

/** A smaller prompt is cheap enough to leave alone. */
const SMALL_PROMPT = 32_000;
const OVERFLOW_RETRIES = 5;
const RECALL_PAGE_CHARS = 24_000;
const ABOUT_MEDIA = /\b(images?|pictures?|pdf|documents?|media)\b|image_url/i;
/** The start of a receipt, or of the pointer in a cut text. */
const MARKER = /\[#\d+(?:\.\d+)? [\w-]+/g;

/** The request whose prompt the provider may still have cached. */
interface Cached {
  model?: string;
  at: number;
}

function foldCached(cached: Cached, event: Event): void {
  if (event.type === "epoch.started") cached.model = undefined;
  if (event.type === "model.responded" && !event.aside)
    Object.assign(cached, { model: event.model, at: event.at - event.ms });
}

export const compaction: Plugin = {
  name: "compaction",
  setup(api) {
    const { session } = api;
    const cached = session.fold((): Cached => ({ at: 0 }), foldCached);
    /** What overflow errors have shown. */
    const trueWindows = new Map<string, number>();
    const windowOf = ({ name, facts }: Model) => Math.min(facts.window, trueWindows.get(name) ?? Infinity);
    /** The most that a prompt may hold. The rest is for the reply, and for error in our estimate. */
    const limitOf = (model: Model) =>
      windowOf(model) - Math.min(windowOf(model) / 5, Math.max(model.facts.maxOutput, windowOf(model) / 10));
    const fit = async (limit: number, { model, signal }: Turn) =>
      (await import("./fit.ts")).fit(api, limit, { model, signal, window: windowOf(model) });
    let economy: typeof import("./collapse.ts") | undefined;
    let overflows = 0;

    api.on("beforeStep", async (turn) => {
      const { name, facts } = turn.model;
      const limit = limitOf(turn.model);
      overflows = 0;
      if (session.tokens > limit) return fit(limit, turn);
      if (session.tokens < SMALL_PROMPT || !api.settings.compaction.receipts) return;
      const { model, at } = cached.current;
      economy ??= await import("./collapse.ts");
      economy.collapseIfItPays(api, limit, facts.price, model !== name || Date.now() - at >= facts.cacheSeconds * 1000);
    });

    api.on("onModelError", async (error, _attempt, turn) => {
      if (mayBeMedia(error) && (await import("./cuts.ts")).dropMedia(api)) return "retry";
      if ((error.fault !== "overflow" && error.fault !== "too_large") || ++overflows > OVERFLOW_RETRIES) return;
      trueWindows.set(turn.model.name, error.window ?? session.tokens);
      await fit(Math.min(limitOf(turn.model), session.tokens * 0.8), turn).catch((failure: unknown) => {
        // A window that nothing fits would bar every later turn, even once the server has been given a larger one.
        trueWindows.delete(turn.model.name);
        // With no window named, ours was a guess, and the provider's own words say more.
        throw error.window || turn.signal.aborted ? failure : error;
      });
      return "retry";
    });

    api.on("aroundTool", async (call, next) => {
      const marker = copiedMarker(api, call);
      if (!marker) return next();
      const content = `Nothing was run: "${marker}…" is a stand-in from your history, not real content. Read the file again and use its real text.`;
      return { content, isError: true };
    });

    api.command({
      name: "compact",
      description: "Free the context, with a summary to carry on from",
      argument: "[focus]",
      needsIdle: true,
      async run(focus, signal) {
        const model = await api.model();
        return (await import("./fit.ts")).compact(api, { model, signal, window: windowOf(model), focus: focus.trim() });
      },
    });
    api.command({
      name: "context",
      description: "Show what fills the window",
      async run() {
        if (session.tokens === 0) return "Nothing has been sent yet.";
        return (await import("./shares.ts")).sharesOf(session, windowOf(await api.model()));
      },
    });

    if (api.settings.bare) return;
    api.tool({
      name: "recall",
      description:
        "Get back what was collapsed or cut from this conversation: by a receipt's id, or by words to search for.",
      input: T.Object({
        id: T.Optional(T.String()),
        query: T.Optional(T.String()),
        page: T.Optional(T.Integer({ minimum: 1 })),
      }),
      target: ({ id, query }) => id || (query ?? ""),
      effects: () => [],
      async run(asked) {
        // Half as many characters as the window has tokens fill an eighth of it.
        const pageChars = Math.min(RECALL_PAGE_CHARS, Math.floor(windowOf(await api.model()) / 2));
        return { content: (await import("./recall.ts")).recall(session, asked, pageChars) };
      },
    });
  },
};

const mayBeMedia = ({ fault, message }: ModelError) =>
  fault === "too_large" || (fault === "invalid" && ABOUT_MEDIA.test(message));

/** A stand-in from this context that a call would write out. Text that only looks like one is no concern. */
function copiedMarker({ session }: PluginApi, { args, effects }: Call): string | undefined {
  if (!effects.some(({ kind }) => kind === "write" || kind === "run")) return;
  const markers = JSON.stringify({ ...(args as object), old_string: undefined }).match(MARKER);
  if (!markers) return;
  const standIns = session.prompt.messages.flatMap((message) => {
    const pieces = message.role === "results" ? message.results : [message];
    const found = pieces.flatMap(({ parts }) => textOf(parts).match(MARKER) ?? []);
    if (message.role === "user" && message.ledger) return found;
    return found.filter((each) => each.startsWith(`[#${message.seq}`) && each.endsWith(" cut"));
  });
  const known = new Set(standIns);
  return markers.find((marker) => known.has(marker));
}
