// The model's own summary. It is added to the context and replaces nothing, so a poor one loses nothing.
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/errors.ts";
import { type Message, messageFrom, type Model, ModelError, type Prompt, type Reply } from "../../plugin/model.ts";
import type { PluginApi } from "../../plugin/plugin.ts";
import { textTokens } from "../../plugin/tokens.ts";
import { textOf } from "../../protocol/parts.ts";
import { bothEnds } from "./cuts.ts";
import { entriesOf, SOURCE } from "./history.ts";
import { linesOf } from "./ledger.ts";

/** The turn can go on without a summary, so it is given less patience than a step. */
const RETRIES = 2;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;

export interface Summarising {
  model: Model;
  /** The window, which an overflow may have shown to be smaller than the model's facts say. */
  window: number;
  signal: AbortSignal;
  focus?: string;
}

const instruction = (words: number, focus?: string) =>
  `Old steps and replies are about to be shortened; the user's messages stay. Write a summary of the conversation to carry on from, in at most ${words} words, and call no tool. ` +
  "Say which requests are finished and which is open, what the user asked you to keep to, what you found and decided, which files changed, what failed, and what comes next. " +
  `Carry over what still matters from any earlier summary.${focus ? `\nThe user wants it to focus on: ${focus}` : ""}`;

/** Throws, with the context unchanged, where the request fails or yields nothing. */
export async function addSummary(api: PluginApi, { model, window, signal, focus }: Summarising): Promise<void> {
  const { prompt, tokens } = api.session;
  const size = Math.min(2000, window / 16);
  const ask = instruction(Math.round(size / 20) * 10, focus);
  const from = (given: Prompt, retried = 0): Promise<Reply> =>
    api.askModel(given, { model, signal }).catch(async (error: unknown) => {
      if (!(error instanceof ModelError && error.transient) || retried >= Math.min(RETRIES, api.settings.retries))
        throw error;
      const wait = error.retryAfterMs ?? FIRST_WAIT_MS * 2 ** retried;
      if (wait > LONGEST_WAIT_MS) throw error;
      await sleep(wait, undefined, { signal });
      return from(given, retried + 1);
    });
  const fromDigest = () =>
    from({
      system: "You keep the notes of a coding agent.",
      tools: [],
      messages: [messageFrom(SOURCE, `${digest(prompt.messages, window / 2)}\n\n${ask}`)],
    });

  // The conversation as it stands is cached, and so by far the cheapest thing to send.
  const reply =
    tokens + textTokens(ask) + size > window
      ? await fromDigest()
      : await from({ ...prompt, messages: [...prompt.messages, messageFrom(SOURCE, ask)] }).catch((error: unknown) => {
          if (error instanceof ModelError && ["overflow", "too_large", "invalid"].includes(error.fault))
            return fromDigest();
          throw error;
        });
  const text = textOf(reply.parts).trim();
  if (!text || reply.stop === "refusal") throw new UserError("The model wrote none.");
  api.tell(
    `Your summary of the conversation up to here. It is no request: only the user's latest message can still be open.\n${bothEnds(text, 1.5 * size, "…")}`,
    { keep: true },
  );
}

/** The conversation as plain text of at most `tokens`, for when it cannot be sent as it is. */
function digest(messages: readonly Message[], tokens: number): string {
  const entries = entriesOf(messages);
  const each = Math.max(100, tokens / entries.length);
  const texts = entries.map((entry) => {
    const text = entry.results.length > 0 ? linesOf(entry).join("\n") : textOf(entry.message.parts);
    const speaker = entry.kind === "request" ? "User" : entry.message.role === "assistant" ? "Agent" : "Note";
    return `${speaker}: ${entry.kind === "summary" ? text : bothEnds(text, each, "…")}`;
  });
  return bothEnds(texts.join("\n\n"), tokens, "…");
}
