// Telegram, by long polling. An update is acknowledged by the next poll's offset.
// This build brings no fetch of its own.
import { Api, GrammyError, HttpError } from "grammy/web";
import type { Message, MessageEntity, Update, User } from "grammy/types";
import { fetchVia } from "../../../base/fetch.ts";
import { split, type Styled, unpinged } from "../markup.ts";
import {
  type Account,
  badToken,
  baseOf,
  type Incoming,
  isReadable,
  type Line,
  type Link,
  Refusal,
  SlowDown,
} from "../platform.ts";

const LIMIT = 4096;
/** Telegram ignores the entities after these, and refuses a message whose entities come to about 9,500 bytes. */
const MOST_ENTITIES = 100;
const MOST_LINK_BYTES = 4096;
const POLL_SECONDS = 50;

/** Text with entities needs no escaping, so Telegram has no markup to refuse. */
export function write(part: Styled): { text: string; entities: MessageEntity[] } {
  const entities: MessageEntity[] = [];
  let text = "";
  function add(parts: Styled, literal: boolean): void {
    for (const each of parts) {
      if (typeof each === "string") {
        text += literal ? each : unpinged(each);
        continue;
      }
      const { style: type, detail } = each;
      const entity = { type, offset: text.length, length: 0, [type === "pre" ? "language" : "url"]: detail };
      // Telegram finds addresses by itself.
      if (type !== "url") entities.push(entity as MessageEntity);
      add(each.parts, ["code", "pre", "url"].includes(type));
      entity.length = text.length - entity.offset;
    }
  }
  add(part, false);
  return { text, entities };
}

/** How full a message is, by whichever limit is nearest. */
function sizeOf(part: Styled): number {
  const { text, entities } = write(part);
  const linkBytes = Buffer.byteLength(entities.map((each) => ("url" in each ? each.url : "")).join(""));
  return Math.max(text.length, (LIMIT * entities.length) / MOST_ENTITIES, (LIMIT * linkBytes) / MOST_LINK_BYTES);
}

const chatOf = ({ chat, is_topic_message, message_thread_id }: Partial<Message> & Pick<Message, "chat">) =>
  is_topic_message && chat.type !== "private" ? `${chat.id}/${message_thread_id}` : String(chat.id);

function filesOf({ photo, document, voice, audio, video, video_note, sticker }: Message): Incoming["files"] {
  if (photo) return [{ label: "photo.jpg", source: photo.at(-1)!.file_id }];
  if (document)
    return [
      { label: document.file_name ?? "file", source: isReadable(document.mime_type) ? document.file_id : undefined },
    ];
  return (voice ?? audio ?? video ?? video_note ?? sticker) && [{ label: sticker ? "a sticker" : "a recording" }];
}

const wordsOf = (message?: Pick<Message, "text" | "caption">) => message?.text ?? message?.caption ?? "";

function incoming({ update_id, message, callback_query: press }: Update, me: User): Incoming | undefined {
  const from = press?.from ?? message?.from;
  const place = press?.message ?? message;
  if (!from || from.is_bot || !place) return undefined;
  const forwarded = message?.forward_origin && message;
  const answered = message?.reply_to_message;
  const answersBot = answered?.from?.id === me.id;
  const given = press?.data ?? (forwarded ? "" : wordsOf(message));
  const text = given.replace(new RegExp(`@${me.username}\\b`, "gi"), "");
  return {
    id: `${me.id}.${update_id}`,
    chat: chatOf(place),
    user: String(from.id),
    name: from.first_name,
    text,
    quoted: wordsOf(forwarded) || message?.quote?.text || (answersBot ? "" : wordsOf(answered)),
    direct: place.chat.type === "private",
    addressed: text !== given || answersBot,
    files: message && filesOf(message),
  };
}

function explain(error: unknown): never {
  if (error instanceof HttpError) throw error.error;
  if (!(error instanceof GrammyError)) throw error;
  const { error_code: code, description, parameters } = error;
  if (code === 401 || code === 404) throw badToken("telegram");
  if (code === 409)
    throw new Error(`Another program takes this bot's messages. Stop it, or make a bot for snaffle. (${description})`);
  if (code === 429) throw new SlowDown(description, (parameters.retry_after ?? 1) * 1000);
  throw code < 500 ? new Refusal(description) : new Error(description);
}

export async function signIn({ settings, network, ...account }: Account) {
  const token = await account.token();
  const apiRoot = baseOf(settings, "https://api.telegram.org");
  const fetch = fetchVia(network);
  const api = new Api(token, { apiRoot, fetch: fetch as never, timeoutSeconds: POLL_SECONDS + 15 });
  const fetchFile = (path?: string) =>
    fetch(`${apiRoot}/file/bot${token}/${path}`, { signal: AbortSignal.timeout(60_000) });
  return { api, fetchFile, me: await api.getMe().catch(explain) };
}

export async function connect({ signal, ready, receive, ...account }: Line): Promise<void> {
  const { api, fetchFile, me } = await signIn(account);
  const placeOf = (chat: string) => {
    const [chat_id, topic] = chat.split("/") as [string, string?];
    return { chat_id, message_thread_id: topic ? Number(topic) : undefined };
  };
  const link: Link = {
    bot: me.username,
    split: (markdown) => split(markdown, LIMIT, sizeOf),
    send(chat, part, { buttons }) {
      const inline_keyboard = buttons.map(({ label, command }) => [{ text: label, callback_data: command }]);
      return api.raw
        .sendMessage({
          ...placeOf(chat),
          ...write(part),
          // A preview would have Telegram fetch any address that the model writes.
          link_preview_options: { is_disabled: true },
          reply_markup: buttons.length > 0 ? { inline_keyboard } : undefined,
        })
        .catch(explain);
    },
    typing: (chat) => api.raw.sendChatAction({ ...placeOf(chat), action: "typing" }),
    download: async (id) => fetchFile((await api.getFile(id).catch(explain)).file_path),
  };

  // The first poll does not wait. It shows whether a webhook has this bot's messages.
  for (let offset: number | undefined, timeout = 0; ; timeout = POLL_SECONDS) {
    const poll = { offset, timeout, allowed_updates: ["message", "callback_query"] as const };
    const updates = await api.getUpdates(poll, signal as never).catch(explain);
    if (timeout === 0) ready(link);
    for (const update of updates) {
      const message = incoming(update, me);
      if (message) await receive(message);
      if (update.callback_query) api.answerCallbackQuery(update.callback_query.id).catch(() => {});
    }
    // After a quiet week, the next id is a random one, which an old offset could skip.
    offset = updates.length > 0 ? updates.at(-1)!.update_id + 1 : undefined;
  }
}
